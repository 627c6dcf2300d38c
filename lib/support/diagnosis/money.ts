import { getBalance } from "@/lib/billing/balance";
import { listBudgets } from "@/lib/billing/budget-status";
import type { TenantBalance } from "@/lib/contracts/billing";
import type { BudgetStatus } from "@/lib/contracts/budgets";
import type { Blocker } from "@/lib/contracts/support";
import { parseDecimal } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import { reportsDb } from "@/lib/stores/postgres";
import { inDollars, named, withCode, type Evidence } from "./evidence";
import { keyNames } from "./keys";

const EXPIRY_SHOWN_MS = 7 * DAY_MS;
const SETTERS = { plan: "its plan", operator: "an operator", tenant: "the tenant itself" };
const SPENDERS = { key: "key", model: "model", endUser: "end user" };

async function expiryOf(tenantId: string): Promise<string> {
  const [row] = await reportsDb().$queryRaw<{ amount: bigint; at: Date }[]>`
    SELECT amount, at FROM (
      SELECT amount, effective_at AS at FROM entries WHERE tenant_id = ${tenantId} AND kind = 'expiry'
      ORDER BY seq DESC LIMIT 1) latest
    WHERE at > ${new Date(Date.now() - EXPIRY_SHOWN_MS)}`;
  return row
    ? ` ${inDollars(row.amount)} of credit expired on ${row.at.toISOString().slice(0, 10)} (UTC).`
    : "";
}

async function shortfall(tenantId: string, balance: TenantBalance, credit: bigint): Promise<Blocker> {
  const { creditLimit, owed, renewal } = balance;
  const postpaid = parseDecimal(creditLimit) > 0n;
  const empty = postpaid ? "At its credit limit" : "Out of credit";
  const standing = postpaid
    ? `It owes ${inDollars(owed)} against a credit limit of ${inDollars(creditLimit)}.`
    : `Its credit is ${inDollars(credit)}.`;
  const refused = credit > 0n ? " Calls whose worst case is more than what is left are refused." : "";
  const renews = renewal ? ` Its plan's next monthly grant is ${inDollars(renewal.amount)}.` : "";
  return {
    cause: "credit",
    stops: credit > 0n ? "some" : "all",
    title: credit > 0n ? "Too little credit for its calls" : empty,
    detail: standing + refused + (await expiryOf(tenantId)) + renews,
    remedy: postpaid
      ? "It can pay what it owes, or an admin can raise its credit limit. Goodwill bridges the gap."
      : "It can top up. Goodwill bridges the gap.",
    until: renewal && credit + parseDecimal(renewal.amount) > 0n ? renewal.at : null,
  };
}

export async function creditBlockers({ tenantId, fresh }: Evidence): Promise<Blocker[]> {
  const balance = await getBalance(tenantId);
  const [held, spendable] = [parseDecimal(balance.held), parseDecimal(balance.spendable)];
  const credit = spendable + held;
  if (credit <= 0n || withCode(fresh, "insufficient_credit").length > 0)
    return [await shortfall(tenantId, balance, credit)];
  if (held === 0n || (spendable * 10n > credit && withCode(fresh, "credit_held").length === 0)) return [];
  return [
    {
      cause: "held",
      stops: "some",
      title: "Running calls hold its credit",
      detail: `They hold ${inDollars(held)} of its ${inDollars(credit)}, each for its worst case. New calls wait until one ends.`,
      remedy: "It can send lower output caps or fewer calls at once, or add credit.",
      until: null,
    },
  ];
}

async function budgetBlocker({ tenantId, fresh }: Evidence, budget: BudgetStatus): Promise<Blocker[]> {
  const { id, per, only, amount, period, setBy, startsAt } = budget;
  const isSpent = ({ spent }: { spent: string }): boolean => parseDecimal(spent) >= parseDecimal(amount);
  const refused = withCode(fresh, "budget_exceeded").filter(
    ({ param, at }) => param === id && at >= startsAt,
  );
  if (!isSpent(budget) && refused.length === 0) return [];
  let whose = "the whole tenant";
  if (per !== "tenant") {
    const spent = budget.spenders.filter(isSpent).map((spender) => spender.id);
    const ids = only ? [only] : [...new Set([...spent, ...refused.flatMap((refusal) => refusal[per] ?? [])])];
    const names = per === "key" ? await keyNames(tenantId, ids) : ids;
    whose = names.length > 0 ? `the ${SPENDERS[per]} ${named(names)}` : `every ${SPENDERS[per]}`;
  }
  return [
    {
      cause: "budget",
      stops: per === "tenant" && isSpent(budget) ? "all" : "some",
      title: `The budget "${id}" ${isSpent(budget) ? "is spent" : "has too little left"}`,
      detail: `It blocks ${whose}: ${inDollars(budget.spent)} is spent of ${inDollars(amount)} a ${period}. It was set by ${SETTERS[setBy]}.`,
      remedy: `${setBy === "tenant" ? "The tenant's owner" : "An admin or finance"} can raise it. More credit does not help.`,
      until: budget.endsAt,
    },
  ];
}

export async function budgetBlockers(evidence: Evidence): Promise<Blocker[]> {
  const blocking = (await listBudgets(evidence.tenantId)).items.filter(({ action }) => action === "block");
  return (await Promise.all(blocking.map((budget) => budgetBlocker(evidence, budget)))).flat();
}
