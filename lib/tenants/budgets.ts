import type { Change } from "@/lib/audit/change";
import { getPlan } from "@/lib/catalog/plans";
import { MOST_BUDGETS, type Budget, type BudgetInput } from "@/lib/contracts/budgets";
import { isBuiltInKey, SIGNED_KEY_PREFIX } from "@/lib/contracts/documents";
import type { Deleted } from "@/lib/contracts/fields";
import { patched, requiredAtCreation } from "@/lib/contracts/patch";
import type { BudgetsInForce } from "@/lib/core/budgets";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import type { Budget as BudgetRow } from "@/lib/stores/generated/client";
import { lockAlone, lockShared } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { ALL_TENANTS, requireTenant } from "./tenants";

/** Whose budget it is, and who is changing it. */
export type Owner =
  | { planId: string; tenantId?: undefined; by: "plan" }
  | { tenantId: string; planId?: undefined; by: "operator" | "tenant" };

export type BudgetFields = Omit<BudgetRow, "serial">;

export const BUDGET_DEFAULTS = { period: "month", action: "block", per: "tenant" } as const;

export function defaultAlertAt({ per, only }: Pick<Budget, "per" | "only">): number[] {
  return per === "endUser" && only === null ? [] : [80, 100];
}

export function budgetView({ id, setBy, amount, period, blocks, per, only, alertAt }: BudgetFields): Budget {
  return {
    id,
    setBy,
    amount: formatDecimal(amount),
    period,
    action: blocks ? "block" : "alert",
    per,
    only,
    alertAt,
  } as Budget;
}

export async function listPlanBudgets(tx: Transaction, planId: string): Promise<Budget[]> {
  await getPlan(tx, planId);
  return (await tx.budget.findMany({ where: { planId }, orderBy: { id: "asc" } })).map(budgetView);
}

/** An operator's replaces the plan's of the same id; a tenant's own never does. */
export function budgetsTogether(ofPlan: Budget[], own: Budget[]): Budget[] {
  const replaced = own.filter(({ setBy }) => setBy === "operator").map(({ id }) => id);
  return [...ofPlan.filter(({ id }) => !replaced.includes(id)), ...own];
}

/** By tenant: its own budgets and its plan's. */
export async function readBudgets(
  tx: Transaction,
  tenantIds: string[],
): Promise<Map<string, { timeZone: string; items: Budget[] }>> {
  const tenants = await tx.tenant.findMany({
    where: { id: { in: tenantIds } },
    select: { id: true, planId: true, timeZone: true },
  });
  const rows = await tx.budget.findMany({
    where: {
      OR: [
        { tenantId: { in: tenantIds } },
        { planId: { in: [...new Set(tenants.map(({ planId }) => planId))] } },
      ],
    },
    orderBy: [{ setBy: "asc" }, { id: "asc" }],
  });
  return new Map(
    tenants.map(({ id, planId, timeZone }) => {
      const own = rows.filter((row) => row.tenantId === id).map(budgetView);
      const ofPlan = rows.filter((row) => row.planId === planId).map(budgetView);
      return [id, { timeZone, items: budgetsTogether(ofPlan, own) }];
    }),
  );
}

export async function readBudgetsToEnforce(
  tx: Transaction,
  tenantIds: string[],
): Promise<Map<string, BudgetsInForce | null>> {
  return new Map(
    [...(await readBudgets(tx, tenantIds))].map(([tenantId, { timeZone, items }]) => {
      const rules = items.map(({ id, amount, period, per, only, action, alertAt }) => ({
        ...{ id, period, per, only, alertAt },
        amount: String(parseDecimal(amount)),
        blocks: action === "block",
      }));
      return [tenantId, rules.length > 0 ? { timeZone, rules } : null];
    }),
  );
}

export function pathOf({ tenantId, planId }: Owner | BudgetFields): string {
  return `${planId ? `plans/${planId}` : `tenants/${tenantId}`}/budgets`;
}

