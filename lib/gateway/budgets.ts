import type { HeldBudget } from "@/lib/admission/holds";
import { spendName, spendUnder, type BudgetRule, type Spender } from "@/lib/core/budgets";
import type { Caller } from "./caller";

const NONE: HeldBudget[] = [];

/** The blocking budgets that cover a call. Of those that share a spend, only the smallest matters. */
export function budgetsFor({ tenant, observe }: Caller, spender: Spender, startMs: number): HeldBudget[] {
  if (!tenant.budgets || observe) return NONE;
  const held: HeldBudget[] = [];
  for (const rule of tenant.budgets.rules) {
    const spend = rule.blocks && spendUnder(rule, tenant.budgets.timeZone, spender, startMs);
    if (!spend) continue;
    const name = spendName(spend);
    const shared = held.find(([other]) => other === name);
    if (shared) shared[1] = Math.min(shared[1], Number(rule.amount));
    else held.push([name, Number(rule.amount)]);
  }
  return held;
}

/** The budget that `budgetsFor` turned into `held`. */
export function ruleBehind(
  held: HeldBudget,
  { tenant }: Caller,
  spender: Spender,
  startMs: number,
): BudgetRule {
  const { rules, timeZone } = tenant.budgets!;
  return rules.find((rule) => {
    const spend = rule.blocks && spendUnder(rule, timeZone, spender, startMs);
    return spend && spendName(spend) === held[0] && Number(rule.amount) === held[1];
  })!;
}
