import { hash } from "node:crypto";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { newTenant } from "@/e2e/admission/in-process";
import {
  CENT,
  expectBooksOk,
  newCustomer,
  startProvider,
  times,
  withStatus,
  type Provider,
} from "@/e2e/admission/support";
import { expectError } from "@/e2e/api/support";
import { addPerson } from "@/e2e/support/people";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { bookCalls } from "@/lib/booking/book";
import { CASE_LIMITS } from "@/lib/contracts/cases";
import { tenantDocument } from "@/lib/contracts/documents";
import { MOST_CHARACTERS } from "@/lib/contracts/fields";
import { newCallId } from "@/lib/core/ids";
import { formatDecimal, ONE, parseDecimal } from "@/lib/core/money";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/core/time";
import { lockAccount, postEntries } from "@/lib/ledger/accounts";
import { markPending } from "@/lib/publishing/outbox";
import { closePostgres, db } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";
import { evidencePack } from "@/lib/support/cases/pack";

const START = Date.now() - 5 * HOUR_MS;
const minute = (count: number) => new Date(START + count * MINUTE_MS).toISOString();

let stack: Stack, provider: Provider, support, finance;
beforeAll(async () => {
  [stack, provider] = await Promise.all([startStack(), startProvider()]);
  Object.assign(process.env, stack.env);
  [support, finance] = [
    await addPerson(stack, { role: "support" }),
    await addPerson(stack, { role: "finance" }),
  ];
});
afterAll(async () => {
  provider.close();
  await Promise.all([closePostgres(), closeRedis()]);
  await stack.stop();
});

const refund = ({ id }, amount, headers = {}, by = stack) =>
  by.api("POST", `/cases/${id}/refunds`, { amount, reason: "Our fault" }, headers);

/** A tenant with a past call, a minute apart, for each charge. */
async function tenantWith(charges: bigint[], grants: object[] = []) {
  const { id, call } = await newTenant();
  const path = `/tenants/${id}`;
  for (const grant of grants) await stack.ok("POST", `${path}/grants`, grant);
  const calls = charges.map((charge, index) =>
    call(charge, { id: newCallId(START + index * MINUTE_MS), admittedMs: Date.now() }),
  );
  await bookCalls(calls);
  await markPending(db(), [tenantDocument(id)]);
  return {
    id,
    path,
    calls: calls.map((each) => each.id),
    open: (matter) => stack.ok("POST", `${path}/cases`, { ...matter, reason: "Too dear" }),
    balance: async () => (await stack.ok("GET", `${path}/balance`)).balance,
  };
}

test("a refund is linked to its case, can be spent at once, and is made once however requests race", async () => {
  const acme = await newCustomer(stack, provider, { prices: CENT, credit: "0.01" });
  const ONE_CENT = { max_tokens: 1000, used: [0, 1000] };
  const path = `/tenants/${acme.id}`;
  const call = await acme.call(ONE_CENT);
  await acme.expectBalance("0");
  const cases = await times(3, () =>
    stack.ok("POST", `${path}/cases`, { calls: [call.id, call.id.toUpperCase()], reason: "Why?" }),
  );
  expect(cases[0]).toMatchObject({ callCount: 1, amount: "0.01", status: "open" });
  expectError(
    await refund(cases[0], "0.010000001"),
    409,
    "amount",
    /at most \$0\.01, what these calls were charged/,
  );

  const key = { "idempotency-key": "once" };
  const repeats = await times(4, () => refund(cases[0], "0.004", key));
  expect(new Set(repeats.map(({ status, body }) => `${status} ${body.id} ${body.status}`)).size).toBe(1);
  expectError(await refund(cases[0], "0.005", key), 409, "idempotency-key");
  const rivals = await times(9, (index) => refund(cases[index % 3], "0.006"));
  expect([withStatus(rivals, 200).length, withStatus(rivals, 409).length]).toEqual([1, 8]);

  expect((await stack.ok("GET", `${path}/entries`)).items[1]).toMatchObject({
    ...{ kind: "refund", debit: "revenue", credit: "tenant", amount: "0.004" },
    ...{ case: cases[0].id, seq: repeats[0].body.entry },
  });
  expect(await stack.ok("GET", `${path}/calls/${call.id}/standing`)).toMatchObject({
    charged: "0.01",
    refunded: "0.01",
    standing: "0",
  });
  expect((await stack.ok("GET", `/audit?tenant=${acme.id}&action=refund.request`)).items).toHaveLength(2);
  expect((await acme.call(ONE_CENT)).status).toBe(200);
  await acme.expectBalance("0");
});

