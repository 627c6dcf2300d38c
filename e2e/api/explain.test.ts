import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { addPerson } from "@/e2e/support/people";
import { startStack, type Stack } from "@/e2e/support/stack";
import { bookCalls } from "@/lib/booking/book";
import { newCallId } from "@/lib/core/ids";
import { DAY_MS, HOUR_MS, startOfSpan } from "@/lib/core/time";
import { NO_TOKENS } from "@/lib/core/usage";
import { closePostgres } from "@/lib/stores/postgres";
import { foldRollups } from "@/lib/usage/fold";
import { addTenant, bookedCall, expectError } from "./support";

const DAY = startOfSpan(Date.now() - 3 * DAY_MS, DAY_MS);
const iso = (timeMs) => new Date(timeMs).toISOString();
const THAT_DAY = `from=${iso(DAY)}&to=${iso(DAY + DAY_MS)}`;

let stack: Stack;

beforeAll(async () => {
  stack = await startStack();
  Object.assign(process.env, stack.env);
});
afterAll(async () => {
  await closePostgres();
  await stack.stop();
});

const causesIn = ({ causes }) =>
  Object.fromEntries(
    causes.filter(({ amount }) => amount !== "0").map(({ cause, amount }) => [cause, amount]),
  );

/** A tenant, and a maker of its past calls at the starter's rates: $2 a million in, $8 out. */
async function tenantWithPast(id) {
  const key = await addTenant(stack, id);
  const { priceVersion, rateVersion } = await bookedCall(stack, key, "simulator");
  const calls = (count, atMs, fields = () => ({})) =>
    Array.from({ length: count }, (_, index) => {
      const call = {
        ...{
          id: newCallId(atMs + index),
          tenantId: id,
          keyId: key.id,
          model: "simulator",
          provider: "simulator",
        },
        ...{ endpoint: "chat", priceId: priceVersion, rateId: rateVersion, markupPercent: "0", status: "ok" },
        ...{
          stream: false,
          estimated: false,
          flags: [],
          estimatedInputTokens: index,
          estimatedOutputTokens: 0,
        },
        ...{ ...NO_TOKENS, input: 1000, output: 100, hold: "0", cost: "0", waitMs: 0, ...fields(index) },
      };
      return { ...call, charge: String(call.input * 2000 + call.output * 8000) };
    });
  return { key, calls };
}

test("a day is split into causes, named by keys, end users and hours, folded or not", async () => {
  const { key, calls } = await tenantWithPast("daily");
  const other = await stack.ok("POST", "/tenants/daily/keys", { name: "stray" });
  const unbilled = { input: 0, output: 0 };
  await bookCalls([
    ...calls(10, DAY - 7 * DAY_MS + HOUR_MS, () => ({ output: 300 })),
    ...calls(10, DAY - DAY_MS + HOUR_MS),
    ...calls(8, DAY + HOUR_MS, () => ({ input: 2000 })),
    ...calls(1, DAY + HOUR_MS, () => ({ input: 2000, estimated: true })),
    ...calls(1, DAY + HOUR_MS, () => ({ input: 2000, flags: ["overrun"] })),
    ...calls(10, DAY + 5 * HOUR_MS, () => ({ input: 2000, keyId: other.id, endUser: "eve" })),
    ...calls(40, DAY + 9 * HOUR_MS, () => ({ ...unbilled, status: "failed", httpStatus: 500 })),
    ...calls(1, DAY + 12 * HOUR_MS, () => ({ ...unbilled, status: "lost" })),
  ]);
  const day = await stack.ok("GET", `/tenants/daily/explanation?${THAT_DAY}`);
  expect(day).toMatchObject({
    before: { calls: 10, charge: "0.028" },
    now: { calls: 61, charge: "0.096" },
    change: "0.068",
  });
  // The calls that failed used nothing, so they count for neither volume nor size.
  expect(causesIn(day)).toEqual({ volume: "0.028", promptSize: "0.04" });
  expect(day.keys).toMatchObject([
    { name: "stray", change: "0.048" },
    { value: key.id, change: "0.02" },
  ]);
  expect(day.endUsers).toMatchObject([{ value: "eve", before: { calls: 0 }, now: { calls: 10 } }]);
  expect(day.hours).toMatchObject([
    { from: iso(DAY + 5 * HOUR_MS), change: "0.048" },
    { from: iso(DAY + HOUR_MS), change: "0.02" },
  ]);
  expect(day.models).toMatchObject([{ before: { promptTokens: 1000 }, now: { promptTokens: 2000 } }]);
  expect(day.summary).toContain("was $0.096 for 61 calls. That is $0.068 more than");
  expect(day.summary).toContain("\n+$0.04 from longer prompts\n+$0.028 from more calls");

  const listed = {};
  for (const { kind, calls: filters } of day.findings)
    listed[kind] = (
      await stack.ok("GET", `/tenants/daily/calls?${new URLSearchParams(filters)}`)
    ).items.length;
  expect(listed).toEqual({ newKey: 10, retryStorm: 40, estimated: 1, overrun: 1, lost: 1 });

  await foldRollups();
  expect(await stack.ok("GET", `/tenants/daily/explanation?${THAT_DAY}`)).toEqual(day);
  const week = await stack.ok("GET", `/tenants/daily/explanation?${THAT_DAY}&against=week`);
  expect(causesIn(week)).toEqual({ volume: "0.044", promptSize: "0.04", answerSize: "-0.032" });
  expectError(await stack.api("GET", "/tenants/daily/explanation?range=7d&against=day"), 400, "against");
});

