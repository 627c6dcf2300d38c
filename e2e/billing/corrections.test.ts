import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { addTenant, bookedCall, expectError } from "@/e2e/api/support";
import { addPerson } from "@/e2e/support/people";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { postCorrection } from "@/lib/billing/corrections/changes";
import { advanceCorrections } from "@/lib/billing/corrections/job";
import { bookCalls } from "@/lib/booking/book";
import { tenantDocument } from "@/lib/contracts/documents";
import { newCallId } from "@/lib/core/ids";
import { formatDecimal } from "@/lib/core/money";
import { DAY_MS, MINUTE_MS } from "@/lib/core/time";
import { NO_TOKENS } from "@/lib/core/usage";
import { lockAccount } from "@/lib/ledger/accounts";
import { readStanding } from "@/lib/ledger/adjustments";
import { refundCharges } from "@/lib/ledger/refunds";
import { markPending } from "@/lib/publishing/outbox";
import { closePostgres, db } from "@/lib/stores/postgres";

const iso = (timeMs) => new Date(timeMs).toISOString();
const HALF = { input: "1", output: "4" };

let stack: Stack;
let versions;
let nextSpanMs = Date.now() - DAY_MS;

beforeAll(async () => {
  stack = await startStack();
  Object.assign(process.env, stack.env);
  versions = await bookedCall(stack, await addTenant(stack, "a"), "simulator");
  await addTenant(stack, "b");
});
afterAll(async () => {
  await closePostgres();
  await stack.stop();
});

/** Nano-dollars for prices in whole nano-dollars a token, rounded once. */
const priceOf = ({ input, output, markupPercent }, [perInput, perOutput]) =>
  (BigInt(input * perInput + output * perOutput) * BigInt(100 + Number(markupPercent)) + 50n) / 100n;

/** A minute that no other test uses. Its calls are booked at $2 a million in and $8 out: $0.0028 by default. */
function newSpan() {
  const fromMs = (nextSpanMs += MINUTE_MS);
  const book = async (fields: object[]) => {
    const calls = fields.map((own, index) => {
      const call = {
        ...{
          id: newCallId(fromMs + index),
          tenantId: "a",
          keyId: "key",
          model: "simulator",
          provider: "simulator",
        },
        ...{
          endpoint: "chat",
          priceId: versions.priceVersion,
          rateId: versions.rateVersion,
          markupPercent: "0",
        },
        ...{
          status: "ok",
          stream: false,
          estimated: false,
          flags: [],
          estimatedInputTokens: 0,
          estimatedOutputTokens: 0,
        },
        ...{ ...NO_TOKENS, input: 1000, output: 100, hold: "0", cost: "2800000", waitMs: 0, ...own },
      };
      return { charge: String(priceOf(call, [2000, 8000])), ...call };
    });
    await bookCalls(calls as Parameters<typeof bookCalls>[0]);
    return calls;
  };
  const body = { model: "simulator", from: iso(fromMs), to: iso(fromMs + MINUTE_MS), note: "A typo." };
  const preview = (fields) => stack.ok("POST", "/corrections", { ...body, ...fields });
  return { fromMs, book, body, preview };
}

/** Works beside the stack's own worker, as a second one would. */
async function finish(id) {
  while (await advanceCorrections());
  return stack.ok("GET", `/corrections/${id}`);
}

async function post({ id }, chargeMore = false) {
  await stack.ok("POST", `/corrections/${id}/entries`, { chargeMore });
  return finish(id);
}

async function refundIn(tx, { tenantId, id }, amount: bigint) {
  return refundCharges(tx, await lockAccount(tx, tenantId), {
    source: "case",
    note: "",
    calls: { ids: [id] },
    amount,
  });
}
const refund = (call, amount) => db().$transaction((tx) => refundIn(tx, call, amount));
const effectsOf = async ({ id }) => (await stack.ok("GET", `/corrections/${id}/effects`)).items;