/** What a posted correction leaves: one entry, and its change to each of these calls. */
function correct(tenantId: string, callIds: string[], amounts: bigint[]) {
  const sum = amounts.reduce((a, b) => a + b);
  if (sum === 0n) return;
  return db().$transaction(async (tx) => {
    const account = await lockAccount(tx, tenantId);
    const part = { amount: -sum, paid: 0n, expiresMs: null, writtenOff: false };
    const [kind, entrySeq] =
      sum > 0n
        ? ["correction_charge", account.chargeCorrection(sum, Date.now(), "Test")]
        : ["correction_credit", account.giveBack("correction", part, Date.now(), "Test")];
    await postEntries(tx, [account]);
    const span = { firstCall: callIds[0], lastCall: callIds.at(-1) };
    await tx.adjustment.create({
      data: { tenantId, entrySeq, kind, source: "test", ...span, callIds, amounts },
    });
  });
}

test("whatever cases overlap and race, with corrections between, each call's net charge is the model's", async () => {
  const CALLS = 6;
  const index = fc.nat(CALLS - 1);
  const refunding = fc.record({
    matter: fc.oneof(fc.uniqueArray(index, { minLength: 1 }), fc.record({ first: index, last: index })),
    percent: fc.constantFrom(1n, 33n, 50n, 100n, 100n, 101n),
  });
  const round = fc.record({
    refunds: fc.array(refunding, { minLength: 1, maxLength: 3 }),
    correction: fc.bigInt(-ONE / 2n, ONE / 2n),
  });
  const charges = fc.array(fc.oneof(fc.bigInt(0n, 3n), fc.bigInt(1n, ONE)), {
    minLength: CALLS,
    maxLength: CALLS,
  });
  const outcomes = new Set();

  async function play(charged, rounds) {
    const tenant = await tenantWith(charged);
    const net = [...charged];
    const total = (members) => members.reduce((sum, each) => sum + net[each], 0n);
    for (const { refunds, correction } of rounds) {
      const asks = await Promise.all(
        refunds.map(async ({ matter, percent }) => {
          const [low, high] = [matter.first, matter.last].sort();
          const members = [...net.keys()].filter((each) =>
            Array.isArray(matter) ? matter.includes(each) : each >= low && each <= high,
          );
          const opened = await tenant.open(
            Array.isArray(matter)
              ? { calls: members.map((each) => tenant.calls[each]) }
              : { period: { from: minute(low), to: minute(high + 1) } },
          );
          return { members, opened, amount: (total(members) * percent) / 100n || 1n };
        }),
      );
      const answers = await Promise.all(
        asks.map(async (ask) => ({ ...ask, ...(await refund(ask.opened, formatDecimal(ask.amount))) })),
      );
      for (const { members, amount } of withStatus(answers, 200).sort(
        (a, b) => a.body.entry - b.body.entry,
      )) {
        const whole = total(members);
        expect(amount).toBeLessThanOrEqual(whole);
        let [upto, given] = [0n, 0n];
        for (const each of members) {
          upto += net[each];
          const share = (upto * amount) / whole - given;
          given += share;
          net[each] -= share;
        }
      }
      for (const { status, members, amount } of answers) {
        outcomes.add(status);
        if (status !== 200) expect(amount).toBeGreaterThan(total(members));
      }
      const changes = net.slice(0, 3).map((each) => (each + correction > 0n ? correction : -each));
      await correct(tenant.id, tenant.calls.slice(0, 3), changes);
      changes.forEach((change, each) => (net[each] += change));
    }
    await markPending(db(), [tenantDocument(tenant.id)]);
    const all = await tenant.open({ calls: tenant.calls });
    const lines = parse((await stack.api("GET", `${tenant.path}/cases/${all.id}/calls.csv`)).text, {
      columns: true,
      bom: true,
    });
    expect(
      lines.map(
        (line) => parseDecimal(line.charge) + parseDecimal(line.corrected) - parseDecimal(line.refunded),
      ),
    ).toEqual(net);
    expect(await tenant.balance()).toBe(formatDecimal(-total([...net.keys()])));
  }

  await fc.assert(fc.asyncProperty(charges, fc.array(round, { minLength: 2, maxLength: 3 }), play), {
    seed: 7,
    numRuns: 8,
    endOnFailure: true,
  });
  expect(outcomes).toEqual(new Set([200, 409]));
});

