import { z } from "zod";
import { decimal, MOST_ALLOWANCE, whole } from "./fields";

const percent = (fallback: number, meaning: string): z.ZodDefault<z.ZodNumber> =>
  whole(1, 100).default(fallback).describe(meaning);
const factor = (fallback: number, meaning: string): z.ZodDefault<z.ZodNumber> =>
  whole(2, 1000).default(fallback).describe(meaning);
const calls = (fallback: number): z.ZodDefault<z.ZodNumber> =>
  whole(1, 1_000_000).default(fallback).describe("Fewest calls");
const amount = (fallback: string, meaning: string): z.ZodDefault<z.ZodString> =>
  decimal(MOST_ALLOWANCE).default(fallback).describe(meaning);

const enabled = z.boolean().default(true);

/** The kinds of alert that Sluice looks for by itself, each with what the operator can tune. */
export const RULES = {
  budget_threshold: z
    .object({ enabled })
    .describe("A spend passes one of a budget's marks, or the budget refuses calls"),
  budget_forecast: z
    .object({ enabled, percent: whole(100, 1000).default(110).describe("Percent of the budget") })
    .describe("At its pace so far, a spend will pass its budget before the period ends"),
  low_balance: z
    .object({
      enabled,
      percent: percent(10, "Percent of the last grant"),
      days: whole(0, 90).default(3).describe("Days left"),
    })
    .describe("Little credit is left, or it will run out within days"),
  out_of_credit: z.object({ enabled }).describe("The credit is used up, or too small for the calls"),
  spend_spike: z
    .object({
      enabled,
      factor: factor(3, "Times the busiest hour"),
      amount: amount("10", "Least dollars in the hour"),
    })
    .describe("A tenant's last hour is far above its busiest of the week before"),
  refusal_rate: z
    .object({ enabled, percent: percent(20, "Percent of calls"), calls: calls(100) })
    .describe("Many of a tenant's calls of the last five minutes got 429"),
  error_rate: z
    .object({ enabled, percent: percent(10, "Percent of calls"), calls: calls(50) })
    .describe("Many of a tenant's calls of the last five minutes failed"),
  latency: z
    .object({ enabled, factor: factor(3, "Times the usual"), calls: calls(50) })
    .describe("A model's p95 over ten minutes is far above that of the week before"),
  provider_near_limit: z
    .object({ enabled, percent: percent(85, "Percent of the limit") })
    .describe("Most of one of a provider's limits is in use"),
  provider_failing: z
    .object({ enabled, percent: percent(25, "Percent of attempts"), calls: calls(20) })
    .describe("A provider refuses its key, is out of quota, or fails many attempts in five minutes"),
  estimate_drift: z
    .object({ enabled, percent: percent(50, "Percent off"), calls: calls(200) })
    .describe("A model's input tokens are far from their estimates"),
  negative_margin: z
    .object({ enabled, amount: amount("1", "Least dollars lost") })
    .describe("A tenant's calls of today and yesterday cost more than they were charged"),
  books: z.object({ enabled }).describe("Calls, rollups, ledger and Redis disagree"),
};

export type RuleKind = keyof typeof RULES;
export type AlertRules = { [Kind in RuleKind]: z.output<(typeof RULES)[Kind]> };
export type AlertRulesInput = { [Kind in RuleKind]?: Partial<AlertRules[Kind]> | null };

function eachRule<Output, Input>(
  schemaOf: (rule: z.ZodObject) => z.ZodType,
): z.ZodObject & z.ZodType<Output, Input> {
  const shape = Object.fromEntries(Object.entries(RULES).map(([kind, rule]) => [kind, schemaOf(rule)]));
  return z.strictObject(shape) as never;
}

export const alertRules: z.ZodType<AlertRules> = eachRule<AlertRules, unknown>((rule) => rule.prefault({}));

export const alertRulesInput = eachRule<AlertRulesInput, AlertRulesInput>((rule) => {
  const fields = Object.entries<z.ZodDefault>(rule.shape).map(([name, field]) => [
    name,
    z.optional(field.unwrap()),
  ]);
  return z.strictObject(Object.fromEntries(fields)).nullish();
});