test("each kind of call is previewed rightly, and posted once with a note, an alert and an audit row", async () => {
  await stack.ok("POST", "/tenants/b/exceptions", { model: "simulator", rates: { input: "2", output: "8" } });
  const [{ inForce }] = (await stack.ok("GET", "/tenants/b/exceptions")).items;
  const { book, preview } = newSpan();
  const [plain, refunded] = await book([
    {},
    {},
    { markupPercent: "50" },
    { markupPercent: "-95", flags: ["own_key"], cost: "0" },
    { charge: "0", observedCharge: "2800000" },
    { status: "lost", input: 0, output: 0 },
    { model: "other" },
    { tenantId: "b", rateId: inForce.id },
  ]);
  await refund(refunded, 2_000_000n);
  const draft = await preview({ rates: HALF });
  expect(draft).toMatchObject({
    status: "ready",
    totals: {
      calls: 7,
      changed: 3,
      agreed: 1,
      observed: 1,
      lost: 1,
      ownKey: 1,
      refunded: 1,
      charged: "0.00794",
      shouldBe: "0.00437",
    },
    overcharged: { tenants: 1, amount: "0.00357" },
  });
  const support = await addPerson(stack, { role: "support" });
  expect((await support.api("POST", `/corrections/${draft.id}/entries`, {})).status).toBe(403);

  await Promise.all([post(draft), post(draft)]);
  expect(await post(draft)).toMatchObject({ status: "posted", progress: 1 });
  expectError(await stack.api("POST", `/corrections/${draft.id}/entries`, { chargeMore: true }), 409);
  expectError(await stack.api("DELETE", `/corrections/${draft.id}`), 409);
  const owner = await addPerson(stack, { tenants: { a: "owner" } });
  const read = async (path) => (await owner.api("GET", `/tenants/a${path}`)).body;
  expect((await read("/entries?kind=correction_credit")).items).toMatchObject([
    {
      amount: "0.00357",
      reason: expect.stringMatching(/^We charged too much for 3 calls to simulator .* A typo\.$/),
    },
  ]);
  expect((await read("/alerts")).items.filter(({ kind }) => kind === "correction")).toHaveLength(1);
  expect(await read(`/calls/${plain.id}/standing`)).toMatchObject({
    charged: "0.0028",
    corrected: "-0.0014",
    standing: "0.0014",
  });
  for (const action of ["correction.post", "correction.entry"])
    expect((await stack.ok("GET", `/audit?action=${action}`)).items).toHaveLength(1);
  expect((await preview({ rates: HALF })).totals).toMatchObject({ changed: 0, corrected: 3 });
});

test("agreed rates get no markup, and a later correction for all leaves them alone", async () => {
  const { book, preview } = newSpan();
  await book([{ markupPercent: "50" }, { tenantId: "b" }]);
  const agreed = await post(await preview({ tenant: "a", rates: HALF }));
  expect(agreed.totals).toMatchObject({ calls: 1, charged: "0.0042", shouldBe: "0.0014" });
  expect((await preview({ rates: HALF })).totals).toMatchObject({
    calls: 2,
    agreed: 1,
    difference: "-0.0014",
  });
});

test("a hit keeps its part of any corrected rates, and has no cost to correct", async () => {
  const { book, preview } = newSpan();
  const hit = {
    flags: ["cache_hit"],
    provider: "sluice:cache",
    cost: "0",
    hitPercent: "10",
    hitSavings: "0",
  };
  await book([{ ...hit, markupPercent: "-85" }]);
  expect((await preview({ rates: HALF })).totals).toMatchObject({ charged: "0.00042", shouldBe: "0.00021" });
  expect((await preview({ tenant: "a", rates: HALF })).totals).toMatchObject({ shouldBe: "0.00014" });
  const route = { provider: "simulator", model: versions.providerModel, prices: HALF };
  expect((await preview({ route })).totals).toMatchObject({ cost: "0", costShouldBe: "0" });
});