test("a period of more calls than one row records is refunded exactly, and exported whole", async () => {
  const { id, call } = await newTenant();
  await bookCalls(
    Array.from({ length: 1100 }, (_, index) => call(7n, { id: newCallId(START + (index >> 2)) })),
  );
  const path = `/tenants/${id}/cases`;
  const opened = await stack.ok("POST", path, {
    period: { from: minute(0), to: minute(1) },
    reason: "A loop",
  });
  expect((await refund(opened, "0.000005001")).status).toBe(200);
  const lines = parse((await stack.api("GET", `${path}/${opened.id}/calls.csv`)).text, {
    columns: true,
    bom: true,
  });
  expect(new Set(lines.map((line) => line.id)).size).toBe(1100);
  expect(lines.reduce((sum, line) => sum + parseDecimal(line.refunded), 0n)).toBe(5001n);
  expect((await stack.ok("GET", `/cases/${opened.id}/standing`)).standing).toBe("0.000002699");
});

test("a charge comes back as what paid for it: as paid, as lasting, and not at all if it was written off", async () => {
  const inDays = (days) => new Date(Date.now() + days * DAY_MS).toISOString();
  const [soon, later, leastLife] = [inDays(1), inDays(90), inDays(30)];
  const tenant = await tenantWith(
    [ONE, 3n * ONE, 4n * ONE],
    [
      { amount: "2", expiresAt: soon },
      { amount: "1", paid: "0.5", expiresAt: later },
      { amount: "1", paid: "0.8" },
    ],
  );
  async function partsOf(index, amount) {
    const opened = await tenant.open({ calls: [tenant.calls[index]] });
    const { entry } = (await refund(opened, amount)).body;
    const since = async (list) =>
      (await stack.ok("GET", `${tenant.path}/${list}`)).items
        .filter((each) => (each.seq ?? each.entry) >= entry)
        .reverse();
    for (const each of await since("entries"))
      expect(each.case).toBe(each.kind === "refund" ? opened.id : null);
    const expiry = (at) => (at >= leastLife && at <= inDays(30) ? "in 30 days" : at);
    return (await since("grants")).map((each) => [
      each.amount,
      each.paid,
      each.remaining,
      expiry(each.expiresAt),
    ]);
  }
  // The third call ran up a debt of 4, of which a quarter is written off and the rest paid for.
  await stack.ok("POST", `${tenant.path}/write-offs`, { amount: "1", note: "Lost" });
  await stack.ok("POST", `${tenant.path}/grants`, { amount: "10", paid: "10" });
  expect(await partsOf(0, "1")).toEqual([["1", "0", "1", "in 30 days"]]);
  expect(await partsOf(1, "1.5")).toEqual([
    ["0.5", "0.4", "0.5", null],
    ["0.5", "0", "0.5", "in 30 days"],
    ["0.5", "0.25", "0.5", later],
  ]);
  expect(await partsOf(2, "4")).toEqual([
    ["3", "3", "3", null],
    ["1", "0", "0", null],
  ]);
  expect(await tenant.balance()).toBe("12.5");
  const { items } = await stack.ok("GET", `${tenant.path}/alerts?kind=case`);
  expect(items[0].text).toMatch(
    /\$3\.00 is in your balance, as credit that never expires\. \$1\.00 had been written off/,
  );
});

