import { constants, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DateTime } from "luxon";
import { Client } from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  CENT,
  expectBooksOk,
  newCustomer,
  startProvider,
  times,
  withStatus,
  type Provider,
} from "@/e2e/admission/support";
import { removeFolder, temporaryFolder } from "@/e2e/support/cluster";
import { addPerson } from "@/e2e/support/people";
import { startStack, type SluiceProcess, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";

/** Holds one cent, and is charged it. */
const ONE_CENT = { max_tokens: 1000, used: [0, 1000] };

const folder = temporaryFolder();
const clock = join(folder, "clock");
/** Stops the second gateway's clock at this time. Zero gives it the real one. */
const setClock = (ms) =>
  writeFileSync(clock, String(ms).padStart(13, "0"), { flag: constants.O_WRONLY | constants.O_CREAT });

let stack: Stack, provider: Provider, second: SluiceProcess;
beforeAll(async () => {
  [stack, provider] = await Promise.all([startStack(), startProvider()]);
  setClock(0);
  const shim = join(folder, "clock.cjs");
  writeFileSync(
    shim,
    `const real = Date.now, fs = require("fs"), file = fs.openSync(${JSON.stringify(clock)}), digits = Buffer.alloc(13);
     Date.now = () => (fs.readSync(file, digits, 0, 13, 0), Number(digits)) || real();`,
  );
  second = await stack.addProcess({ roles: ["gateway"], env: { NODE_OPTIONS: `--require ${shim}` } });
  await stack.untilReady(second);
});
afterAll(async () => {
  provider.close();
  await stack.stop();
  removeFolder(folder);
});

const customer = (options = {}) => newCustomer(stack, provider, { prices: CENT, ...options });
const putBudget = ({ id }, name, body) => stack.ok("PUT", `/tenants/${id}/budgets/${name}`, body);
const budgetsOf = async ({ id }) => (await stack.ok("GET", `/tenants/${id}/budgets`)).items;
const entriesOf = async ({ id }) => (await stack.ok("GET", `/tenants/${id}/entries`)).items.reverse();

test("racing calls on two gateways cannot overshoot a budget, even after Redis is wiped", async () => {
  const acme = await customer();
  await putBudget(acme, "monthly", {
    amount: "0.025",
    period: "month",
    action: "block",
    alertAt: [50, 80, 100],
  });
  const results = await times(20, (index) =>
    acme.call(ONE_CENT, { url: index % 2 ? second.url : stack.url }),
  );
  expect(withStatus(results, 200)).toHaveLength(2);
  expect(acme.received()).toHaveLength(2);
  await acme.expectBalance("99.98");
  expect(await budgetsOf(acme)).toMatchObject([{ id: "monthly", spent: "0.02" }]);
  const crossed = await stack.pg.query("SELECT percent FROM crossings WHERE tenant_id = $1 ORDER BY 1", [
    acme.id,
  ]);
  expect(crossed.rows).toEqual([{ percent: 50 }, { percent: 80 }]);

  await stack.wipeRedis();
  const refused = await until(async () => {
    const result = await acme.call(ONE_CENT);
    return result.status !== 503 && result;
  });
  expect(refused).toMatchObject({ status: 402, code: "budget_exceeded", param: "monthly" });
  expect(refused.message).toMatch(
    /\$0.025 a month for your account\) has \$0.005 left. An output cap of 500 tokens/,
  );
  expect(refused.header("x-should-retry")).toBe("false");
  await stack.untilReady(second);

  await putBudget(acme, "monthly", { amount: "0.03" });
  expect((await acme.call(ONE_CENT, { url: second.url })).status).toBe(200);
  await acme.expectBalance("99.97");
  await expectBooksOk(stack);
});

test("a budget that is only held by a running call is a retryable refusal", async () => {
  const acme = await customer();
  await putBudget(acme, "daily", { amount: "0.015", period: "day" });
  const running = await acme.stream({ max_tokens: 1000, used: [0, 100], park: true });
  expect(await acme.call(ONE_CENT)).toMatchObject({ status: 429, code: "credit_held", param: "daily" });
  provider.release();
  await running.finish();
  expect((await acme.call(ONE_CENT)).status).toBe(200);
});

test("a new budget counts what was spent before it, and one that only alerts refuses nothing", async () => {
  const acme = await customer();
  await acme.call(ONE_CENT);
  await acme.expectBalance("99.99");
  await putBudget(acme, "model", { amount: "0.01", per: "model", only: acme.id, action: "alert" });
  expect((await acme.call(ONE_CENT)).status).toBe(200);
  await acme.expectBalance("99.98");
  await putBudget(acme, "model", { amount: "0.025", action: "block" });
  expect(await acme.call(ONE_CENT)).toMatchObject({ status: 402, param: "model" });

  await stack.ok("DELETE", `/tenants/${acme.id}/budgets/model`);
  await putBudget(acme, "key", { amount: "0.025", per: "key", only: acme.key.id });
  const other = await stack.ok("POST", `/tenants/${acme.id}/keys`, { name: "other" });
  expect(await acme.call(ONE_CENT)).toMatchObject({ status: 402, param: "key" });
  expect((await acme.call(ONE_CENT, { secret: other.secret })).status).toBe(200);
});

