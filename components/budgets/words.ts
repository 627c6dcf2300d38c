import type { Budget } from "@/lib/contracts/budgets";
import type { BudgetScope } from "@/lib/core/budgets";

export const SCOPE_NOUNS: Record<BudgetScope, string> = {
  tenant: "account",
  key: "key",
  model: "model",
  endUser: "end user",
};
export const ACTION_LABELS: Record<Budget["action"], string> = { block: "Blocks", alert: "Alerts only" };

/** "a month for each end user", to follow its amount. `name` stands in for a key's id. */
export function scopeOf({ period, per, only }: Budget, name = only): string {
  if (per === "tenant") return `a ${period} in all`;
  return `a ${period} for ${name === null ? `each ${SCOPE_NOUNS[per]}` : `the ${SCOPE_NOUNS[per]} ${name}`}`;
}
