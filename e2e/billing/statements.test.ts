import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { newTenant } from "@/e2e/admission/in-process";
import { addPerson } from "@/e2e/support/people";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { expireGrants } from "@/lib/billing/expiries";
import { sumMargins } from "@/lib/billing/reports/margin-sums";
import { closeMonths } from "@/lib/billing/statements/close";
import { advanceSummary } from "@/lib/billing/statements/summary";
import { bookCalls } from "@/lib/booking/book";
import { newCallId } from "@/lib/core/ids";
import { formatDecimal, ONE, parseDecimal } from "@/lib/core/money";
import { DAY_MS, HOUR_MS } from "@/lib/core/time";
import { lockAccount, postEntries, readAccounts } from "@/lib/ledger/accounts";
import { refundCharges } from "@/lib/ledger/refunds";
import { closePostgres, db } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";
import { foldRollups } from "@/lib/usage/fold";

// The tests share one installation and go forward in time. No worker runs until the last.
const CENT = ONE / 100n;
const at = (time: string) => Date.parse(`${time}Z`);
const sum = (amounts: bigint[]) => amounts.reduce((total, amount) => total + amount, 0n);

let stack: Stack;
beforeAll(async () => {
  stack = await startStack({ roles: ["dashboard"] });
  Object.assign(process.env, stack.env);
});
afterAll(async () => {
  await Promise.all([closePostgres(), closeRedis()]);
  await stack.stop();
});

const get = (path: string) => stack.ok("GET", path);
const csv = async (path: string) => parse((await stack.api("GET", path)).text, { bom: true, columns: true });
const post = (tenant, move) =>
  db().$transaction(async (tx) => {
    const account = await lockAccount(tx, tenant.id);
    const result = move(account);
    await postEntries(tx, [account]);
    return result;
  });
const grant = (tenant, kind, amount, paid, startsMs, expiresMs = null) =>
  post(tenant, (account) => account.open({ kind, amount, paid, startsMs, expiresMs }));
const call = (tenant, charge, timeMs, fields = {}) =>
  tenant.call(charge, { id: newCallId(timeMs), input: 7, cacheRead: 3, output: 2, ...fields });
async function pdfOf(path: string) {
  const headers = { authorization: `Bearer ${stack.adminToken}` };
  return Buffer.from(await (await fetch(`${stack.url}/api/v1${path}/pdf`, { headers })).arrayBuffer());
}

let acme;

test("a month closes once after its grace period, and nothing changes it afterwards", async () => {
  acme = await newTenant();
  const [idle, path] = [await newTenant(), `/tenants/${acme.id}/statements`];
  await stack.ok("PUT", "/accounting", { creditUnit: { name: "credit", plural: "credits", value: "0.001" } });
  await stack.ok("PUT", `/tenants/${acme.id}/billing-details`, { legalName: "=Ωμέγα ООО", country: "GR" });
  const pack = await grant(acme, "bought", 100n * ONE, 80n * ONE, at("2023-01-05T10:00"));
  await bookCalls([
    call(acme, 10_004_000_000n, at("2023-01-31T23:59:59.999"), { model: "large", cost: String(6n * ONE) }),
    call(acme, 3_000_000n, at("2023-01-31T23:59"), { model: "small" }),
    call(acme, 0n, at("2023-01-20T00:00"), { model: "small", status: "failed", cost: String(ONE) }),
    call(acme, ONE, at("2023-02-01T00:00"), { model: "large" }),
  ]);

  await closeMonths(at("2023-02-03T23:59"));
  expect((await get(`${path}/2023-01`)).closedAt).toBeNull();
  await Promise.all([1, 2, 3].map(() => closeMonths(at("2023-02-04T00:00"))));
  const [january, pdf] = [await get(`${path}/2023-01`), await pdfOf(`${path}/2023-01`)];
  expect(january).toMatchObject({
    closedAt: "2023-02-04T00:00:00.000Z",
    tenant: { name: "=Ωμέγα ООО", address: ["Greece"] },
    opening: { amount: "0" },
    lines: [
      { kind: "grant", grantKind: "bought", amount: "100" },
      { model: "large", calls: 1, inputTokens: 10, outputTokens: 2, amount: "-10.01", exact: "-10.004" },
      { model: "small", calls: 1, amount: "0", exact: "-0.003" },
    ],
    closing: { amount: "89.99", exact: "89.993" },
  });
  expect(pdf.toString("latin1")).toMatch(/^%PDF-.*DejaVuSansCondensed/s);
  expect((await csv(`${path}/2023-01/csv`))[2]).toMatchObject({
    name: "'=Ωμέγα ООО",
    amount: "-10.01",
    amountInUnit: "-10010",
  });
  expect(await get(`/tenants/${idle.id}/statements`)).toEqual({ items: [] });
  expect((await stack.api("GET", `/tenants/${idle.id}/statements/2023-01`)).status).toBe(404);
  expect(await db().alert.findMany({ where: { kind: "statement" } })).toMatchObject([
    { tenantId: acme.id, forTenant: true, text: expect.stringContaining("89,990 credits") },
  ]);

  await stack.ok("PUT", "/accounting", { creditUnit: null });
  await stack.ok("PUT", `/tenants/${acme.id}/billing-details`, { legalName: "Renamed" });
  await stack.ok("PUT", "/portal", { name: "Renamed too" });
  await bookCalls([call(acme, 2n * ONE, at("2023-01-15T00:00"), { model: "large" })]);
  await post(acme, (account) => account.reverse(pack, 50n * ONE, at("2023-02-10T00:00"), "Refund"));
  await closeMonths(at("2023-03-04T00:00"));
  expect(await get(`${path}/2023-01`)).toEqual(january);
  expect((await pdfOf(`${path}/2023-01`)).equals(pdf)).toBe(true);
  await expect(stack.pg.query("UPDATE statements SET document = '{}'")).rejects.toThrow("append-only");
  const viewer = await addPerson(stack, { tenants: { [acme.id]: "viewer" } });
  expect((await viewer.api("GET", `${path}/2023-02`)).body).toMatchObject({
    opening: january.closing,
    lines: [
      { model: "large", period: "2023-02", amount: "-1" },
      { model: "large", period: "2023-01", amount: "-2", calls: 1 },
      { kind: "reversal", amount: "-50" },
    ],
  });
});

