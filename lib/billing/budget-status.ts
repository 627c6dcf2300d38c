import type { Budget, BudgetStatus } from "@/lib/contracts/budgets";
import { formatDecimal } from "@/lib/core/money";
import { periodAt } from "@/lib/core/periods";
import { reportsDb, withTenant, type Transaction } from "@/lib/stores/postgres";
import { readBudgets } from "@/lib/tenants/budgets";
import { requireTenant } from "@/lib/tenants/tenants";

const SPENDERS_SHOWN = 10;

async function statusOf(
  tx: Transaction,
  tenantId: string,
  timeZone: string,
  budget: Budget,
): Promise<BudgetStatus> {
  const { startMs, endMs } = periodAt(budget.period, timeZone, Date.now());
  const where = { tenantId, per: budget.per, startMs, endMs, subject: budget.only ?? undefined };
  const most = await tx.spend.findMany({ where, orderBy: { amount: "desc" }, take: SPENDERS_SHOWN });
  const forEach = budget.per !== "tenant" && budget.only === null;
  return {
    ...budget,
    startsAt: new Date(startMs).toISOString(),
    endsAt: new Date(endMs).toISOString(),
    spent: formatDecimal(most[0]?.amount ?? 0n),
    spenders: forEach
      ? most.map(({ subject, amount }) => ({ id: subject, spent: formatDecimal(amount) }))
      : [],
    spenderCount: most.length < SPENDERS_SHOWN ? most.length : await tx.spend.count({ where }),
  };
}

export async function listBudgets(tenantId: string): Promise<{ timeZone: string; items: BudgetStatus[] }> {
  await requireTenant(reportsDb(), tenantId);
  // Plans are the operator's, so the tenant's role cannot read their budgets.
  const { timeZone, items: budgets } = (await readBudgets(reportsDb(), [tenantId])).get(tenantId)!;
  return withTenant(tenantId, async (tx) => {
    const items: BudgetStatus[] = [];
    for (const budget of budgets) items.push(await statusOf(tx, tenantId, timeZone, budget));
    return { timeZone, items };
  });
}
