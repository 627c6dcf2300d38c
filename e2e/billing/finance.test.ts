import { SignJWT } from "jose";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  CENT,
  expectBooksOk,
  newCustomer,
  startProvider,
  times,
  type Provider,
} from "@/e2e/admission/support";
import { expectError } from "@/e2e/api/support";
import { addPerson } from "@/e2e/support/people";
import { startStack, type Stack } from "@/e2e/support/stack";
import { DAY_MS } from "@/lib/core/time";

/** Holds this many cents, and is charged them. */
const cents = (count) => ({ max_tokens: count * 1000, used: [0, count * 1000] });
const inDays = (days) => new Date(Date.now() + days * DAY_MS).toISOString();
const key = (name) => ({ "idempotency-key": name });

let stack: Stack, provider: Provider;
beforeAll(async () => {
  [stack, provider] = await Promise.all([startStack(), startProvider()]);
});
afterAll(async () => {
  provider.close();
  await stack.stop();
});

const customer = (options = {}) => newCustomer(stack, provider, { prices: CENT, credit: "0", ...options });
const read = ({ id }, path) => stack.ok("GET", `/tenants/${id}/${path}`);
const post = ({ id }, path, body) => stack.ok("POST", `/tenants/${id}/${path}`, body);

test("finance records payments and write-offs once each, and sees who owes what", async () => {
  const [acme, small] = await times(2, () => customer({ plan: { creditLimit: "0.08" } }));
  await Promise.all([acme.call(cents(8)), small.call(cents(1))]);
  await Promise.all([acme.expectBalance("-0.08"), small.expectBalance("-0.01")]);
  expect(await acme.call(cents(1))).toMatchObject({ status: 402 });
  expect((await stack.ok("GET", `/tenants?status=active&search=${small.id}`)).items).toHaveLength(1);

  const finance = await addPerson(stack, { role: "finance" });
  const send = (path, body, name) => finance.api("POST", `/tenants/${acme.id}/${path}`, body, key(name));
  const paid = await times(3, () => send("payments", { amount: "0.03" }, "wire"));
  expect(new Set(paid.map(({ body }) => body.id)).size).toBe(1);
  expectError(await send("write-offs", { amount: "0.050000001", note: "Gone" }, "loss"), 400, "amount");
  const lost = await times(3, () => send("write-offs", { amount: "0.03", note: "Gone" }, "loss"));
  for (const { body } of lost)
    expect(body).toMatchObject({ seq: 3, kind: "write_off", balanceAfter: "-0.02" });
  expectError(await send("write-offs", { amount: "0.01", note: "Gone" }, "loss"), 409, "idempotency-key");

  const first = await stack.ok("GET", "/debts?limit=1");
  expect(first).toMatchObject({ count: 2, owed: "0.03" });
  expect(first.items).toMatchObject([
    { tenant: acme.id, owed: "0.02", creditLimit: "0.08", lastPaymentAt: expect.any(String) },
  ]);
  expect(await stack.ok("GET", `/debts?limit=1&cursor=${first.nextCursor}`)).toMatchObject({
    items: [{ tenant: small.id, lastPaymentAt: null }],
    nextCursor: null,
  });
  const { items: audit } = await stack.ok("GET", `/audit?tenant=${acme.id}&actor=${finance.email}`);
  expect(new Set(audit.map(({ action }) => action))).toEqual(new Set(["payment.create", "write-off.create"]));
  expect(await acme.call(cents(6))).toMatchObject({ status: 200 });
  await acme.expectBalance("-0.08");
  expect(await post(acme, "payments", { amount: "1" })).toMatchObject({ kind: "payment", remaining: "0.92" });
  await expectBooksOk(stack);
});

test("grants are listed as they will be spent, entries lead to their calls, and a mistake is taken back", async () => {
  const acme = await customer();
  const forGood = await post(acme, "grants", { amount: "5", paid: "4" });
  const late = await post(acme, "grants", { amount: "0.1", expiresAt: inDays(9) });
  const soon = await post(acme, "grants", { amount: "0.02", expiresAt: inDays(2) });
  const page = await read(acme, "open-grants?limit=2");
  const rest = await read(acme, `open-grants?cursor=${page.nextCursor}`);
  expect([...page.items, ...rest.items].map(({ id }) => id)).toEqual([soon.id, late.id, forGood.id]);

  const first = await acme.call(cents(3));
  await acme.expectBalance("5.09");
  await acme.call(cents(1));
  await acme.expectBalance("5.08");
  const { items: charges } = await read(acme, "entries?kind=charge");
  expect(charges.map(({ seq }) => seq)).toEqual([5, 4]);
  expect(charges[1].grants).toEqual([
    { id: soon.id, kind: "goodwill", entry: 3, amount: "-0.02" },
    { id: late.id, kind: "goodwill", entry: 2, amount: "-0.01" },
  ]);
  expect((await read(acme, "calls?entry=4")).items).toMatchObject([{ id: first.id }]);
  expect((await read(acme, "calls?entry=1")).items).toEqual([]);

  const takeBack = (grant, name, tenant = acme.id) =>
    stack.api("POST", `/tenants/${tenant}/grants/${grant.id}/reversal`, { note: "Wrong tenant" }, key(name));
  expectError(await takeBack(late, "one", "starter"), 404);
  for (const { body } of await times(2, () => takeBack(late, "one")))
    expect(body).toMatchObject({ seq: 6, kind: "reversal", amount: "0.08", balanceAfter: "5" });
  expectError(await takeBack(late, "two"), 409);
  expectError(await takeBack(forGood, "one"), 409, "idempotency-key");
  const owner = await addPerson(stack, { tenants: { [acme.id]: "owner" } });
  const { body, text } = await owner.api("GET", `/tenants/${acme.id}/entries?kind=reversal`);
  expect(body.items).toHaveLength(1);
  expect(text).not.toContain("Wrong tenant");
  await expectBooksOk(stack);
});