test("a call that is refunded bit by bit gives each grant just what it had paid", async () => {
  const inDays = (days) => new Date(Date.now() + days * DAY_MS).toISOString();
  const grants = [
    { amount: "0.000000002", paid: "0", expiresAt: inDays(60) },
    { amount: "0.000000003", paid: "0.000000001", expiresAt: inDays(90) },
    { amount: "0.000000007", paid: "0.000000005", expiresAt: null },
  ];
  const tenant = await tenantWith([12n], grants);
  const opened = await tenant.open({ calls: tenant.calls });
  for (const nanos of [1n, 1n, 2n, 1n, 2n, 1n, 2n, 2n]) await refund(opened, formatDecimal(nanos));
  const sums = await db().grant.groupBy({
    by: "expiresAt",
    where: { tenantId: tenant.id, kind: "refund" },
    _sum: { amount: true, paid: true },
    orderBy: { expiresAt: "asc" },
  });
  expect(
    sums.map(({ expiresAt, _sum }) => ({
      amount: formatDecimal(_sum.amount),
      paid: formatDecimal(_sum.paid),
      expiresAt: expiresAt?.toISOString() ?? null,
    })),
  ).toEqual(grants);
});

test("debt is cleared oldest first, so a later write-off takes nothing from the refund of what was paid", async () => {
  const { id, call } = await newTenant();
  const path = `/tenants/${id}`;
  const calls = [0, 1, 2].map((hours) => call(10n * ONE, { id: newCallId(START + hours * HOUR_MS) }));
  await bookCalls(calls);
  await stack.ok("POST", `${path}/payments`, { amount: "10" });
  await stack.ok("POST", `${path}/write-offs`, { amount: "10", note: "Lost" });
  const balances = [];
  for (const index of [1, 2, 0]) {
    await refund(await stack.ok("POST", `${path}/cases`, { calls: [calls[index].id], reason: "Why?" }), "10");
    balances.push((await stack.ok("GET", `${path}/balance`)).balance);
  }
  expect(balances).toEqual(["-10", "0", "10"]);
  expect((await stack.ok("GET", `${path}/grants`)).items[0]).toMatchObject({ paid: "10", expiresAt: null });
});

test("a debt that another call's refund paid does not count as a later write-off", async () => {
  const { id, call } = await newTenant();
  const path = `/tenants/${id}`;
  const [paid, owed, lost] = [0, 1, 2].map((hours) =>
    call(10n * ONE, { id: newCallId(START + hours * HOUR_MS) }),
  );
  const refundOf = async (each) =>
    refund(await stack.ok("POST", `${path}/cases`, { calls: [each.id], reason: "Why?" }), "10");
  await stack.ok("POST", `${path}/payments`, { amount: "10" });
  await bookCalls([paid, owed]);
  await refundOf(paid);
  await bookCalls([lost]);
  await stack.ok("POST", `${path}/write-offs`, { amount: "10", note: "Lost" });
  const balances = [];
  for (const each of [owed, lost]) {
    await refundOf(each);
    balances.push((await stack.ok("GET", `${path}/balance`)).balance);
  }
  expect(balances).toEqual(["10", "10"]);
});

