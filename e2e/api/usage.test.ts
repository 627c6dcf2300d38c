import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { newTenant } from "@/e2e/admission/in-process";
import { useStoresInProcess, type Stores } from "@/e2e/support/stores";
import { usageHandlers } from "@/lib/api/handlers/usage";
import { bookCalls } from "@/lib/booking/book";
import { checkBooks } from "@/lib/booking/books/books";
import { USAGE_RANGES, USAGE_SPLITS, usageRoutes } from "@/lib/contracts/usage";
import { newCallId, timeOfCall } from "@/lib/core/ids";
import { formatDecimal } from "@/lib/core/money";
import { DAY_MS, HOUR_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";
import { NO_TOKENS, TOKEN_TOTALS } from "@/lib/core/usage";
import { closePostgres, db, withTenant } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";
import { basisOf, readBasis } from "@/lib/usage/basis";
import { foldRollups, MOST_LABELS, pruneMinutes } from "@/lib/usage/fold";
import { recordRefusals } from "@/lib/usage/refusals";
import { readUsage } from "@/lib/usage/report";
import { readMinutes, readPeaks, readRecentCharges } from "@/lib/usage/traffic";
import { durationsOfCalls, percentileOf, spendOfCalls, sumsOfCalls, VALUE_OF_CALL } from "./usage-model";

const NOW_MS = Date.parse("2027-04-06T12:30:30Z");
const ZONES = [
  "UTC",
  "America/New_York",
  "Asia/Kolkata",
  "Asia/Kathmandu",
  "Australia/Lord_Howe",
  "America/Santiago",
];
const SEED = 20270406;

let stores: Stores;
let tenants, calls, refusals;

const iso = (timeMs) => new Date(timeMs).toISOString();
const usage = (query) =>
  usageHandlers.getOverallUsage({ query: usageRoutes.getOverallUsage.query.parse(query) } as never);
const overview = (query) =>
  usageHandlers.getOverview({ query: usageRoutes.getOverview.query.parse(query) } as never);
const between = (items, from, to) =>
  items.filter(({ atMs }) => atMs >= Date.parse(from) && atMs < Date.parse(to));

// Sampled evenly: fast-check's own numbers crowd at the ends of their ranges.
const upTo = (max) => fc.noBias(fc.nat(max));
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const age = fc.oneof(...[HOUR_MS, 2 * DAY_MS, 10 * DAY_MS, 100 * DAY_MS].map(upTo));
const someCall = fc.record({
  age,
  tenant: fc.oneof(upTo(2), upTo(39)),
  model: upTo(59).map((number) => `model-${number}`),
  provider: fc.constantFrom("p", "q", "r"),
  endUser: maybe(fc.constantFrom("ann", "bob", 'o\'hara "ü" {x}', "NULL")),
  tags: maybe(fc.shuffledSubarray(["prod", "search", "two words"], { minLength: 1 })),
  status: fc.constantFrom("ok", "ok", "ok", "failed", "stopped", "lost"),
  ...{ stream: fc.boolean(), observed: fc.boolean(), amount: upTo(1e9), cost: upTo(1e9), tokens: upTo(1e5) },
  ...{ latencyMs: upTo(600_000), firstByteMs: upTo(900), waitMs: fc.oneof(fc.constant(0), upTo(30_000)) },
});

function callOf({ age, tenant, observed, amount, cost, tokens, ...fields }) {
  const atMs = NOW_MS - age;
  const call = tenants[tenant].call(0, { ...fields, id: newCallId(atMs), atMs, cost: String(cost) });
  if (call.status === "lost") return call;
  return {
    ...call,
    ...Object.fromEntries(TOKEN_TOTALS.map((name, index) => [name, tokens + index])),
    [observed ? "observedCharge" : "charge"]: String(amount),
    cacheSavings: String(tokens - 20_000),
    httpStatus: call.status === "failed" ? 429 : 200,
  };
}

const asLost = (call) => ({
  ...call,
  ...NO_TOKENS,
  ...{
    status: "lost",
    charge: "0",
    observedCharge: undefined,
    cacheSavings: undefined,
    httpStatus: undefined,
  },
});

beforeAll(async () => {
  stores = await useStoresInProcess();
  // Reports do not depend on where the server stands.
  const database = new URL(stores.env.DATABASE_URL).pathname.slice(1);
  await stores.pg.query(`ALTER DATABASE ${database} SET timezone = 'Asia/Kathmandu'`);
  vi.useFakeTimers({ toFake: ["Date"], now: NOW_MS });
  tenants = await Promise.all(Array.from({ length: 40 }, () => newTenant()));
  calls = fc.sample(someCall, { seed: SEED, numRuns: 900 }).map(callOf);
  refusals = calls.slice(0, 120).map(({ tenantId, atMs }, index) => ({
    ...{ tenantId, atMs, minuteMs: startOfSpan(atMs, MINUTE_MS), gatewayId: `g${index}`, count: index + 2 },
    code: ["rate_limit_exceeded", "capacity_exceeded", "invalid_request"][index % 3],
    observed: index % 4 === 0,
  }));

  // Some calls are lost before they settle, some are booked twice, and a third of them are never folded.
  await bookCalls([...calls.filter((_, index) => index % 5 === 0).map(asLost), ...calls.slice(0, 300)]);
  await recordRefusals(refusals.map((tally) => ({ ...tally, count: 1 })));
  await Promise.all([foldRollups(), bookCalls(calls.slice(200, 600)), foldRollups()]);
  await foldRollups();
  await bookCalls(calls.slice(500));
  for (const count of [undefined, undefined, 1])
    await recordRefusals(refusals.map((tally) => ({ ...tally, count: count ?? tally.count })));
});
afterAll(async () => {
  vi.useRealTimers();
  await Promise.all([closePostgres(), closeRedis()]);
  await stores.stop();
});

const somePeriod = fc
  .tuple(
    fc.constantFrom(...ZONES),
    fc.oneof(
      fc.record({ range: fc.constantFrom(...USAGE_RANGES) }),
      fc
        .tuple(age, age)
        .map(([ago, length]) => ({ from: iso(NOW_MS - ago - length - 1), to: iso(NOW_MS - ago) })),
    ),
  )
  .map(([timeZone, period]) => ({ timeZone, ...period }));

function expectTotals(totals, wanted, refused) {
  expect(totals).toMatchObject(sumsOfCalls(wanted, refused));
  for (const [name, durations] of Object.entries(durationsOfCalls(wanted))) {
    for (const percent of [50, 95, 99]) {
      const [told, exact] = [totals[name][`p${percent}`], percentileOf(durations, percent)];
      if (!exact) expect(told).toBe(exact);
      else expect(Math.abs(told - exact)).toBeLessThanOrEqual(exact * 0.045 + 0.5);
    }
  }
}

function expectTimeline(report, query, wanted, refused) {
  if (query.from) {
    for (const slackMs of [
      Date.parse(query.from) - Date.parse(report.from),
      Date.parse(report.to) - Date.parse(query.to),
    ])
      expect(slackMs >= 0 && slackMs < 15 * MINUTE_MS).toBe(true);
  }
  expect([...report.points.map(({ start }) => start), report.to]).toEqual([
    report.from,
    ...report.points.map(({ end }) => end),
  ]);
  for (const point of [...report.points, { ...report.totals, start: report.from, end: report.to }])
    expectTotals(point, between(wanted, point.start, point.end), between(refused, point.start, point.end));
}

const descending = (amounts) => amounts.toSorted((a, b) => Number(b - a));
const callsWith = (all, split, value) => all.filter((call) => VALUE_OF_CALL[split](call) === value);
const scopeOf = (index) => {
  const tenant = tenants[index]?.id;
  const own = ({ tenantId }) => !tenant || tenantId === tenant;
  return { tenant, own: calls.filter(own), refused: refusals.filter(own) };
};
const someScope = fc.constantFrom(-1, -1, 0, 1, 30);

describe("against a model of the calls", () => {
  test("a split names the largest groups, and they sum to the whole with the rest", () =>
    fc.assert(
      fc.asyncProperty(
        somePeriod,
        someScope,
        fc.constantFrom(...USAGE_SPLITS),
        upTo(9),
        async (period, scope, split, more) => {
          const { tenant, own, refused } = scopeOf(scope);
          const report = await usage({ ...period, tenant, split, top: more + 1 });
          expectTimeline(report, period, own, refused);

          const named = report.groups.flatMap(({ value }) => value ?? []);
          const within = between(own, report.from, report.to);
          const spendOn = (value) => spendOfCalls(callsWith(within, split, value));
          const values = [...new Set(within.flatMap((call) => VALUE_OF_CALL[split](call) ?? []))];
          expect(named.map(spendOn)).toEqual(descending(values.map(spendOn)).slice(0, more + 1));
          expect(report.groups.reduce((sum, { totals }) => sum + totals.calls, 0)).toBe(within.length);
          for (const { value, points } of report.groups) {
            const belongs = (found) => (value === null ? !named.includes(found) : found === value);
            const members = within.filter((call) => belongs(VALUE_OF_CALL[split](call)));
            const itsRefusals = refused.filter(({ tenantId }) =>
              belongs(split === "tenant" ? tenantId : undefined),
            );
            expect(points).toEqual(
              report.points.map(({ start, end }) =>
                sumsOfCalls(between(members, start, end), between(itsRefusals, start, end)),
              ),
            );
          }
        },
      ),
      { seed: SEED, numRuns: 50 },
    ));

  test("a ranking names the tenants with the most errors or refusals, whatever they spent", () => {
    const COUNTS = {
      errors: (sums) => sums.errors,
      "429s": (sums) => sums.tenant429s + sums.capacity429s + sums.provider429s,
      wouldBeRefusals: (sums) => sums.wouldBeRefusals,
    };
    return fc.assert(
      fc.asyncProperty(somePeriod, fc.constantFrom(...Object.keys(COUNTS)), async (period, rank) => {
        const { from, to, groups } = await usage({ ...period, split: "tenant", rank, top: 4 });
        const counts = tenants.map((_, index) => {
          const { own, refused } = scopeOf(index);
          return COUNTS[rank](sumsOfCalls(between(own, from, to), between(refused, from, to)));
        });
        const named = groups.filter(({ value }) => value).map(({ totals }) => COUNTS[rank](totals));
        expect(named.filter(Boolean)).toEqual(descending(counts).slice(0, 4).filter(Boolean));
      }),
      { seed: SEED, numRuns: 18 },
    );
  });

  test("a filter shows the calls with that value", () =>
    fc.assert(
      fc.asyncProperty(
        somePeriod,
        someScope,
        fc.constantFrom(...USAGE_SPLITS.slice(1)),
        upTo(9),
        async (period, scope, name, pick) => {
          const { tenant, own } = scopeOf(scope);
          const values = own.flatMap((call) => VALUE_OF_CALL[name](call) ?? []);
          const value = values[pick % values.length];
          const wanted =
            name === "tag" && !value.includes(",")
              ? own.filter(({ tags }) => tags?.includes(value))
              : callsWith(own, name, value);
          expectTimeline(await usage({ ...period, tenant, [name]: value }), period, wanted, []);
        },
      ),
      { seed: SEED, numRuns: 25 },
    ));

  test("the overview compares with the period before", () =>
    fc.assert(
      fc.asyncProperty(upTo(40), upTo(40), fc.constantFrom(...ZONES), async (ago, length, timeZone) => {
        const toMs = startOfSpan(NOW_MS, HOUR_MS) - ago * 7 * HOUR_MS;
        const [before, from, to] = [2, 1, 0].map((back) => iso(toMs - back * (length + 1) * 11 * HOUR_MS));
        const report = await overview({ from, to, timeZone });
        expectTimeline(report, { from, to }, calls, refusals);
        expectTotals(report.previous, between(calls, before, from), between(refusals, before, from));

        const spend = (id, start, end) => spendOfCalls(between(callsWith(calls, "tenant", id), start, end));
        const change = (id) => spend(id, from, to) - spend(id, before, from);
        const rankings = [
          [report.topTenants, (id) => spend(id, from, to)],
          [report.movers, (id) => (change(id) < 0n ? -change(id) : change(id))],
        ] as const;
        for (const [standings, score] of rankings) {
          expect(standings.map(({ tenant }) => score(tenant)).filter(Boolean)).toEqual(
            descending(tenants.map(({ id }) => score(id)))
              .slice(0, 5)
              .filter(Boolean),
          );
          for (const standing of standings)
            expect(standing.change).toBe(formatDecimal(change(standing.tenant)));
        }
      }),
      { seed: SEED, numRuns: 12 },
    ));

  test("minutes, peaks and recent charges count the same calls", async () => {
    const [{ tenant, own }, fromMs] = [scopeOf(0), startOfSpan(NOW_MS - 7 * DAY_MS, DAY_MS)];
    const recent = own.filter(({ atMs }) => atMs >= fromMs);
    const countsPer = (spanMs) =>
      descending(
        [...new Set(recent.map(({ atMs }) => startOfSpan(atMs, spanMs)))].map(
          (startMs) => recent.filter(({ atMs }) => startOfSpan(atMs, spanMs) === startMs).length,
        ),
      );
    const minutes = await withTenant(tenant, (tx) => readMinutes(tx, tenant, fromMs));
    expect(descending(minutes.map(({ requests }) => requests))).toEqual(countsPer(MINUTE_MS));
    expect((await readPeaks(db(), [tenant], fromMs)).get(tenant)).toMatchObject({
      minute: { requests: countsPer(MINUTE_MS)[0] },
      day: { requests: countsPer(DAY_MS)[0] },
    });
    expect(formatDecimal((await readRecentCharges(db(), fromMs, [tenant])).get(tenant)!)).toBe(
      sumsOfCalls(recent).charge,
    );
  });
});

test("peaks and minutes leave out the lines of batches, folded or not", async () => {
  const { id, call } = await newTenant();
  const at = (minutesAgo) => newCallId(NOW_MS - minutesAgo * MINUTE_MS);
  const line = (minutesAgo) => call(5, { id: at(minutesAgo), input: 900, flags: ["batch"] });
  const unbilled = call(0, { id: at(2), status: "failed", flags: ["batch"] });
  await bookCalls([call(5, { id: at(2), input: 30, output: 4 }), line(2), line(1), line(1), unbilled]);
  const [live, fromMs] = [{ requests: 1, input: 30, output: 4 }, NOW_MS - 7 * DAY_MS];
  for (const step of [() => {}, foldRollups]) {
    await step();
    expect((await readPeaks(db(), [id], fromMs)).get(id)).toEqual({ minute: live, day: live });
    expect(await withTenant(id, (tx) => readMinutes(tx, id, fromMs))).toMatchObject([live]);
  }
  expect(readBasis(`m ${basisOf(unbilled)}`).rating).toBeNull();
});

test("chart totals equal the ledger, before and after folding", async () => {
  const { rows } = await stores.pg.query("SELECT sum(amount) FROM entries WHERE kind = 'charge'");
  for (const step of [async () => {}, foldRollups]) {
    await step();
    expect((await usage({ from: "2020-01-01T00:00:00Z" })).totals.charge).toBe(
      formatDecimal(BigInt(rows[0].sum)),
    );
    expect((await checkBooks()).problems.filter((problem) => !problem.includes("Redis"))).toEqual([]);
  }
  expect(await db().rollupChange.count()).toBe(0);
});

test.each([
  ["America/New_York", "2027-03-14T05:00:00.000Z", 23],
  ["America/New_York", "2026-11-01T04:00:00.000Z", 25],
  ["Australia/Lord_Howe", "2027-04-03T13:00:00.000Z", 24.5],
  ["America/Santiago", "2026-09-06T04:00:00.000Z", 23],
  ["Asia/Kathmandu", "2027-03-13T18:15:00.000Z", 24],
])("in %s the day from %s has %d hours", async (timeZone, start, hours) => {
  const [from, to] = [-10, 10].map((days) => iso(Date.parse(start) + days * DAY_MS));
  const { points } = await usage({ from, to, timeZone });
  expect(points).toContainEqual(
    expect.objectContaining({ start, end: iso(Date.parse(start) + hours * HOUR_MS) }),
  );
});

test("a range that ends now has its last point running", async () => {
  const shapes = await Promise.all(USAGE_RANGES.map((range) => usage({ range, timeZone: "Asia/Kolkata" })));
  expect(shapes.map(({ points, step }) => `${points.length} x ${step.count} ${step.unit}`)).toEqual([
    ...["60 x 1 minute", "24 x 1 hour", "55 x 3 hour", "30 x 1 day", "14 x 1 week"],
  ]);
  for (const { points } of shapes)
    expect(between([{ atMs: NOW_MS }], points.at(-1)!.start, points.at(-1)!.end)).toHaveLength(1);
});

test("a chart reads rollups by the step, however many calls there are", async () => {
  const query = usageRoutes.getOverallUsage.query.parse({ range: "30d" });
  const rowsRead = await withTenant(tenants[0].id, async (tx) => {
    const soFar = () => tx.$queryRaw<{ rows: number }[]>`
      SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::int AS rows FROM pg_stat_xact_user_tables`;
    const [before] = await soFar();
    await readUsage(tx, tenants[0].id, query);
    return (await soFar())[0].rows - before.rows;
  });
  expect(rowsRead).toBeGreaterThan(0);
  expect(rowsRead).toBeLessThanOrEqual(30);
});

test("end users past a day's cap count as the rest, and add no rows", async () => {
  const tenant = await newTenant();
  const callsOf = (first, count) =>
    Array.from({ length: count }, (_, index) => tenant.call(1, { endUser: `user-${first + index}` }));
  const rowsAfter = async (batch) => {
    await bookCalls(batch);
    await foldRollups();
    return db().rollup.count();
  };
  await rowsAfter(callsOf(0, 10));
  const rows = await rowsAfter(callsOf(0, MOST_LABELS.tenant + 50));
  expect(
    await db().rollup.count({ where: { tenantId: tenant.id, dimension: "endUser", grain: "day" } }),
  ).toBe(MOST_LABELS.tenant);
  expect(await rowsAfter([...callsOf(5000, 100), ...callsOf(3, 1)])).toBe(rows);
  const { groups } = await usage({ tenant: tenant.id, split: "endUser", top: 1 });
  expect(groups.map(({ value, totals }) => [value, totals.calls])).toEqual([
    ["user-3", 3],
    [null, MOST_LABELS.tenant + 158],
  ]);
});

test("of many tenants, one that leads no week is still found to lead them all", async () => {
  const firstMs = Date.parse("2026-01-01T12:00:00Z");
  const weeks = [0, 1, 2, 3, 4, 5, 6, 7];
  const spent = (tenant, week, amount) => [tenant, iso(firstMs + week * 7 * DAY_MS), amount];
  // Each week has more tenants than a ranking reads at first, and a hundred of them outdo it.
  const changes = weeks.flatMap((week) => [
    spent("steady", week, 15),
    ...Array.from({ length: 300 }, (_, index) =>
      spent(`brief-${week}-${index}`, week, index < 100 ? 70 + week : 5),
    ),
  ]);
  await stores.pg.query(
    `INSERT INTO rollup_changes (tenant_id, minute, calls, errors, charge)
     SELECT change->>0, (change->>1)::timestamptz, 100, (change->>2)::int, (change->>2)::int * 1e9
     FROM json_array_elements($1) AS change`,
    [JSON.stringify(changes)],
  );
  await foldRollups();
  const period = { from: "2026-01-01T00:00:00Z", to: "2026-02-26T00:00:00Z", split: "tenant", top: 2 };
  for (const rank of ["charge", "errors"]) {
    const { groups } = await usage({ ...period, rank });
    expect(groups.slice(0, 2).map(({ value, totals }) => [value, totals.charge])).toEqual([
      ["steady", "120"],
      ["brief-7-0", "77"],
    ]);
  }
});

test("a tenant cannot split or filter by provider, and a filter goes alone", async () => {
  for (const query of [{ split: "provider" }, { provider: "p" }]) {
    const input = {
      params: { tenant: tenants[0].id },
      query: usageRoutes.getUsage.query.parse(query),
      principal: { role: null },
    };
    await expect(usageHandlers.getUsage(input as never)).rejects.toMatchObject({ code: "forbidden" });
  }
  await expect(usage({ model: "m", tag: "t" })).rejects.toThrow("tag cannot go with a filter by model");
  await expect(usage({ model: "m", split: "key" })).rejects.toThrow("split cannot go with");
  await expect(usage({ from: iso(NOW_MS), to: iso(NOW_MS) })).rejects.toThrow("from must be before to");
});

test("minutes are dropped after eight days, and their calls still count", async () => {
  const period = { from: iso(timeOfCall(calls[0].id) - DAY_MS), to: iso(NOW_MS + HOUR_MS) };
  const { from, to, totals } = await usage(period);
  vi.setSystemTime(NOW_MS + 9 * DAY_MS);
  await pruneMinutes();
  expect(await db().rollup.count({ where: { grain: "minute" } })).toBe(0);
  const later = await usage({ from, to });
  expect(later.totals.calls).toBe(totals.calls + between(calls, later.from, from).length);
});