test("a tenant sees its own held calls, without their provider", async () => {
  const [acme, other] = await times(2, () => customer({ credit: "1" }));
  const park = (who, count) => who.stream({ ...cents(count), park: true });
  const streams = [await park(acme, 2), await park(acme, 3), await park(other, 1)];
  const owner = await addPerson(stack, { tenants: { [acme.id]: "owner" } });
  const { body } = await owner.api("GET", `/tenants/${acme.id}/holds`);
  const shared = { model: acme.id, key: acme.key.id, startedAt: expect.any(String) };
  const items = [
    { ...shared, id: streams[0].id, hold: "0.02" },
    { ...shared, id: streams[1].id, hold: "0.03" },
  ];
  expect(body).toEqual({ count: 2, held: "0.05", items });
  expect((await read(acme, "holds")).items[0].provider).toBe(acme.id);
  await provider.untilParked(3);
  provider.release();
  await Promise.all(streams.map((stream) => stream.finish()));
  await acme.expectBalance("0.95");
  expect(await read(acme, "holds")).toEqual({ count: 0, held: "0", items: [] });
});

test("the burn-down has each day's closing balance, and a forecast that knows of an expiry", async () => {
  const acme = await customer();
  // One dollar an hour, from ten days ago until now.
  await stack.pg.query(
    `INSERT INTO entries (tenant_id, kind, debit, credit, amount, created_at)
     SELECT $1, 'charge', 'tenant', 'revenue', 1e9, now() - hours * interval '1 hour' FROM generate_series(240, 1, -1) hours`,
    [acme.id],
  );
  await stack.ok("PUT", `/tenants/${acme.id}`, { timeZone: "Asia/Kathmandu" });
  await post(acme, "payments", { amount: "240.16" });
  await post(acme, "grants", { amount: "10", expiresAt: inDays(3) });
  await acme.call(cents(8));
  await expect.poll(async () => (await read(acme, "burn-down")).dailyBurn, { timeout: 30_000 }).toBe("0.08");

  const { days, runsOutAt } = await read(acme, "burn-down");
  const { rows } = await stack.pg.query(
    "SELECT created_at, balance_after FROM entries WHERE tenant_id = $1 ORDER BY seq",
    [acme.id],
  );
  const before = (time) =>
    String(Number(rows.findLast((row) => row.created_at < new Date(time))?.balance_after ?? 0) / 1e9);
  expect(days.slice(0, 31).map(({ balance }) => balance)).toEqual(
    days.slice(1, 32).map(({ start }) => before(start)),
  );
  expect(days[30].start).toMatch(/T18:15:00/);
  // Three days on the grant that expires, and two on what is left of the payment.
  expect((Date.parse(runsOutAt) - Date.now()) / DAY_MS).toBeCloseTo(5, 1);
  expect(days.reduce((sum, { expiring }) => sum + Number(expiring), 0)).toBeCloseTo(10 - 4 * 0.08, 3);
  expect(days.at(-1)).toMatchObject({ balance: null, forecast: "0" });
});

test("budgets bind calls with signed tokens, by end user and by signing key", async () => {
  const acme = await customer({ credit: "1" });
  const signer = await stack.ok("POST", "/signing-keys", { name: "backend" });
  async function call(sub) {
    const secret = await new SignJWT({ tenant: acme.id, sub })
      .setProtectedHeader({ alg: "HS256", kid: signer.id })
      .setExpirationTime("5m")
      .sign(new TextEncoder().encode(signer.secret));
    const { status, param } = await acme.call({ ...cents(1), user: `not ${Math.random()}` }, { secret });
    return status === 402 ? param : status;
  }
  await stack.ok("PUT", `/plans/${acme.id}/budgets/each`, { amount: "0.02", per: "endUser" });
  await stack.ok("PUT", `/tenants/${acme.id}/budgets/tokens`, {
    amount: "0.03",
    per: "key",
    only: `signed:${signer.id}`,
  });
  const outcomes = [];
  for (const sub of ["ann", "ann", "ann", "bo", "bo"]) outcomes.push(await call(sub));
  expect(outcomes).toEqual([200, 200, "each", 200, "tokens"]);
  expect(await acme.call(cents(1))).toMatchObject({ status: 200 });
  await acme.expectBalance("0.96");
  expect((await read(acme, "budgets")).items).toMatchObject([
    {
      id: "each",
      spenders: [
        { id: "ann", spent: "0.02" },
        { id: "bo", spent: "0.01" },
      ],
    },
    { id: "tokens", spent: "0.03" },
  ]);
});

test("refusals are worded in the credit unit from the next call on, and the API stays in dollars", async () => {
  const acme = await customer({ credit: "0.015" });
  const name = (value) =>
    stack.api("PUT", "/accounting", { creditUnit: { name: "spark", plural: "sparks", value } });
  expect((await acme.call(cents(2))).message).toContain("up to $0.02, and your credit is $0.015.");
  for (const value of ["0.003", "0", "much"]) expectError(await name(value), 400, "creditUnit.value");
  await name("0.001");
  expect((await acme.call(cents(2))).message).toContain("up to 20 sparks, and your credit is 15 sparks.");
  await stack.ok("PUT", `/tenants/${acme.id}/budgets/tiny`, { amount: "0.001" });
  expect((await acme.call(cents(1))).message).toContain("(1 spark a month for your account)");
  await acme.expectBalance("0.015");
  await stack.ok("PUT", "/accounting", { creditUnit: null });
  expect((await acme.call(cents(1))).message).toContain("($0.001 a month");
});