test("above the set amount a refund waits for another person, however it is split", async () => {
  const tenant = await tenantWith([100n * ONE, 100n * ONE]);
  const [first, second] = [
    await tenant.open({ calls: [tenant.calls[0]] }),
    await tenant.open({ calls: tenant.calls }),
  ];
  const admin = await addPerson(stack, { role: "admin" });
  const bearerOf = ({ secret }) => ({
    api: (method, path, body) => stack.api(method, path, body, { authorization: `Bearer ${secret}` }),
  });
  const adminsToken = bearerOf(
    (await admin.api("POST", "/api-tokens", { name: "Mine", scopes: ["refunds:write"] })).body,
  );
  const decide = (by, { body }, how = "approval", reason = undefined) =>
    by.api("POST", `/cases/${body.case}/refunds/${body.id}/${how}`, reason && { reason });

  expect((await refund(first, "50", {}, support)).body.status).toBe("posted");
  const bySession = await refund(first, "50", {}, admin);
  const byToken = await refund(second, "140", {}, adminsToken);
  expect([bySession.body.status, byToken.body.status, await tenant.balance()]).toEqual([
    "pending",
    "pending",
    "-150",
  ]);
  expect((await stack.ok("GET", "/cases?status=approval&order=oldest")).items.map(({ id }) => id)).toEqual([
    first.id,
    second.id,
  ]);
  expect((await stack.ok("GET", `${tenant.path}/cases/${first.id}`)).refunds).toHaveLength(1);
  expectError(await refund(first, "1"), 409, undefined, /waits for a second person/);
  expectError(await stack.api("PUT", `/cases/${first.id}`, { status: "resolved" }), 409);
  for (const pending of [bySession, byToken])
    for (const same of [admin, adminsToken, stack]) expectError(await decide(same, pending), 403);

  const approvals = await times(4, (index) => decide(index % 2 ? finance : support, bySession));
  expect(approvals.map(({ body }) => body.status)).toEqual(Array(4).fill("posted"));
  expect(await tenant.balance()).toBe("-100");
  expectError(await decide(finance, byToken), 409, "amount", /at most \$100\.00, what still stands/);
  expect((await decide(finance, byToken, "refusal", "Too much")).body.status).toBe("declined");
  expectError(await decide(finance, byToken), 409, undefined, /declined already/);

  // A new case does not start the count again.
  const small = await refund(second, "0.01", {}, support);
  expect(small.body.status).toBe("pending");
  await decide(support, small, "refusal", "Withdrawn");
  const automated = await refund(second, "0.01");
  const made = await stack.ok("POST", "/api-tokens", { name: "Script", scopes: ["refunds:write"] });
  for (const same of [stack, bearerOf(made)])
    expectError(await decide(same, automated), 403, undefined, /A person must/);
  await decide(stack, automated, "refusal", "Withdrawn");
  await stack.ok("PUT", "/refund-rules", { approvalAbove: "60" });
  expect((await refund(second, "10", {}, support)).body.status).toBe("posted");
  expect((await refund(first, "0.01", {}, support)).status).toBe(409);
  expect(await stack.ok("PUT", "/refund-rules", { approvalAbove: null })).toEqual({ approvalAbove: "50" });
});

/** All the text that a case's pack is drawn with. */
async function textOfPack(tenant: string, id: string) {
  const { default: PdfDocument } = await import("pdfkit");
  const drawn = vi.spyOn(PdfDocument.prototype, "text");
  await evidencePack(tenant, id);
  const text = drawn.mock.calls.map(([words]) => words).join("\n");
  drawn.mockRestore();
  return text;
}

