import { readBalancesBefore } from "@/lib/billing/past-balances";
import { getPlan } from "@/lib/catalog/plans";
import type { Budget } from "@/lib/contracts/budgets";
import { boosted, termsOf, type Terms } from "@/lib/contracts/documents";
import type { TenantPast } from "@/lib/contracts/explain";
import { withoutNulls } from "@/lib/contracts/patch";
import type { Plan } from "@/lib/contracts/plans";
import type { Tenant } from "@/lib/contracts/tenants";
import { SluiceError } from "@/lib/core/errors";
import type { Limits } from "@/lib/core/limits";
import { formatDecimal } from "@/lib/core/money";
import { reportsDb, withTenant, type Transaction } from "@/lib/stores/postgres";
import { budgetsTogether } from "@/lib/tenants/budgets";
import { getTenant } from "@/lib/tenants/tenants";

const PLAN_ACTIONS = ["plan.put", "plan.delete"];

/** The tenant's own fields: those of today, with each later change undone. A change in bulk names only some. */
export async function tenantAt(id: string, at: Date): Promise<Tenant> {
  const tenant = await getTenant(id);
  const later = await withTenant(id, (tx) =>
    tx.auditRow.findMany({
      where: { tenantId: id, subject: `tenants/${id}`, createdAt: { gt: at } },
      orderBy: { id: "desc" },
      select: { before: true },
    }),
  );
  return Object.assign(tenant, ...later.map(({ before }) => before)) as Tenant;
}

async function planAt(id: string, at: Date): Promise<Plan> {
  const next = await reportsDb().auditRow.findFirst({
    where: { action: { in: PLAN_ACTIONS }, subject: `plans/${id}`, createdAt: { gt: at } },
    orderBy: { id: "asc" },
  });
  return next ? ((next.before ?? next.after) as Plan) : getPlan(reportsDb(), id);
}

/** The last word on each budget below `path`. Deleting a plan takes its budgets along. */
async function budgetsAt(path: string, tenantId: string | null, at: Date): Promise<Budget[]> {
  const rows = await reportsDb().auditRow.findMany({
    where: {
      tenantId,
      createdAt: { lte: at },
      OR: [{ subject: { startsWith: `${path}/budgets/` } }, { subject: path, action: "plan.delete" }],
    },
    orderBy: { id: "asc" },
    select: { subject: true, after: true },
  });
  const budgets = new Map<string, Budget | null>();
  for (const { subject, after } of rows) {
    if (subject === path) budgets.clear();
    // To LIKE, the _ in an id is any character.
    else if (subject.startsWith(path)) budgets.set(subject, after as Budget | null);
  }
  return [...budgets.values()].filter((budget) => budget !== null);
}

async function boostsAt(
  tx: Transaction,
  tenantId: string,
  at: Date,
): Promise<Required<TenantPast>["boosts"]> {
  const rows = await tx.boost.findMany({
    where: {
      tenantId,
      createdAt: { lte: at },
      expiresAt: { gt: at },
      OR: [{ endedAt: null }, { endedAt: { gt: at } }],
    },
    orderBy: { createdAt: "desc" },
  });
  return rows.map(({ id, limits, expiresAt, reason }) => ({
    ...{ id, reason },
    limits: limits as Limits,
    expiresAt: expiresAt.toISOString(),
  }));
}

/** A moment that is still to come is taken as now. */
export async function readTenantPast(tenantId: string, moment?: string): Promise<TenantPast> {
  const at = new Date(Math.min(Date.now(), moment ? Date.parse(moment) : Infinity));
  const tenant = await tenantAt(tenantId, at);
  if (at < new Date(tenant.createdAt))
    throw new SluiceError(
      "not_found",
      `The tenant ${tenantId} was not created until ${tenant.createdAt}.`,
      "at",
    );
  // Plans are the operator's, so the tenant's role can read neither them nor their audit rows.
  const plan = await planAt(tenant.plan, at);
  const { limits, observe, markupPercent, creditLimit } = termsOf(plan, withoutNulls<Terms>(tenant));
  const budgets = budgetsTogether(
    await budgetsAt(`plans/${plan.id}`, null, at),
    await budgetsAt(`tenants/${tenantId}`, tenantId, at),
  );
  return withTenant(tenantId, async (tx) => {
    const boosts = await boostsAt(tx, tenantId, at);
    const last = (await readBalancesBefore(tx, tenantId, [at.getTime() + 1]))[0]!;
    return {
      ...{ at: at.toISOString(), plan: plan.id, suspended: tenant.suspended, observe, markupPercent },
      ...{ creditLimit, monthlyGrant: plan.monthlyGrant, budgets },
      ...{ standing: limits, inForce: boosted(limits, boosts), boosts },
      balance: formatDecimal(last.balance),
      entry: last.postedAt && { seq: Number(last.seq), postedAt: last.postedAt.toISOString() },
    };
  });
}
