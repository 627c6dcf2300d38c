import fc from "fast-check";
import { expect, test } from "vitest";
import { decimalsIn, DOLLARS, moneyIn } from "./amounts";
import { formatDecimal } from "./money";

const inUnit = (value: string) => moneyIn({ name: "credit", plural: "credits", value });
const credits = inUnit("0.001");

test.each([
  ["0", "$0.00", "$0.00", "0 credits", "0 credits"],
  ["0.001", "$0.001", "$0.001", "1 credit", "1 credit"],
  ["-1234.5", "-$1,234.50", "-$1,234.50", "-1,234,500 credits", "-1,234,500 credits"],
  ["24.999958", "$24.999958", "$25.00", "24,999.958 credits", "24,999.96 credits"],
  ["-0.000042123", "-$0.000042123", "-$0.0000421", "-0.042123 credits", "-0.0421 credits"],
  ["0.0000000000125", "$0.0000000000125", "$0.0000000000125", "0.0000000125 credits", "0.0000000125 credits"],
])("%s dollars are written exactly and briefly", (amount, ...texts) => {
  expect([DOLLARS, credits].flatMap(({ exact, brief }) => [exact(amount), brief(amount)])).toEqual(texts);
});

test("rates are per token in a unit, and per million in dollars", () => {
  expect([credits.rate("2.5"), inUnit("0.000001").rate("15"), DOLLARS.rate("2.5")]).toEqual([
    "0.0025",
    "15",
    "$2.50",
  ]);
});

test("padded figures line up", () => {
  const padded = (money: typeof credits, amount: string) => money.figure(amount) + money.padding(amount);
  expect([padded(credits, "2"), padded(credits, "0.0005"), padded(DOLLARS, "2")]).toEqual([
    "2,000.000000",
    "0.500000",
    "$2.000000000",
  ]);
});

test("what is typed is read exactly or not at all", () => {
  expect([" 1,500 ", ".5", "2."].map(credits.fromTyped)).toEqual(["1.5", "0.0005", "0.002"]);
  for (const text of ["", ".", "1,5", "0,500", "-1", "1e3", "0.0000001"])
    expect(credits.fromTyped(text)).toBeNull();
});

test("every amount survives being shown in a field and read back", () => {
  const value = fc.constantFrom("0.000000001", "0.0004", "0.001", "0.25", "1", "1000");
  fc.assert(
    fc.property(value, fc.bigInt(0n, 10n ** 18n), (value, nanos) => {
      const { fromTyped, toTyped, figure } = inUnit(value);
      expect([toTyped(nanos), figure(nanos)].map(fromTyped)).toEqual(Array(2).fill(formatDecimal(nanos)));
    }),
    { seed: 6 },
  );
});

test("a unit in which amounts would never end has no decimals", () => {
  expect([0n, 3_000_000n, 1_000_000n].map(decimalsIn)).toEqual([null, null, 6]);
});