test("both sides write and are told, and nothing internal reaches the tenant", async () => {
  const acme = await newCustomer(stack, provider, {
    prices: { input: "0", output: "137" },
    plan: { markupPercent: "100" },
  });
  await stack.ok("PUT", `/providers/hidden-vendor`, {
    protocol: "openai",
    baseUrl: provider.url,
    apiKey: "k",
  });
  await stack.ok("PUT", `/models/${acme.id}`, {
    routes: [{ provider: "hidden-vendor", model: "m", prices: { input: "0", output: "137" } }],
  });
  const call = await acme.call({ max_tokens: 1000, used: [0, 1000], user: "=1+1" });
  await acme.expectBalance("99.726");
  const owner = await addPerson(stack, { tenants: { [acme.id]: "owner" } });
  const period = { from: minute(0), to: new Date(Date.now() + HOUR_MS).toISOString() };
  const { body: opened } = await owner.api("POST", `/tenants/${acme.id}/cases`, {
    period,
    reason: "Line one\r\nLine two",
  });
  expect(Date.parse(opened.period.to)).toBeLessThanOrEqual(Date.now());
  const path = `/tenants/${acme.id}/cases/${opened.id}`;
  const statusNow = async () => (await stack.ok("GET", `/cases/${opened.id}`)).status;

  await support.api("POST", `/cases/${opened.id}/notes`, { text: "Secret note" });
  expect(await statusNow()).toBe("open");
  await support.api("POST", `${path}/messages`, { text: "We looked" });
  expect((await stack.ok("GET", `/cases?owner=${support.email}&status=answered`)).items).toMatchObject([
    { id: opened.id },
  ]);
  await refund(opened, "0.25", {}, support);
  await support.api("PUT", `/cases/${opened.id}`, { status: "resolved" });
  await owner.api("POST", `${path}/messages`, { text: "One more thing" });
  expect(await statusNow()).toBe("open");

  const alerts = await stack.pg.query(
    "SELECT for_tenant, title, text FROM alerts WHERE kind = 'case' AND tenant_id = $1 ORDER BY id",
    [acme.id],
  );
  expect(alerts.rows.map((row) => [row.for_tenant, row.title])).toEqual([
    [false, "New case"],
    [true, "Support answered your case"],
    [true, "Refund of $0.25"],
    [true, "Your case is resolved"],
    [false, "New message in a case"],
  ]);

  const [detail, evidence, csv, list] = await Promise.all(
    [path, `${path}/evidence`, `${path}/calls.csv`, `/tenants/${acme.id}/cases`].map((each) =>
      owner.api("GET", each),
    ),
  );
  const pack = await textOfPack(acme.id, opened.id);
  expect(detail.body.messages.map(({ text }) => text)).toEqual([
    "Line one\nLine two",
    "We looked",
    "One more thing",
  ]);
  expect(hash("sha256", evidence.text)).toBe(detail.body.digest);
  expect(evidence.body).toMatchObject({
    charge: "0.274",
    explanation: expect.stringContaining("$0.274 for 1 call"),
    dearestCalls: [
      { id: call.id, agrees: true, lines: [{ class: "output", quantity: 1000, unitPrice: "274" }] },
    ],
  });
  expect(csv.text).toContain(",'=1+1,0,1000,");
  for (const part of [call.id, "We looked", "$0.274", "$0.25", detail.body.digest])
    expect(pack).toContain(part);
  const INTERNAL = new RegExp(
    `Secret note|Our fault|hidden-vendor|0\\.137\\b(?!Z)|cost"|markup|${support.email}`,
  );
  for (const text of [detail.text, evidence.text, csv.text, list.text, pack, JSON.stringify(alerts.rows)])
    expect(text).not.toMatch(INTERNAL);
  expect((await stack.api("GET", `/cases/${opened.id}`)).text).toMatch(/Secret note.*Our fault/);
  expect((await owner.api("GET", `${path}/pack.pdf`)).text).toMatch(/^%PDF-/);

  await expect(stack.pg.query("UPDATE case_evidence SET json = '{}'")).rejects.toThrow(/append-only/);
  await expect(stack.pg.query("UPDATE cases SET call_ids = '{}'")).rejects.toThrow(/frozen/);
  await stack.ok("PUT", "/portal", { closedSections: ["calls"] });
  for (const part of ["evidence", "calls.csv", "pack.pdf"])
    expectError(await owner.api("GET", `${path}/${part}`), 403);
  await stack.ok("PUT", "/portal", { closedSections: ["cases"] });
  expectError(await owner.api("GET", path), 403);
  await stack.ok("PUT", "/portal", { closedSections: null });
});

