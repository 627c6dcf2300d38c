import fc from "fast-check";
import { expect, test } from "vitest";
import type { ReplayQuery } from "@/lib/contracts/quotas";
import { BUCKET_NAMES } from "@/lib/core/limits";
import type { TrafficMinute } from "@/lib/usage/traffic";
import { replayMinutes } from "./replay";

const minute = (index: number, requests: number, input = 0, output = 0) => ({
  minuteMs: (29_000_000 + index) * 60_000,
  requests,
  input,
  output,
});

/** One call at a time, with exact fractions: tokens are counted in parts of 1 / period. */
function model(minutes: TrafficMinute[], query: ReplayQuery) {
  const buckets = BUCKET_NAMES.flatMap((name, index) => {
    const [limit, period] = [BigInt(query[name] ?? 0), index < 3 ? 60_000n : 86_400_000n];
    return limit ? { kind: index % 3, limit, period, left: limit * period } : [];
  });
  const result = { calls: 0, delayed: 0, refused: 0, longestWaitMs: 0 };
  let last = 0;
  for (const { minuteMs, requests, input, output } of minutes) {
    const sizes = [requests, input, output].map((total) => BigInt(Math.round(total / requests)));
    for (let call = 0; call < requests; call++) {
      const now = minuteMs + Math.floor((call * 60) / requests) * 1000;
      const waits = buckets.map((bucket) => {
        const { limit, period, kind } = bucket;
        const refilled = bucket.left + BigInt(now - last) * limit;
        bucket.left = refilled < limit * period ? refilled : limit * period;
        const missing = sizes[kind] * period - bucket.left;
        return sizes[kind] > limit ? Infinity : Number((missing + limit - 1n) / limit);
      });
      last = now;
      const wait = Math.max(0, ...waits);
      result.calls++;
      if (wait > query.maxWaitMs) {
        result.refused++;
        continue;
      }
      if (wait > 0) result.delayed++;
      result.longestWaitMs = Math.max(result.longestWaitMs, wait);
      for (const bucket of buckets) bucket.left -= sizes[bucket.kind] * bucket.period;
    }
  }
  return result;
}

const upTo = (max: number) => fc.integer({ min: 1, max });
const traffic = fc
  .uniqueArray(fc.tuple(fc.nat(12), upTo(300), fc.nat(30_000), fc.nat(9000)), {
    selector: ([index]) => index,
  })
  .map((rows) => rows.sort(([a], [b]) => a - b).map((row) => minute(...row)));
const queries = fc.record(
  {
    rpm: upTo(300),
    inputTpm: upTo(30_000),
    outputTpm: upTo(9000),
    rpd: upTo(2000),
    inputTpd: upTo(200_000),
    outputTpd: upTo(60_000),
    maxWaitMs: fc.constantFrom(0, 1, 750, 10_000, 600_000),
  },
  { requiredKeys: ["maxWaitMs"] },
);

test("agrees with a model that takes one call at a time", () => {
  fc.assert(
    fc.property(traffic, queries, (minutes, query) => {
      expect(replayMinutes(minutes, query)).toMatchObject(model(minutes, query));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("limits at the peak hold nothing up", () => {
  const week = Array.from({ length: 10_080 }, (_, index) => minute(index, 600, 60_000));
  const replay = replayMinutes(week, { rpm: 600, inputTpm: 60_000, maxWaitMs: 0 });
  expect(replay).toEqual({ calls: 6_048_000, delayed: 0, refused: 0, longestWaitMs: 0, tightest: null });
});

test("a full bucket and its refill are served, and the rest waits or is refused", () => {
  // 60 at the start and one in each of the 59 seconds that follow; a wait of 10 s reaches 10 more.
  expect(replayMinutes([minute(0, 600)], { rpm: 60, rpd: 9999, maxWaitMs: 0 })).toMatchObject({
    refused: 481,
    delayed: 0,
    tightest: "rpm",
  });
  expect(replayMinutes([minute(0, 600)], { rpm: 60, maxWaitMs: 10_000 })).toMatchObject({
    refused: 471,
    longestWaitMs: 10_000,
  });
});