test("a busy hour of different calls is no retry storm, and one call over and over is", async () => {
  const { calls } = await tenantWithPast("busy");
  await bookCalls([
    ...calls(60, DAY + 2 * HOUR_MS, (index) => ({ input: 1000 + index })),
    ...calls(60, DAY + 6 * HOUR_MS, () => ({ endUser: "stuck" })),
  ]);
  const { findings } = await stack.ok("GET", `/tenants/busy/explanation?${THAT_DAY}&timeZone=Asia/Kolkata`);
  expect(findings).toMatchObject([
    { kind: "retryStorm", at: iso(DAY + 5.5 * HOUR_MS), calls: { endUser: "stuck" } },
  ]);
});

test("a cache that stopped hitting is dated, and a flood that never hit is not taken for one", async () => {
  const cached = () => ({ input: 200, cacheRead: 800 });
  const hourly = (calls, fromMs, hours, fields) =>
    Array.from({ length: hours }, (_, hour) => calls(3, fromMs + hour * HOUR_MS, fields)).flat();
  const [cold, flooded] = [(await tenantWithPast("cold")).calls, (await tenantWithPast("flooded")).calls];
  await bookCalls([
    ...hourly(cold, DAY - DAY_MS, 34, cached),
    ...hourly(cold, DAY + 10 * HOUR_MS, 14, undefined),
    ...hourly(flooded, DAY - DAY_MS, 48, cached),
    ...flooded(100, DAY + 3 * HOUR_MS, (index) => ({ input: 1000 + index })),
  ]);
  const findingsOf = async (id) => (await stack.ok("GET", `/tenants/${id}/explanation?${THAT_DAY}`)).findings;
  expect(await findingsOf("cold")).toMatchObject([{ kind: "coldCache", at: iso(DAY + 10 * HOUR_MS) }]);
  expect(await findingsOf("flooded")).toEqual([]);
});

test("a new markup is dated, and the tenant learns its effect but not the markup", async () => {
  const { key, calls } = await tenantWithPast("marked");
  await bookCalls(calls(2, Date.now() - 30 * HOUR_MS, () => ({ output: 0 })));
  await stack.ok("PUT", "/tenants/marked", { markupPercent: "50" });
  const [{ createdAt }] = (await stack.ok("GET", "/audit?tenant=marked&limit=1")).items;
  await bookedCall(stack, key, "simulator");

  const seen = await stack.ok("GET", "/tenants/marked/explanation");
  expect(causesIn(seen)).toEqual({ rates: "0.001" });
  expect(seen.findings).toMatchObject([
    { kind: "rateChange", at: createdAt, note: "The markup went from 0% to 50%." },
  ]);
  const owner = await addPerson(stack, { tenants: { marked: "owner" } });
  const { text } = await owner.api("GET", "/tenants/marked/explanation");
  expect(text).toContain("input +50%");
  expect(text).not.toMatch(/markup/i);
});