test("a top-up's case shows what its credit was used for, and is not refunded as credit", async () => {
  const acme = await newCustomer(stack, provider, { prices: CENT, credit: "0.01" });
  const path = `/tenants/${acme.id}`;
  const { id: topUp } = await stack.ok("POST", `${path}/top-ups/requests`, { amount: "5" });
  await stack.ok("POST", `/top-ups/${topUp}/approval`, {});
  const calls = [];
  for (let count = 0; count < 3; count++)
    calls.push((await acme.call({ max_tokens: 1000, used: [0, 1000] })).id);
  await acme.expectBalance("4.98");
  const opened = await stack.ok("POST", `${path}/cases`, { topUp, reason: "Not ours" });
  expect(await stack.ok("GET", `${path}/cases/${opened.id}/evidence`)).toMatchObject({
    calls: 2,
    topUp: { credit: "5", used: "0.02", remaining: "4.98" },
  });
  const { text } = await stack.api("GET", `${path}/cases/${opened.id}/calls.csv`);
  expect(calls.map((id) => text.includes(id))).toEqual([false, true, true]);
  expect(await textOfPack(acme.id, opened.id)).toContain("calls had used $0.02 of it");
  expectError(await refund(opened, "0.01"), 409, undefined, /at Stripe/);
  expectError(await stack.api("POST", "/tenants/starter/cases", { topUp, reason: "Theirs" }), 404);
});

test("bad input is named, another tenant's things are not found, and limits hold under a race", async () => {
  const [mine, theirs] = [await tenantWith([ONE]), await tenantWith([ONE])];
  const { secret } = await stack.ok("POST", `${mine.path}/api-tokens`, {
    name: "Desk",
    scopes: ["cases:read", "cases:write", "calls:read"],
  });
  const send = (method, path, body) =>
    request(`${stack.url}/api/v1${mine.path}/cases${path}`, method, body, {
      authorization: `Bearer ${secret}`,
    });
  const open = (fields) => send("POST", "", { reason: "Why?", ...fields });
  const { calls } = mine;
  expectError(await open({ calls: [...calls, ...theirs.calls] }), 404, "calls", /No call .* is booked/);
  expectError(await open({}), 400, "calls", /exactly one/);
  expectError(await open({ calls, period: { from: minute(0), to: minute(1) } }), 400, "calls");
  expectError(
    await open({ calls: Array.from({ length: CASE_LIMITS.calls + 1 }, () => newCallId(START)) }),
    400,
    "calls",
  );
  expectError(await open({ calls, reason: "x".repeat(MOST_CHARACTERS + 1) }), 400, "reason");
  expectError(await open({ calls, reason: "a\0b" }), 400, "reason");
  expectError(await open({ period: { from: minute(1), to: minute(0) } }), 400, "period", /end after/);
  expectError(await open({ period: { from: minute(-200_000), to: minute(0) } }), 400, "period", /93 days/);
  expectError(await open({ period: { from: minute(5), to: minute(6) } }), 400, "period", /No call/);

  const other = await theirs.open({ calls: theirs.calls });
  for (const part of ["", "/evidence", "/calls.csv"])
    expectError(await send("GET", `/${other.id}${part}`), 404);
  expectError(await stack.api("GET", `${mine.path}/cases/${other.id}/pack.pdf`), 404);
  expectError(await send("POST", `/${other.id}/messages`, { text: "Hello" }), 404);
  expectError(await stack.api("GET", `${mine.path}/calls/${theirs.calls[0]}/standing`), 404);
  expectError(await stack.api("PUT", `/cases/${other.id}`, { owner: "who@example.com" }), 400, "owner");

  const opened = await times(CASE_LIMITS.unresolved + 3, () => open({ calls }));
  expect([withStatus(opened, 200).length, withStatus(opened, 409).length]).toEqual([
    CASE_LIMITS.unresolved,
    3,
  ]);
  await expectBooksOk(stack);
});