test("booking goes on while a new budget's spend is counted, and none of it is missed", async () => {
  const acme = await customer();
  await putBudget(acme, "cap", { amount: "1" });
  await acme.call(ONE_CENT);
  await acme.expectBalance("99.99");
  await stack.ok("DELETE", `/tenants/${acme.id}/budgets/cap`);
  // The count waits for the row that the old budget left.
  const holder = new Client(stack.env.DATABASE_URL);
  await holder.connect();
  await holder.query("BEGIN");
  await holder.query("SELECT FROM spends WHERE tenant_id = $1 FOR UPDATE", [acme.id]);
  const putting = putBudget(acme, "cap", { amount: "0.025" });
  const waiting = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))";
  await until(async () => (await holder.query(waiting)).rowCount);
  await acme.call(ONE_CENT);
  await acme.expectBalance("99.98");
  await holder.end();
  await putting;
  expect(await budgetsOf(acme)).toMatchObject([{ spent: "0.02" }]);
  expect(await acme.call(ONE_CENT)).toMatchObject({ status: 402, param: "cap" });
});

test("a plan gives each end user a budget, and one who waits for it holds up nobody else", async () => {
  const acme = await customer({ plan: { maxWaitMs: 60_000 } });
  await stack.ok("PUT", `/plans/${acme.id}/budgets/each`, { amount: "0.015", per: "endUser" });
  const running = await acme.stream({ ...ONE_CENT, user: "a b", park: true });
  const waiting = acme.call({ ...ONE_CENT, user: "a b" });
  expect((await acme.call({ ...ONE_CENT, user: "ü" })).status).toBe(200);
  expect((await acme.call({ ...ONE_CENT, user: "c" })).status).toBe(200);
  provider.release();
  await running.finish();
  expect(await waiting).toMatchObject({ status: 402, param: "each" });
  await acme.expectBalance("99.97");
  expect(await budgetsOf(acme)).toMatchObject([{ setBy: "plan", spent: "0.01", spenderCount: 3 }]);
});

test("the period comes from the clock in the tenant's zone, and a call belongs to that of its start", async () => {
  const acme = await customer();
  await stack.ok("PUT", `/tenants/${acme.id}`, { timeZone: "Asia/Kolkata" });
  await putBudget(acme, "monthly", { amount: "0.02" });
  // Next month's end, which the real clock cannot pass meanwhile.
  const midnight = DateTime.now().setZone("Asia/Kolkata").startOf("month").plus({ months: 2 }).toMillis();
  expect(new Date(midnight).toISOString()).toContain("T18:30:00");
  const there = { url: second.url };

  setClock(midnight - 1000);
  await acme.call(ONE_CENT, there);
  const spanning = await acme.stream({ ...ONE_CENT, park: true }, there);
  expect((await acme.call(ONE_CENT, there)).status).toBe(429);
  setClock(midnight);
  provider.release();
  await spanning.finish();
  expect((await times(2, () => acme.call(ONE_CENT, there))).map(({ status }) => status)).toEqual([200, 200]);
  setClock(midnight - 1);
  expect((await acme.call(ONE_CENT, there)).message).toContain(new Date(midnight).toISOString());
  setClock(0);
});

test("a tenant adds its own budgets, and never changes the operator's", async () => {
  const acme = await customer();
  await stack.ok("PUT", `/plans/${acme.id}/budgets/default`, { amount: "5" });
  await putBudget(acme, "cap", { amount: "9" });
  const owner = await addPerson(stack, { tenants: { [acme.id]: "owner" } });
  const send = async (method, id, body?) =>
    (await owner.api(method, `/tenants/${acme.id}/budgets/${id}`, body)).status;
  for (const id of ["default", "cap"]) {
    expect([await send("PUT", id, { amount: "100" }), await send("DELETE", id)]).toEqual([403, 403]);
  }
  expect(await send("PUT", "mine", { amount: "0" })).toBe(200);
  expect(await acme.call(ONE_CENT)).toMatchObject({ status: 402, param: "mine" });
  await putBudget(acme, "default", { amount: "7" });
  expect((await budgetsOf(acme)).map(({ id, setBy, amount }) => `${id} ${setBy} ${amount}`)).toEqual([
    "cap operator 9",
    "default operator 7",
    "mine tenant 0",
  ]);
});

test("admission ignores an expired grant at once, and its expiry waits for the calls before it", async () => {
  const acme = await customer({ credit: "0" });
  const expiresMs = Date.now() + 3000;
  const grant = await stack.ok("POST", `/tenants/${acme.id}/grants`, {
    amount: "1",
    expiresAt: new Date(expiresMs).toISOString(),
  });
  const running = await acme.stream({ ...ONE_CENT, park: true });
  await until(() => Date.now() > expiresMs);
  expect(await acme.call(ONE_CENT)).toMatchObject({ status: 402, code: "insufficient_credit" });
  expect(await acme.balance()).toMatchObject({ balance: "1", unposted: "-1" });
  await stack.ok("POST", `/tenants/${acme.id}/grants`, { amount: "5", paid: "4" });
  await until(() => Date.now() > expiresMs + 1200);
  provider.release();
  await running.finish();
  await acme.expectBalance("5");
  expect((await entriesOf(acme)).slice(2)).toMatchObject([
    { kind: "charge", grants: [{ id: grant.id, amount: "-0.01" }] },
    { kind: "expiry", amount: "0.99" },
  ]);
  await expectBooksOk(stack);
});

test("a plan's monthly grant is there when the tenant is, and a postpaid plan runs to its credit limit", async () => {
  const monthly = await customer({ credit: "0", plan: { monthlyGrant: "1000000" } });
  expect((await monthly.call(ONE_CENT)).status).toBe(200);
  expect((await stack.ok("GET", `/tenants/${monthly.id}/grants`)).items).toMatchObject([{ kind: "monthly" }]);

  const postpaid = await customer({ credit: "0", plan: { creditLimit: "0.025" } });
  expect(withStatus(await times(10, () => postpaid.call(ONE_CENT)), 200)).toHaveLength(2);
  await postpaid.expectBalance("-0.02");
  expect(await postpaid.balance()).toMatchObject({ owed: "0.02", spendable: "0.005" });
});