test("a route's prices change the margin once, and no charge", async () => {
  const { book, preview } = newSpan();
  await book([{}, { markupPercent: "-95", flags: ["own_key"], cost: "0" }]);
  const route = {
    provider: "simulator",
    model: versions.providerModel,
    prices: { input: "4", output: "16" },
  };
  const cost = async () => Number((await stack.ok("GET", "/reports/margin?by=model")).totals.cost);
  const before = await cost();
  expect((await post(await preview({ route }))).totals).toMatchObject({
    cost: "0.0028",
    costShouldBe: "0.0056",
    difference: "0",
  });
  expect((await cost()) - before).toBeCloseTo(0.0028, 9);
  expect((await preview({ route })).totals).toMatchObject({ cost: "0.0056", costShouldBe: "0.0056" });
});

test("a stale preview is refused, and a refund during posting leaves its tenant out", async () => {
  const { book, preview } = newSpan();
  const [call] = await book([{}, { tenantId: "b" }]);
  for (const [cause, happen] of [
    [/refunded/, () => refund(call, 1n)],
    [/booked/, () => book([{}])],
    [/another correction/, async () => post(await preview({ rates: { input: "1.9", output: "8" } }))],
  ] as const) {
    const { id } = await preview({ rates: HALF });
    await happen();
    expectError(await stack.api("POST", `/corrections/${id}/entries`, {}), 409, undefined, cause);
  }
  const { id } = await preview({ rates: HALF });
  await db().$transaction(async (tx) => {
    await postCorrection(tx, id, false);
    await refundIn(tx, call, 1n);
  });
  expect(await effectsOf(await finish(id))).toMatchObject([
    { tenant: "a", outcome: "stale", entry: null },
    { tenant: "b", outcome: "posted" },
  ]);
});

test("bad input names its field", async () => {
  const { body } = newSpan();
  for (const [field, fields] of [
    ["to", { rates: HALF, to: iso(Date.now() + DAY_MS) }],
    ["to", { rates: HALF, to: body.from }],
    ["rates", {}],
    ["route", { route: { provider: "simulator", model: "unknown", prices: HALF } }],
  ] as const)
    expectError(await stack.api("POST", "/corrections", { ...body, ...fields }), 400, field);
});

test("the worker finishes a large span, which is one entry, and as paid as its calls were", async () => {
  await stack.ok("PUT", "/tenants/large", { plan: "starter" });
  await stack.ok("POST", "/tenants/large/payments", { amount: "100" });
  const { book, preview } = newSpan();
  await book(Array.from({ length: 2600 }, () => ({ tenantId: "large" })));
  const draft = await preview({ rates: HALF });
  expect(draft).toMatchObject({ status: "previewing", totals: { calls: 2000 } });
  expect((await post(await finish(draft.id))).totals).toMatchObject({ changed: 2600, difference: "-3.64" });
  const { rows } = await stack.pg.query(
    "SELECT amount::text, paid::text FROM grants WHERE tenant_id = 'large' AND kind = 'correction'",
  );
  expect(rows).toEqual([{ amount: "3640000000", paid: "3640000000" }]);
  expect(await db().correctionPart.count({ where: { correctionId: draft.id } })).toBe(0);
});

