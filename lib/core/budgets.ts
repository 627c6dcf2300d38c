import { periodAt, type Period, type PeriodKind } from "./periods";

export const BUDGET_SCOPES = ["tenant", "key", "model", "endUser"] as const;
export type BudgetScope = (typeof BUDGET_SCOPES)[number];

/** How many end users' spends one tenant may have in one period under a blocking budget. */
export const MOST_SPENDERS = 100_000;

export interface BudgetRule {
  id: string;
  /** Nano-dollars. */
  amount: string;
  period: PeriodKind;
  per: BudgetScope;
  /** The one key, model or end user that it is for. Null: each of them, apart. */
  only: string | null;
  blocks: boolean;
  /** Percentages of the amount. */
  alertAt: number[];
}

/** A tenant's budgets and those of its plan. */
export interface BudgetsInForce {
  timeZone: string;
  rules: BudgetRule[];
}

/** Names what a tenant, or one of its keys, models or end users, is charged in one period. Budgets share it. */
export interface SpendId extends Period {
  tenantId: string;
  per: BudgetScope;
  /** Empty for the whole tenant. */
  subject: string;
}

export interface Spender {
  tenantId: string;
  keyId: string;
  model: string;
  endUser?: string | undefined;
}

function subjectOf(per: BudgetScope, spender: Spender): string | undefined {
  if (per === "tenant") return "";
  return per === "key" ? spender.keyId : spender[per] || undefined;
}

/** The spend by which `rule` judges a call that began at `startMs`, if it covers that call. */
export function spendUnder(
  rule: BudgetRule,
  timeZone: string,
  spender: Spender,
  startMs: number,
): SpendId | undefined {
  const subject = subjectOf(rule.per, spender);
  if (subject === undefined || (rule.only !== null && rule.only !== subject)) return undefined;
  const period = periodAt(rule.period, timeZone, startMs);
  return { tenantId: spender.tenantId, per: rule.per, subject, startMs: period.startMs, endMs: period.endMs };
}

/** The scripts take it apart again: before the space is a hash that expires after its period, after it a field. */
export function spendName({ tenantId, per, startMs, endMs, subject }: SpendId): string {
  return `${tenantId}:${per}:${startMs}:${endMs} ${subject}`;
}
