import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY_MS } from "@/lib/core/time";
import { FRACTIONS, partsOf } from "./parts";

const sum = (amounts) => amounts.reduce((a, b) => a + b, 0n);
const nanos = fc.oneof(fc.bigInt(1n, 9n), fc.bigInt(1n, 10n ** 13n));
/** Grants that one call used up. Each expires on a day of its own, so each has a part of its own. */
const grants = fc.array(fc.tuple(nanos, fc.bigInt(0n, 100n)), { minLength: 1, maxLength: 5 }).map((all) =>
  all.map(([amount, percent], index) => ({
    id: `grant${index}`,
    amount,
    paid: (amount * percent) / 100n,
    expiresMs: index === 0 ? null : (40 + index) * DAY_MS,
  })),
);

function sourcesOf(drawn, before: bigint, after: bigint) {
  const shareOf = (given, { amount }) => (given * amount * FRACTIONS) / sum(drawn.map((each) => each.amount));
  return drawn.map((grant) => ({
    grant,
    writtenOff: false,
    before: shareOf(before, grant),
    after: shareOf(after, grant),
  }));
}

test("however a charge is refunded in steps, each is exact, and each grant gets back just what it paid", () => {
  fc.assert(
    fc.property(grants, fc.array(nanos, { maxLength: 30, size: "max" }), (drawn, steps) => {
      const charge = sum(drawn.map(({ amount }) => amount));
      const parts = [];
      let given = 0n;
      for (const step of [...steps.map((each) => each % (charge / 3n + 2n)), charge]) {
        const amount = given + step < charge ? step : charge - given;
        const cut = partsOf(amount, sourcesOf(drawn, given, given + amount), 0);
        expect(sum(cut.map((part) => part.amount))).toBe(amount);
        expect(cut.filter((part) => part.amount <= 0n || part.paid < 0n || part.paid > part.amount)).toEqual(
          [],
        );
        parts.push(...cut);
        given += amount;
      }
      const backOf = ({ expiresMs }, field) =>
        sum(parts.filter((part) => part.expiresMs === expiresMs).map((part) => part[field]));
      expect(drawn.map((grant) => [backOf(grant, "amount"), backOf(grant, "paid")])).toEqual(
        drawn.map(({ amount, paid }) => [amount, paid]),
      );
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("a net amount is shared in proportion to the overcharges, whose pages may name a grant twice", () => {
  const drawn = [
    { id: "a", amount: 100n, paid: 0n, expiresMs: DAY_MS },
    { id: "b", amount: 300n, paid: 150n, expiresMs: null },
  ];
  expect(partsOf(40n, [...sourcesOf(drawn, 0n, 20n), ...sourcesOf(drawn, 0n, 60n)], 0)).toEqual([
    { amount: 30n, paid: 15n, expiresMs: null, writtenOff: false },
    { amount: 10n, paid: 0n, expiresMs: 30 * DAY_MS, writtenOff: false },
  ]);
});