test("a call names its key and what it drew on each grant, though its entry is shared", async () => {
  await stack.ok("PUT", "/tenants/drawn", { plan: "starter", creditLimit: "5" });
  const grant = await stack.ok("POST", "/tenants/drawn/grants", { amount: "0.0005" });
  const key = await stack.ok("POST", "/tenants/drawn/keys", { name: "backend" });
  expect(await bookedCall(stack, key, "simulator")).toMatchObject({
    keyName: "backend",
    payment: {
      amount: "0.002",
      balanceAfter: "-0.0015",
      grants: [{ id: grant.id, amount: "0.0005" }],
      debt: "0.0015",
    },
  });

  const shared = (await tenantWithPast("sharing")).calls(3, Date.now());
  await bookCalls(shared);
  expect((await stack.ok("GET", `/calls/${shared[1].id}`)).payment).toMatchObject({
    ...{ amount: "0.0084", debt: "0" },
    grants: [{ kind: "goodwill", amount: "0.0028" }],
  });
});

test("plan, limits, boosts, budgets and balance are as they stood after each change", async () => {
  const expiresAt = iso(Date.now() + DAY_MS);
  const path = "/tenants/aged";
  let boost;
  await stack.ok("PUT", "/plans/old", { limits: { rpm: 10 }, markupPercent: "5" });
  const steps = [
    [
      () => stack.ok("PUT", path, { plan: "old" }),
      { plan: "old", inForce: { rpm: 10 }, balance: "0", entry: null },
    ],
    ...[1, 2, 3, 4, 5].map((count) => [
      () => stack.ok("POST", `${path}/grants`, { amount: "1" }),
      { balance: String(count), entry: { seq: count } },
    ]),
    [() => stack.ok("PUT", "/plans/old", { limits: { rpm: 20 } }), { inForce: { rpm: 20 }, budgets: [] }],
    [
      () => stack.ok("PUT", "/plans/old/budgets/cap", { amount: "7" }),
      { budgets: [{ amount: "7", setBy: "plan" }] },
    ],
    [() => stack.ok("PUT", `${path}/budgets/cap`, { amount: "9" }), { budgets: [{ amount: "9" }] }],
    [() => stack.ok("DELETE", `${path}/budgets/cap`), { budgets: [{ amount: "7" }] }],
    [
      async () =>
        (boost = await stack.ok("POST", `${path}/boosts`, {
          limits: { rpm: 99 },
          reason: "Launch",
          expiresAt,
        })),
      { standing: { rpm: 20 }, inForce: { rpm: 99 }, boosts: [{ reason: "Launch" }] },
    ],
    [
      () => stack.ok("DELETE", `${path}/boosts/${boost.id}`),
      { inForce: { rpm: 20 }, boosts: [], markupPercent: "5" },
    ],
    [
      () => stack.ok("PUT", path, { limits: { rpm: 3 }, markupPercent: "8" }),
      { inForce: { rpm: 3 }, suspended: false },
    ],
    [
      () => stack.ok("POST", "/tenant-changes", { tenants: ["aged"], plan: "starter", suspended: true }),
      { plan: "starter", suspended: true, markupPercent: "8", budgets: [] },
    ],
    [() => stack.ok("DELETE", "/plans/old"), { plan: "starter", balance: "5" }],
  ] as [() => Promise<unknown>, object][];
  const moments = [];
  for (const [change] of steps) {
    await change();
    // Times are kept to the millisecond.
    await sleep(2);
    moments.push(iso(Date.now()));
    await sleep(2);
  }
  for (const [index, at] of moments.entries())
    expect(await stack.ok("GET", `${path}/past?at=${at}`), `step ${index}`).toMatchObject(steps[index][1]);
  expectError(await stack.api("GET", `${path}/past?at=${iso(DAY)}`), 404, "at", /was not created until/);
});