test("a pack sold at a discount counts in proportion, with free credit and debt apart", async () => {
  const postpaid = await newTenant();
  await bookCalls([call(postpaid, 30n * ONE, at("2023-03-05T00:00"))]);
  await post(postpaid, (account) => account.writeOff(4n * ONE, at("2023-03-06T00:00"), "Lost"));
  await grant(postpaid, "payment", 16n * ONE, 16n * ONE, at("2023-03-07T00:00"));
  await grant(postpaid, "bought", 40n * ONE, 20n * ONE, at("2023-03-08T00:00"), at("2023-04-01T00:00"));
  await closeMonths(at("2023-04-04T00:00"));
  const monthOf = async (name) => (await get("/reports/credit")).items.find(({ month }) => month === name);
  expect((await monthOf("2023-03")).closed, "waits for its expiry").toBe(false);
  await expireGrants(at("2023-04-04T00:00"), new Map());
  await closeMonths(at("2023-04-04T00:00"));

  expect(await monthOf("2023-01")).toMatchObject({
    paid: { opening: "0", sold: "80", used: "8.0056", closing: "71.9944" },
    free: { granted: "20", used: "2.0014", closing: "17.9986" },
  });
  expect((await monthOf("2023-02")).paid).toMatchObject({ used: "2.4", refunded: "40", closing: "29.5944" });
  expect(await monthOf("2023-03")).toMatchObject({
    closed: true,
    paid: { opening: "29.5944", sold: "20", used: "5", expired: "15", closing: "29.5944" },
    debt: { incurred: "30", writtenOff: "4", payments: "16", covered: "10", closing: "0" },
  });
  expect((await csv("/reports/credit/csv")).at(-1)).toMatchObject({ month: "2023-01", "paid.sold": "80" });
});

