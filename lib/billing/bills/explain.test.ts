import fc from "fast-check";
import { expect, test } from "vitest";
import { BILL_CLASSES } from "@/lib/core/bills";
import { parseDecimal, sumOf } from "@/lib/core/money";
import type { ProviderCost } from "@/lib/usage/provider-costs";
import { explainGaps } from "./explain";
import { modelKey, type BillLine } from "./lines";
import { matchDay } from "./match";

type Class = BillLine["class"];

const billed = (model: string, name: Class, amount: string, millions?: number): BillLine => ({
  model,
  class: name,
  amount: parseDecimal(amount),
  tokens: millions === undefined ? null : millions * 1e6,
});

/** A million tokens, unless it has no class. */
function booked(model: string, name: Class, amount: string, rest: Partial<ProviderCost> = {}): ProviderCost {
  const cost = parseDecimal(amount);
  const price = name ? cost : null;
  // prettier-ignore
  return {
    day: "2027-01-01", provider: "main", providerModel: model, model: "ours", class: name, quantity: name ? 1e6 : 0,
    cost, lowest: price, highest: price, calls: 0, estimated: 0, lost: 0, guessedCost: 0n, worstCost: 0n, ...rest,
  };
}

const lost = booked("a", "", "1", {
  calls: 1,
  lost: 1,
  guessedCost: parseDecimal("1"),
  worstCost: parseDecimal("4"),
});
const input = booked("a", "input", "2");

test.each<[string, BillLine[], ProviderCost[], string[]]>([
  ["a price and extra tokens at once", [billed("a", "input", "9", 3)], [input], ["bypass 6", "price 1"]],
  [
    "extra tokens at the cheaper of two tiers",
    [billed("a", "input", "3", 2)],
    [{ ...input, lowest: parseDecimal("1") }],
    ["bypass 1"],
  ],
  ["a lost call within its hold", [billed("a", "input", "6", 3)], [input, lost], ["estimates 3"]],
  ["more than a lost call can have cost", [billed("a", "input", "20", 10)], [input, lost], ["bypass 17"]],
  ["fewer tokens", [billed("a", "input", "1", 0.5)], [input], ["unbilled -1"]],
  ["tokens in another class", [billed("a", "cacheRead", "0.2", 1)], [input], ["unexplained -1.8"]],
  ["no counts", [billed("a", "", "5")], [input], ["unexplained 3"]],
  ["no models", [billed("", "", "5")], [input, booked("b", "output", "1")], ["unexplained 2"]],
  ["a model that nobody called", [billed("a", "", "2"), billed("b", "", "5")], [input], ["bypass 5"]],
  ["perhaps one model under two names", [billed("b", "", "3")], [input], ["unexplained 3", "unexplained -2"]],
  ["a credit", [billed("a", "", "2"), billed("a", "adjustment", "-1")], [input], ["adjustment -1"]],
  [
    "many calls, each rounded",
    [billed("a", "input", "2.001", 1)],
    [booked("a", "input", "2.0014"), booked("a", "", "0", { calls: 1e6 })],
    ["rounding -0.0004"],
  ],
  ["whole cents", [billed("a", "", "2")], [booked("a", "input", "2.004")], ["rounding -0.004"]],
  [
    "searches without a model",
    [billed("a", "input", "2", 1), billed("", "tools", "1")],
    [input, booked("a", "tools", "1")],
    [],
  ],
  [
    "cache writes as one",
    [billed("a", "cacheWrite", "3", 1), billed("a", "cacheWriteLong", "0", 1)],
    [booked("a", "cacheWrite", "1"), booked("a", "cacheWriteLong", "2")],
    [],
  ],
])("explains %s", (_, bill, costs, causes) => {
  expect(explainGaps(matchDay(bill, costs)).map(({ kind, amount }) => `${kind} ${amount}`)).toEqual(causes);
});

test("a model is known under its snapshots and display name, and apart from its relatives", () => {
  const keys = (...names: string[]) => new Set(names.map(modelKey)).size;
  expect(keys("claude-3-5-haiku-20241022", "claude-3-5-haiku-latest", "Claude Haiku 3.5")).toBe(1);
  expect(keys("gpt-4o", "gpt-4o-2024-08-06", "GPT-4o")).toBe(1);
  expect(keys("gpt-4o", "gpt-4o-mini", "gpt-4.5", "gpt-5.4", "gpt-5", "o4-mini")).toBe(6);
});

test("the causes always sum to the difference", () => {
  const amount = fc.bigInt(0n, 10n ** 10n);
  const tokens = fc.nat(3).map((count) => count * 1e6);
  const classes = ["", ...Object.keys(BILL_CLASSES)] as Class[];
  const bill = fc.record({
    model: fc.constantFrom("", "a", "a-2026-01-01", "b"),
    class: fc.constantFrom(...classes),
    amount: fc.oneof(amount, fc.constant(0n)),
    tokens: fc.option(tokens),
  });
  const cost = fc
    .tuple(fc.constantFrom("a", "c"), fc.constantFrom(...classes.slice(0, -1)), amount, tokens, fc.nat(1))
    .map(([model, name, cost, quantity, lost]) =>
      booked(model, name, "2", { cost, quantity, lost, worstCost: cost }),
    );
  fc.assert(
    fc.property(fc.array(bill), fc.array(cost), (lines, costs) => {
      const explained = sumOf(explainGaps(matchDay(lines, costs)), (gap) => parseDecimal(gap.amount));
      expect(explained).toBe(sumOf(lines, (line) => line.amount) - sumOf(costs, (each) => each.cost));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
