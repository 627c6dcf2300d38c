import fc from "fast-check";
import { expect, test } from "vitest";
import { roundLines, roundToCent } from "./cents";

const CENT = 10_000_000n;
const sum = (amounts: bigint[]) => amounts.reduce((total, amount) => total + amount, 0n);
const amount = fc.oneof(
  fc.bigInt(-50n * CENT, 50n * CENT),
  fc.bigInt(-9n, 9n).map((halves) => (halves * CENT) / 2n),
);

test("lines lead from the rounded opening to the rounded closing, each less than a cent off", () => {
  const property = fc.property(amount, fc.array(amount, { maxLength: 30 }), (opening, lines) => {
    const rounded = roundLines(opening, lines);
    expect(roundToCent(opening) + sum(rounded)).toBe(roundToCent(opening + sum(lines)));
    const amiss = rounded.filter((line, at) => line % CENT !== 0n || (line - lines[at]) / CENT !== 0n);
    expect(amiss).toEqual([]);
  });
  fc.assert(property, { seed: 20270102, numRuns: 3000 });
});
