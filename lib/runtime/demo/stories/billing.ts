import { createGrant } from "@/lib/billing/grants";
import { createPayment } from "@/lib/billing/payments";
import type { BudgetInput } from "@/lib/contracts/budgets";
import { routes } from "@/lib/contracts/routes";
import { firstCallIdAt } from "@/lib/core/ids";
import { formatDecimal, ONE } from "@/lib/core/money";
import { periodAt } from "@/lib/core/periods";
import { DAY_MS, startOfSpan } from "@/lib/core/time";
import { readAccounts } from "@/lib/ledger/accounts";
import { db } from "@/lib/stores/postgres";
import { putBudget, type Owner } from "@/lib/tenants/budgets";
import { HISTORY_DAYS, type Stage } from "../stage";
import type { Story, StoryEvent } from "../story";
import { FLAGSHIP } from "../tenants";

const POSTPAID = "moonbase-catering";
const CENT = ONE / 100n;

function goodwill(stage: Stage, tenant: string, daysAgo: number, amount: string, days: number): StoryEvent {
  const at = new Date(stage.timeOf(daysAgo));
  const expiresAt = new Date(startOfSpan(at.getTime(), DAY_MS) + days * DAY_MS).toISOString();
  const input = { amount, expiresAt, note: "For the trouble during an outage" };
  return {
    daysAgo,
    happen: () =>
      stage.change("finance", routes.createGrant, (tx) => createGrant(tx, tenant, input, undefined, at)),
  };
}

async function payUp(stage: Stage, daysAgo: number): Promise<void> {
  const { debt } = (await readAccounts(db(), [POSTPAID]))[0]!;
  if (debt < CENT) return;
  const input = { amount: formatDecimal(debt - (debt % CENT)), note: "Bank transfer" };
  const at = new Date(stage.timeOf(daysAgo));
  await stage.change("finance", routes.createPayment, (tx) =>
    createPayment(tx, POSTPAID, input, undefined, at),
  );
}

async function setBudgets(stage: Stage): Promise<void> {
  const put = (owner: Owner, id: string, input: BudgetInput): Promise<unknown> =>
    stage.change(owner.by === "tenant" ? "owner" : "admin", routes.putBudget, (tx) =>
      putBudget(tx, owner, id, input),
    );
  const own: Owner = { tenantId: FLAGSHIP, by: "tenant" };
  const { _sum } = await db().call.aggregate({
    where: { tenantId: FLAGSHIP, id: { gte: firstCallIdAt(periodAt("week", "UTC", Date.now()).startMs) } },
    _sum: { charge: true },
  });
  // It only alerts, since the live traffic will soon use it up.
  const nearlyUsed = formatDecimal((((_sum.charge ?? 0n) * 115n) / 100n / CENT + 1n) * CENT);
  await put(own, "weekly", { amount: nearlyUsed, period: "week", action: "alert" });
  await put(own, "opus", { amount: "400", per: "model", only: "claude-opus-5-5" });
  await put({ tenantId: FLAGSHIP, by: "operator" }, "ceiling", { amount: "2000" });
  for (const planId of ["team", "enterprise"])
    await put({ planId, by: "plan" }, "each-end-user", { amount: "25", period: "week", per: "endUser" });
}

/** A postpaid tenant that pays each month, goodwill that expires, and budgets. */
export const billing: Story = {
  events: (stage) => [
    {
      daysAgo: HISTORY_DAYS,
      happen: () => stage.putTenant(POSTPAID, { creditLimit: "400" }),
    },
    ...[74, 44, 14].map((daysAgo) => ({ daysAgo, happen: () => payUp(stage, daysAgo) })),
    goodwill(stage, "atlantis-ferries", 26, "100", 14),
    goodwill(stage, FLAGSHIP, 2, "150", 10),
    { daysAgo: 0.02, happen: () => setBudgets(stage) },
  ],
};