test("margin and the usage export count each call when it began, charged or not", async () => {
  await stack.ok("PUT", "/plans/later", {});
  await stack.ok("PUT", `/tenants/${acme.id}`, { plan: "later", name: "@acme" });
  const totals = {
    calls: 4,
    charge: "12.007",
    adjusted: "0",
    revenue: "12.007",
    cost: "9.003",
    margin: "3.004",
  };
  const margin = (query) => get(`/reports/margin?month=2023-01&${query}`);
  expect((await margin("by=tenant")).items).toEqual([{ id: acme.id, name: "@acme", ...totals }]);
  await foldRollups();
  expect((await margin("by=tenant")).totals).toEqual(totals);
  await sumMargins();
  expect((await margin("by=plan")).items).toEqual([{ id: "plan", name: null, ...totals }]);
  expect(await margin("by=model&order=margin&limit=1")).toMatchObject({
    items: [{ id: "small", margin: "-1" }],
    count: 2,
    totals,
  });
  expect(await csv("/reports/margin/csv?month=2023-01&by=model")).toMatchObject([
    { model: "large", margin: "4.004" },
    { model: "small", margin: "-1" },
  ]);

  expect(await csv("/reports/usage/csv?month=2023-01")).toMatchObject([
    { name: "'@acme", model: "large", calls: "2", inputTokens: "14", cacheReadTokens: "6", charge: "12.004" },
    { model: "small", calls: "2", charge: "0.003", cost: "1.003" },
  ]);
  expect((await get("/reports/usage/json?from=2023-01-31&to=2023-02-01")).items).toMatchObject([
    { tenant: acme.id, model: "large", calls: 2, charge: "11.004", to: "2023-02-02T00:00:00.000Z" },
    { model: "small", calls: 1 },
  ]);
  expect(await get("/reports/usage/json?month=2020-01")).toEqual({ items: [] });
  for (const query of [
    "month=2023-13",
    "from=2023-01-02",
    "from=2023-01-02&to=2023-01-01",
    "month=2023-01&to=2023-01-01",
  ])
    expect((await stack.api("GET", `/reports/usage/csv?${query}`)).status).toBe(400);
});

test("a refund lowers the margin, and the export, of the month in which it is posted", async () => {
  const tenant = await newTenant();
  const calls = ["a", "b"].map((model) => call(tenant, ONE, at("2023-03-30T00:00"), { model }));
  await bookCalls(calls);
  const refund = { source: "case", note: "", calls: { ids: [calls[1].id] }, amount: ONE / 4n };
  await db().$transaction(async (tx) =>
    refundCharges(tx, await lockAccount(tx, tenant.id), refund, at("2023-04-05T00:00")),
  );
  for (const time of ["2023-04-06T00:00", "2023-04-07T00:00"]) await closeMonths(at(time));

  for (const [by, id] of Object.entries({ tenant: tenant.id, plan: "plan", model: "b" }))
    expect((await get(`/reports/margin?month=2023-04&by=${by}`)).items).toMatchObject([
      { id, revenue: "-0.25", margin: "-0.25" },
    ]);
  expect(await csv("/reports/usage/csv?month=2023-04")).toMatchObject([
    { model: "b", calls: "0", adjusted: "-0.25" },
  ]);
});

const dollars = (most: number) => fc.bigInt(1n, BigInt(most) * ONE);
const of = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ do: fc.constant(kind), ...fields }),
});
const someCall = fc.record({
  charge: fc.oneof(dollars(3), fc.bigInt(1n, CENT)),
  model: fc.constantFrom("a", "b", "c"),
  agoMs: fc.oneof(fc.nat(1000), fc.nat(HOUR_MS), fc.nat(50 * DAY_MS)),
});
const step = fc.record({
  afterMs: fc.nat(4 * DAY_MS),
  who: fc.nat(1),
  action: fc.oneof(
    of(8, "calls", { calls: fc.array(someCall, { minLength: 1, maxLength: 8 }) }),
    of(3, "grant", {
      kind: fc.constantFrom("bought", "goodwill", "monthly", "payment"),
      amount: dollars(20),
      percentPaid: fc.bigInt(1n, 100n),
      days: fc.option(fc.integer({ min: 1, max: 20 }), { freq: 2 }),
    }),
    of(2, "takeBack", { amount: dollars(5) }),
    of(1, "refund", { amount: dollars(2) }),
    of(1, "correct", { amount: dollars(2) }),
    of(1, "zone", { timeZone: fc.constantFrom("Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu") }),
    of(2, "sum"),
    of(3, "workers"),
  ),
});

/** Takes the steps, and notes for each entry the last month that was closed before it was posted. */
class Year {
  now = at("2023-04-10T00:00");
  closed = "2023-03";
  entries = [];
  booked = [];

  async calls(tenant, { calls }) {
    const settled = calls.map(({ charge, model, agoMs }) =>
      call(tenant, charge, this.now - agoMs, { model }),
    );
    await bookCalls(settled);
    settled.forEach((each, index) =>
      this.booked.push({ ...each, timeMs: this.now - calls[index].agoMs, closed: this.closed }),
    );
  }

  grant(tenant, { kind, amount, percentPaid, days }) {
    const paid = { bought: (amount * percentPaid) / 100n, payment: amount }[kind] ?? 0n;
    return grant(tenant, kind, amount, paid, this.now, days && this.now + days * DAY_MS);
  }

