import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "@/lib/core/time";
import { GRAIN_MS, startsOf, termsOf } from "./grains";

test("a period's terms are whole rows, and come to just that period", () => {
  const minutes = (most) => fc.noBias(fc.nat(most)).map((count) => count * MINUTE_MS);
  const length = fc.oneof(minutes(30), minutes(3000), minutes(200_000));
  fc.assert(
    fc.property(minutes(1e7), length, (fromMs, lengthMs) => {
      const steps = new Map([[fromMs, -1]]);
      const step = (timeMs, by) => steps.set(timeMs, (steps.get(timeMs) ?? 0) + by);
      step(fromMs + lengthMs, 1);
      for (const term of termsOf({ fromMs, toMs: fromMs + lengthMs })) {
        expect([term.fromMs % GRAIN_MS[term.grain], term.toMs % GRAIN_MS[term.grain]]).toEqual([0, 0]);
        expect(term.toMs).toBeGreaterThan(term.fromMs);
        step(term.fromMs, term.sign);
        step(term.toMs, -term.sign);
      }
      expect([...steps.values()].filter(Boolean)).toEqual([]);
    }),
    { seed: 3, numRuns: 300 },
  );
});

test("a day in India is a UTC day and the quarters at its edges", () => {
  const fromMs = Date.parse("2027-03-02T00:00:00+05:30");
  expect(
    termsOf({ fromMs, toMs: fromMs + DAY_MS }).map(
      (term) => `${term.sign * startsOf(term).length} ${term.grain}`,
    ),
  ).toEqual(["22 quarter", "1 day", "-22 quarter"]);
});