async function lockBudget(tx: Transaction, owner: Owner, id: string): Promise<BudgetRow | null> {
  await lockShared(tx, ALL_TENANTS);
  await lockAlone(tx, pathOf(owner));
  const { tenantId, planId, by } = owner;
  const tenant =
    owner.by === "plan" ? void (await getPlan(tx, owner.planId)) : await requireTenant(tx, owner.tenantId);
  const row = await tx.budget.findFirst({ where: { tenantId, planId, id } });
  if (by !== "tenant" || row?.setBy === "tenant") return row;
  if (row || (await tx.budget.count({ where: { planId: tenant!.planId, id } })) > 0) {
    throw new SluiceError(
      "forbidden",
      `The budget ${id} is not yours to change. Add one of your own, under another id.`,
    );
  }
  return null;
}

/** Calls with signed tokens, and the playground's, are booked under a key that has no row. */
async function isKeyOfTokens(tx: Transaction, id: string): Promise<boolean> {
  if (!id.startsWith(SIGNED_KEY_PREFIX)) return isBuiltInKey(id);
  return (await tx.signingKey.count({ where: { id: id.slice(SIGNED_KEY_PREFIX.length) } })) > 0;
}

export async function requireSubject(
  tx: Transaction,
  { tenantId }: Owner,
  { per, only }: Pick<BudgetFields, "per" | "only">,
): Promise<void> {
  if (only === null || per === "endUser") return;
  let problem: string | undefined;
  if (per === "tenant") problem = "needs per to be key, model or endUser";
  else if (per === "model")
    problem = (await tx.model.count({ where: { id: only } })) > 0 ? undefined : "names no model";
  else if (await isKeyOfTokens(tx, only)) return;
  else if (!tenantId) problem = "cannot name a key in a plan";
  else if ((await tx.key.count({ where: { id: only, tenantId } })) === 0)
    problem = "names no key of this tenant";
  if (problem) throw invalidField("only", problem);
}

/** Accounts follow when the change is published. */
export function changeOf<T>(
  owner: Owner,
  id: string,
  result: T,
  before: BudgetFields | null,
  after: BudgetFields | null,
): Change<T> {
  const subject = `${pathOf(owner)}/${id}`;
  return {
    result,
    subject,
    tenantId: owner.tenantId,
    before: before && budgetView(before),
    after: after && budgetView(after),
    documents: [],
  };
}

/** The row as a PUT of `input` leaves it. */
export function budgetAfter(
  owner: Owner,
  id: string,
  current: BudgetRow | null,
  input: BudgetInput,
): BudgetFields {
  const { tenantId = null, planId = null, by: setBy } = owner;
  const {
    amount,
    period = BUDGET_DEFAULTS.period,
    action = BUDGET_DEFAULTS.action,
    per = BUDGET_DEFAULTS.per,
    only = null,
    alertAt,
  } = patched<Budget>(current && budgetView(current), input);
  return {
    ...{ id, tenantId, planId, setBy, period, per, only },
    amount: parseDecimal(requiredAtCreation("amount", amount)),
    blocks: action === "block",
    alertAt: alertAt ?? defaultAlertAt({ per, only }),
  };
}

export async function putBudget(
  tx: Transaction,
  owner: Owner,
  id: string,
  input: BudgetInput,
): Promise<Change<Budget>> {
  const current = await lockBudget(tx, owner, id);
  const { tenantId, planId, by: setBy } = owner;
  if (
    current?.setBy !== setBy &&
    (await tx.budget.count({ where: { tenantId, planId, setBy } })) >= MOST_BUDGETS
  ) {
    throw new SluiceError("conflict", `There are ${MOST_BUDGETS} budgets here already, which is the most.`);
  }
  const data = budgetAfter(owner, id, current, input);
  await requireSubject(tx, owner, data);
  const row = current
    ? await tx.budget.update({ where: { serial: current.serial }, data })
    : await tx.budget.create({ data });
  return changeOf(owner, id, budgetView(row), current, row);
}

export async function deleteBudget(tx: Transaction, owner: Owner, id: string): Promise<Change<Deleted>> {
  const current = await lockBudget(tx, owner, id);
  if (!current) throw new SluiceError("not_found", `There is no budget ${id} here.`);
  await tx.budget.delete({ where: { serial: current.serial } });
  return changeOf(owner, id, { id, deleted: true }, current, null);
}
