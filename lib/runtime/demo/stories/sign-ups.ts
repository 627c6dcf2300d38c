import { WORKLOADS } from "../catalog";
import { Dice } from "../dice";
import { HISTORY_DAYS, type Stage } from "../stage";
import type { Story } from "../story";
import type { DemoTenant } from "../tenants";

/** Their traffic is being moved in. */
const OBSERVED = ["time-machine-repair", "tooth-fairy-payments", "minotaur-maps"];

async function signUp(stage: Stage, { id: tenant, name, plan, workloads }: DemoTenant): Promise<void> {
  const input = { name, plan, observe: OBSERVED.includes(tenant) || undefined };
  await stage.putTenant(tenant, input);
  for (const name of new Set(workloads.map((each) => WORKLOADS[each].key))) {
    await stage.addKey(tenant, name, name === "Staging" ? { rpm: 30 } : null);
  }
}

export const signUps: Story = {
  events: (stage) =>
    stage.tenants.map((tenant) => ({
      daysAgo: Math.min(HISTORY_DAYS, tenant.joinedDaysAgo + new Dice(tenant.id).next()),
      happen: () => signUp(stage, tenant),
    })),
  refusals: ({ startMs, dice }) =>
    OBSERVED.filter(() => dice.chance(0.04)).map((tenant) => ({
      tenant,
      timeMs: startMs,
      code: "rate_limit_exceeded",
      count: dice.count(3),
    })),
};
