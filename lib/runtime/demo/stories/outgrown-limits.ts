import type { TenantInput } from "@/lib/contracts/tenants";
import { HOUR_MS } from "@/lib/core/time";
import type { Story } from "../story";
import { FLAGSHIP } from "../tenants";

/** Each runs into its limits for some days, until an admin makes room. */
const SQUEEZES: { tenant: string; fromDaysAgo: number; daysAgo: number; relief: TenantInput }[] = [
  { tenant: FLAGSHIP, fromDaysAgo: 27, daysAgo: 21.2, relief: { limits: { rpm: 450, inputTpm: 3_000_000 } } },
  { tenant: "dragon-daycare", fromDaysAgo: 14, daysAgo: 4.8, relief: { plan: "business" } },
  { tenant: "atlantis-ferries", fromDaysAgo: 5, daysAgo: 0.7, relief: { limits: { rpm: 180 } } },
];

const isSqueezed = (tenant: string, daysAgo: number): boolean =>
  SQUEEZES.some((each) => each.tenant === tenant && daysAgo < each.fromDaysAgo && daysAgo > each.daysAgo);

export const outgrownLimits: Story = {
  events: (stage) =>
    SQUEEZES.map(({ tenant, daysAgo, relief }) => ({
      daysAgo,
      happen: () => stage.putTenant(tenant, relief),
    })),
  refusals: ({ stage, startMs, dice }) =>
    SQUEEZES.filter(({ tenant }) => dice.chance(isSqueezed(tenant, stage.daysAgo(startMs)) ? 0.3 : 0.02)).map(
      ({ tenant }) => ({
        tenant,
        timeMs: startMs + dice.next() * HOUR_MS,
        code: dice.favour(["rate_limit_exceeded", "concurrency_limit_exceeded"] as const),
        count: Math.ceil(dice.around(2)),
      }),
    ),
  reshape(call, daysAgo, dice) {
    if (dice.chance(isSqueezed(call.tenant, daysAgo) ? 0.25 : 0.02))
      call.waitMs = Math.round(dice.around(600));
  },
};