  takeBack(tenant, { amount }) {
    return post(tenant, (account) =>
      amount % 2n === 0n && account.debt >= amount
        ? account.writeOff(amount, this.now, "")
        : account.reverse("", amount, this.now, ""),
    );
  }

  refund = (tenant, { amount }) =>
    post(tenant, (account) =>
      account.giveBack(
        "refund",
        { amount, paid: amount / 3n, expiresMs: null, writtenOff: false },
        this.now,
        "",
      ),
    );
  correct = (tenant, { amount }) => post(tenant, (account) => account.chargeCorrection(amount, this.now, ""));
  zone = (_, { timeZone }) => stack.ok("PUT", "/accounting", { timeZone });
  sum = () => advanceSummary();

  async workers() {
    await expireGrants(this.now, new Map());
    await this.note();
    await Promise.all([closeMonths(this.now), closeMonths(this.now)]);
    const where = { endsAt: { lte: new Date(this.now - 3 * DAY_MS) } };
    this.closed = (await db().month.findFirst({ where, orderBy: { id: "desc" } })).id;
  }

  async note() {
    const known = new Set(this.entries.map(({ tenantId, seq }) => tenantId + " " + seq));
    for (const entry of await db().entry.findMany())
      if (!known.has(entry.tenantId + " " + entry.seq)) this.entries.push({ ...entry, closed: this.closed });
  }
}

test("over a year of late calls and changes of zone, each entry is in exactly one statement", async () => {
  // The starter's grant has made every month up to today, and these are to begin under changing zones.
  await stack.pg.query("DELETE FROM months WHERE id > '2023-04'");
  const [year, tenants] = [new Year(), [await newTenant(), await newTenant()]];
  const steps = fc.sample(fc.noBias(step), { seed: 20270102, numRuns: 150 });
  steps[75].afterMs = 70 * DAY_MS;
  for (const { afterMs, who, action } of steps) {
    year.now += afterMs;
    await year[action.do](tenants[who], action);
  }
  year.now += 70 * DAY_MS;
  await year.workers();

  const months = await db().month.findMany({ orderBy: { id: "asc" } });
  expect(months.slice(1).map(({ startsAt }) => startsAt)).toEqual(
    months.slice(0, -1).map(({ endsAt }) => endsAt),
  );
  expect(new Set(months.map(({ timeZone }) => timeZone)).size).toBeGreaterThan(2);
  function placeOf(timeMs, closed) {
    const period = months.find(({ endsAt }) => timeMs < endsAt.getTime()).id;
    return `${months.find(({ id }) => id >= period && id > closed).id} ${period}`;
  }
  const seen = new Set();
  for (const { id } of tenants) {
    const expected = {};
    const add = (name, amount, calls = 0) =>
      (expected[name] = [(expected[name]?.[0] ?? 0n) + amount, (expected[name]?.[1] ?? 0) + calls]);
    for (const { tenantId, timeMs, closed, model, charge } of year.booked)
      if (tenantId === id) add(`${placeOf(timeMs, closed)} charge ${model}`, -BigInt(charge), 1);
    const grants = await db().grant.findMany({ where: { tenantId: id } });
    for (const { tenantId, seq, kind, credit, amount, effectiveAt, closed } of year.entries) {
      if (tenantId !== id || kind === "charge") continue;
      const detail = kind === "grant" ? grants.find(({ entrySeq }) => entrySeq === seq).kind : null;
      add(
        `${placeOf(effectiveAt.getTime(), closed)} ${kind} ${detail}`,
        credit === "tenant" ? amount : -amount,
      );
    }

    const printed = [];
    let last = { amount: "0", exact: "0" };
    for (const { month } of (await get(`/tenants/${id}/statements`)).items
      .filter(({ closedAt }) => closedAt)
      .reverse()) {
      const { opening, lines, closing } = await get(`/tenants/${id}/statements/${month}`);
      expect(opening).toEqual(last);
      expect(sum([opening, ...lines].map(({ amount }) => parseDecimal(amount)))).toBe(
        parseDecimal(closing.amount),
      );
      for (const { amount, exact } of [...lines, (last = closing)])
        expect([parseDecimal(amount) % CENT, (parseDecimal(amount) - parseDecimal(exact)) / CENT]).toEqual([
          0n,
          0n,
        ]);
      for (const { period, kind, model, grantKind, exact, calls } of lines) {
        printed.push([`${month} ${period} ${kind} ${model ?? grantKind}`, [parseDecimal(exact), calls ?? 0]]);
        seen.add(kind).add(period < month ? "late" : "on time");
      }
    }
    expect(printed.sort()).toEqual(Object.entries(expected).sort());
    expect(last.exact).toBe((await get(`/tenants/${id}/balance`)).balance);
  }
  expect([...seen]).toEqual(
    expect.arrayContaining([
      "late",
      "refund",
      "grant",
      "payment",
      "write_off",
      "charge",
      "reversal",
      "expiry",
    ]),
  );

  const accounts = await readAccounts(
    db(),
    [...new Set(year.entries.map(({ tenantId }) => tenantId))].filter((id) => id !== "starter"),
  );
  const grants = await db().grant.findMany();
  const remainders = accounts.flatMap((account) => account.remainders);
  const owed = sum(
    remainders.map(({ grantId, left }) => {
      const { paid, amount } = grants.find(({ id }) => id === grantId);
      return (left * paid) / amount;
    }),
  );
  const { paid, free, debt } = (await get("/reports/credit")).items.find(({ closed }) => closed);
  expect([paid.closing, free.closing, debt.closing]).toEqual(
    [owed, sum(remainders.map(({ left }) => left)) - owed, sum(accounts.map((each) => each.debt))].map(
      (each) => formatDecimal(each),
    ),
  );
});