test("an overcharge comes back as what paid for it, less the tenant's undercharges", async () => {
  const path = "/tenants/mixed";
  await stack.ok("PUT", path, { plan: "starter" });
  const expiresAt = iso(Date.now() + 90 * DAY_MS);
  await stack.ok("POST", `${path}/grants`, { amount: "1.68", expiresAt });
  await stack.ok("POST", `${path}/grants`, { amount: "0.84", paid: "0.42" });
  const { book, preview } = newSpan();
  const call = { tenantId: "mixed", admittedMs: Date.now() };
  // Of 1,200 calls, 600 draw on the first grant and 300 on the second, and 300 are written off. The first and the last
  // of all were not charged, and should be $0.07 each.
  const uncharged = { ...call, input: 70_000, output: 0, charge: "0" };
  const calls = await book([uncharged, ...Array(1200).fill(call), uncharged]);
  await stack.ok("POST", `${path}/write-offs`, { amount: "0.84", note: "Lost" });
  expect((await post(await preview({ rates: HALF }))).totals.difference).toBe("-1.54");

  const { items } = await stack.ok("GET", `${path}/grants`);
  expect(items.filter(({ kind }) => kind === "correction").reverse()).toMatchObject([
    { amount: "0.385", paid: "0.1925", remaining: "0.385", expiresAt: null },
    { amount: "0.77", paid: "0", remaining: "0.77", expiresAt },
    { amount: "0.385", paid: "0", remaining: "0" },
  ]);
  expect((await stack.ok("GET", `${path}/balance`)).balance).toBe("1.155");
  expect((await stack.ok("GET", `${path}/alerts?kind=correction`)).items[0].text).toMatch(
    /entries #\d+, #\d+, #\d+ in your ledger.* \$0\.77 is in your balance, as credit that expires on/,
  );
  const { rows } = await stack.pg.query(`
    SELECT sum(amount)::int AS change FROM adjustments, unnest(call_ids, amounts) AS changed(id, amount)
    WHERE tenant_id = 'mixed' GROUP BY id ORDER BY id`);
  expect(rows.map(({ change }) => change)).toEqual(
    calls.map(({ charge }) => (charge === "0" ? 70_000_000 : -1_400_000)),
  );
});

test("corrections and refunds in any order agree with a simple model", async () => {
  const call = fc.record({
    tenantId: fc.constantFrom("a", "b"),
    input: fc.nat(999),
    output: fc.nat(999),
    markupPercent: fc.constantFrom("0", "17", "-95"),
  });
  const step = fc.oneof(
    fc.record({ which: fc.nat(5), amount: fc.bigInt(1n, 6_000_000n) }),
    fc.record({ rates: fc.tuple(fc.nat(4000), fc.nat(16_000)), first: fc.nat(3), chargeMore: fc.boolean() }),
  );
  const balanceOf = async (tenantId) =>
    (await db().account.findUniqueOrThrow({ where: { tenantId } })).balance;
  const sum = (amounts: bigint[]) => amounts.reduce((a, b) => a + b, 0n);
  await fc.assert(
    fc.asyncProperty(
      fc.array(call, { minLength: 6, maxLength: 6 }),
      fc.array(step, { minLength: 4, maxLength: 7 }),
      async (fields, steps) => {
        const { book, preview, fromMs } = newSpan();
        const opening = (await balanceOf("a")) + (await balanceOf("b"));
        const calls = (await book(fields)).map((each) => ({
          ...each,
          net: BigInt(each.charge),
          refunded: false,
        }));
        for (const step of steps) {
          if ("which" in step) {
            const target = calls[step.which];
            await refund(target, step.amount);
            target.refunded ||= target.net > 0n;
            target.net -= step.amount < target.net ? step.amount : target.net;
            continue;
          }
          const [input, output] = step.rates.map((nanos) => String(nanos / 1000));
          const draft = await preview({ rates: { input, output }, from: iso(fromMs + step.first) });
          const rightOf = (each) =>
            each.refunded && priceOf(each, step.rates) > each.net ? each.net : priceOf(each, step.rates);
          for (const { tenant, difference } of await effectsOf(draft)) {
            const own = calls.slice(step.first).filter(({ tenantId }) => tenantId === tenant);
            const expected = sum(own.map((each) => rightOf(each) - each.net));
            expect(difference).toBe(formatDecimal(expected));
            if (expected < 0n || (expected > 0n && step.chargeMore))
              for (const each of own) each.net = rightOf(each);
          }
          await post(draft, step.chargeMore);
        }
        for (const { tenantId, id, net } of calls)
          expect((await readStanding(db(), tenantId, { ids: [id] })).standing).toBe(net);
        expect(opening - (await balanceOf("a")) - (await balanceOf("b"))).toBe(
          sum(calls.map(({ net }) => net)),
        );
      },
    ),
    { seed: 7, numRuns: 8, endOnFailure: true },
  );
  await markPending(db(), ["a", "b", "large", "mixed"].map(tenantDocument));
  await until(async () => {
    expect((await stack.ok("GET", "/books")).problems).toEqual([]);
    return true;
  });
});
