import { routes } from "@/lib/contracts/routes";
import { SECOND_MS } from "@/lib/core/time";
import { db } from "@/lib/stores/postgres";
import { giveGoodwill } from "@/lib/support/favours";
import { Dice } from "../dice";
import { emailOf, type Stage } from "../stage";
import type { Story } from "../story";
import { NOISY } from "../tenants";
import { planCall } from "../traffic";
import { SUSPENDED } from "./churn";

const RETRY_MS = 45 * SECOND_MS;

async function apologise(stage: Stage): Promise<void> {
  const { id: person } = await db().user.findFirstOrThrow({ where: { email: emailOf("support") } });
  const goodwill = { amount: "10", reason: "Its import stalled during the provider's outage" };
  await stage.change("support", routes.giveGoodwill, (tx) =>
    giveGoodwill(tx, { tenantId: NOISY, person }, goodwill, undefined),
  );
}

/** Support gives goodwill, and the suspended tenant's backend keeps trying. */
export const supportDesk: Story = {
  async live({ stage, send, pause }) {
    if ((await db().favour.count()) === 0) await apologise(stage);
    const tenant = stage.tenants.find(({ id }) => id === SUSPENDED.tenant);
    for (const dice = new Dice(Date.now()); tenant; await pause(RETRY_MS)) {
      await send(planCall(tenant, Date.now(), dice));
    }
  },
};