test("a month's margin is exact whether its kept sums are current or behind a late call", async () => {
  const months = await db().month.findMany({ where: { closedAt: { not: null } } });
  const month = months.findLast(({ startsAt, endsAt }) => +startsAt % DAY_MS > 0 && +endsAt % DAY_MS > 0);
  const [startMs, endMs] = [+month.startsAt, +month.endsAt];
  const tenant = await newTenant();
  const bookAt = (...times) =>
    bookCalls(times.map((timeMs) => call(tenant, ONE, timeMs, { cost: String(CENT) })));
  const rowOf = async () =>
    (await get(`/reports/margin?month=${month.id}`)).items.find(({ id }) => id === tenant.id);
  await bookAt(startMs - 1, startMs, startMs + 9 * DAY_MS, endMs - 1, endMs);
  await foldRollups();
  await sumMargins();
  expect(await rowOf()).toMatchObject({ calls: 3, revenue: "3", margin: "2.97" });

  for (const step of [() => bookAt(startMs + 20 * DAY_MS), foldRollups, sumMargins]) {
    await step();
    expect(await rowOf()).toMatchObject({ calls: 4, revenue: "4", margin: "3.96" });
  }
  // The whole days are read from the kept sums.
  await db().marginSum.updateMany({ where: { tenantId: tenant.id }, data: { calls: { increment: 100 } } });
  expect((await rowOf()).calls).toBe(104);
});

test("workers catch up in pages after downtime, and show the running month as a draft", async () => {
  await closeMonths(Date.now() - 70 * DAY_MS);
  const lastClosed = await db().month.findFirst({
    where: { closedAt: { not: null } },
    orderBy: { id: "desc" },
  });
  const entry = "INSERT INTO entries (tenant_id, kind, debit, credit, amount, effective_at)";
  await stack.pg.query(`
    INSERT INTO tenants (id, plan_id) SELECT 'many-' || n, 'plan' FROM generate_series(1, 520) n;
    INSERT INTO accounts (tenant_id) SELECT 'many-' || n FROM generate_series(1, 520) n;
    ${entry} SELECT 'many-' || n, 'charge', 'tenant', 'revenue', n, '${lastClosed.endsAt.toISOString()}' FROM generate_series(1, 520) n`);
  await stack.ok("POST", `/tenants/${acme.id}/grants`, { amount: "5" });
  await Promise.all([1, 2].map(() => stack.addProcess({ roles: ["worker"] })));
  const waiting = {
    OR: [
      { closedAt: null, endsAt: { lt: new Date(Date.now() - 4 * DAY_MS) } },
      { issuedThrough: { not: null } },
    ],
  };
  const many = { tenantId: { startsWith: "many-" } };
  await until(
    async () =>
      (await db().statement.count({ where: many })) > 0 && !(await db().month.count({ where: waiting })),
  );
  expect(await db().statement.count({ where: many })).toBe(520);
  expect(await db().alert.count({ where: { ...many, kind: "statement" } })).toBe(520);

  const [running] = (await get(`/tenants/${acme.id}/statements`)).items;
  expect(running).toMatchObject({
    closedAt: null,
    opening: { amount: "36.99" },
    closing: { amount: "41.99" },
  });
});
