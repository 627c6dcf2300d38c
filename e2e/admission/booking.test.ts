import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launch } from "@/e2e/support/process";
import { useStoresInProcess } from "@/e2e/support/stores";
import { until } from "@/e2e/support/until";
import { publishDocuments } from "@/lib/admission/documents";
import { bookCalls } from "@/lib/booking/book";
import { checkBooks, readProof } from "@/lib/booking/books/books";
import { proveAndRest } from "@/lib/booking/books/prove";
import { restoreRedis } from "@/lib/booking/upkeep";
import { tenantDocument } from "@/lib/contracts/documents";
import { newCallId } from "@/lib/core/ids";
import { lockAccount } from "@/lib/ledger/accounts";
import { refundCharges } from "@/lib/ledger/refunds";
import { markPending } from "@/lib/publishing/outbox";
import { publishMissed } from "@/lib/publishing/publish";
import { closePostgres, db } from "@/lib/stores/postgres";
import { closeRedis, redis } from "@/lib/stores/redis";
import { foldRollups } from "@/lib/usage/fold";
import { grant, newTenant } from "./in-process";

let stores;
const book = async (calls) => publishDocuments(await redis(), [], await bookCalls(calls));
const balanceOf = async ({ id }) =>
  Number((await stores.pg.query("SELECT balance FROM accounts WHERE tenant_id = $1", [id])).rows[0].balance);
const expectBooksOk = async () => expect(await checkBooks()).toEqual({ ok: true, problems: [] });

beforeAll(async () => {
  stores = await useStoresInProcess();
  await restoreRedis(await redis());
  await until(async () => (await checkBooks()).ok);
});
afterAll(async () => {
  await Promise.all([closePostgres(), closeRedis()]);
  await stores.stop();
});

test("workers that meet tenants in opposite orders never deadlock", async () => {
  const tenants = [await newTenant(), await newTenant()];
  await Promise.all(
    [tenants, tenants.toReversed()].map(async (order) => {
      for (let round = 0; round < 200; round++) await book(order.map((tenant) => tenant.call(1000)));
    }),
  );
  for (const tenant of tenants) expect(await balanceOf(tenant)).toBe(-400_000);
  await expectBooksOk();
});

test("a call is booked once, whether repeated in a batch, replayed or raced", async () => {
  const tenant = await newTenant();
  const [first, second] = [tenant.call(7), tenant.call(20)];
  await Promise.all([book([first, first]), book([first, second]), book([second, first])]);
  await book([second]);
  expect(await balanceOf(tenant)).toBe(-27);
  await expectBooksOk();
});

test.each([
  ["lost | settled | settled", (lost, settled) => [[lost], [settled], [settled]]],
  ["lost, settled", (lost, settled) => [[lost, settled]]],
  ["settled | lost", (lost, settled) => [[settled], [lost]]],
  ["settled | lost, settled", (lost, settled) => [[settled], [lost, settled]]],
  ["lost | lost, settled, lost", (lost, settled) => [[lost], [lost, settled, lost]]],
])("a settlement outranks a loss, once: %s", async (_, batchesOf) => {
  const tenant = await newTenant();
  const settled = tenant.call(50);
  for (const batch of batchesOf({ ...settled, status: "lost", cost: "9", charge: "0" }, settled))
    await book(batch);
  const { rows } = await stores.pg.query("SELECT status, cost FROM calls WHERE id = $1", [settled.id]);
  expect(rows).toEqual([{ status: "ok", cost: "50" }]);
  expect(await balanceOf(tenant)).toBe(-50);
  await expectBooksOk();
});

test("a change that went to a primary which had been replaced is published again", async () => {
  const name = tenantDocument((await newTenant()).id);
  const published = await stores.redis.hget("{sluice}:documents", name);
  await stores.redis.hset("{sluice}:documents", name, "{}");
  await stores.redis.hset("{sluice}:versions", name, 1);
  await publishMissed();
  expect(await stores.redis.hget("{sluice}:documents", name)).toBe(published);
});

test("calls on either side of a month's end each find a partition", async () => {
  const tenant = await newTenant();
  const newYear = Date.UTC(2031, 0);
  await book([newYear - 1, newYear].map((timeMs) => tenant.call(1, { id: newCallId(timeMs) })));
  const { rows } = await stores.pg.query(
    "SELECT tableoid::regclass::text AS name FROM calls WHERE tenant_id = $1 ORDER BY id",
    [tenant.id],
  );
  expect(rows.map(({ name }) => name)).toEqual(["partitions.calls_2030_12", "partitions.calls_2031_01"]);
});

test("a call that Postgres refuses is set aside, shown by the books, and sinks no other", async () => {
  const tenant = await newTenant();
  const bad = tenant.call(1000, { endUser: "a\0b" });
  await book([tenant.call(1), tenant.call(2), bad, tenant.call(4)]);
  expect(await balanceOf(tenant)).toBe(-7);
  expect((await checkBooks()).problems).toEqual([expect.stringContaining(bad.id)]);
  await stores.pg.query("DELETE FROM unbookable_calls");
});

test("the books find a missing cost of a provider, and a refund that lacks its calls' shares", async () => {
  const tenant = await newTenant();
  const call = tenant.call(600, { id: newCallId(Date.UTC(2025, 2, 4, 12)), provider: "gone" });
  await book([call]);
  await db().$transaction(async (tx) => {
    const refund = { source: "case", note: "", calls: { ids: [call.id] }, amount: 100n };
    await refundCharges(tx, await lockAccount(tx, tenant.id), refund);
    await markPending(tx, [tenantDocument(tenant.id)]);
  });
  await expectBooksOk();
  await stores.pg.query(`BEGIN; SET LOCAL session_replication_role = replica;
    DELETE FROM provider_costs WHERE provider = 'gone'; DELETE FROM adjustments; COMMIT`);
  expect((await checkBooks()).problems).toEqual([
    `Tenant ${tenant.id}: entry 2 does not equal what it refunded or corrected of each call`,
    expect.stringMatching(/^All tenants: the costs that bills are compared with .* from 2025-03-04 00:00/),
  ]);
});

test("a provider's costs count a replayed call once, drop a superseded loss, and leave out own keys", async () => {
  const tenant = await newTenant();
  const provider = "billed";
  const [settled, gone] = [tenant.call(50, { provider }), tenant.call(0, { provider })];
  const lost = (call) => ({ ...call, status: "lost", cost: "9", hold: "20", charge: "0" });
  await book([lost(settled), lost(gone)]);
  await book([settled, tenant.call(700, { provider, flags: ["own_key"] })]);
  await book([settled]);
  const { rows } = await stores.pg.query(
    `SELECT sum(cost)::int AS cost, sum(calls)::int AS calls, sum(lost)::int AS lost, sum(worst_cost)::int AS worst
     FROM provider_costs WHERE provider = $1`,
    [provider],
  );
  expect(rows).toEqual([{ cost: 59, calls: 2, lost: 1, worst: 20 }]);
});

describe("the books find", () => {
  /** Past the triggers, as only a superuser can. */
  const behindTheLedger = (sql) => (id) =>
    stores.pg.query(
      `BEGIN; SET LOCAL session_replication_role = replica; ${sql} tenant_id = '${id}'; COMMIT`,
    );
  const inRedis =
    (...fields) =>
    (id) =>
      stores.redis.hset(`{sluice}:state:tenant:${id}`, ...fields);

  test.each([
    [
      "an edited charge",
      behindTheLedger("UPDATE calls SET charge = 1 WHERE"),
      /entry 2 does not equal the charges/,
    ],
    ["a missing call", behindTheLedger("DELETE FROM calls WHERE"), /entry 2 does not equal the charges/],
    [
      "an edited rollup",
      behindTheLedger("UPDATE rollups SET output = 9 WHERE grain = 'minute' AND"),
      /minute rollups/,
    ],
    ["a missing entry", behindTheLedger("DELETE FROM entries WHERE seq = 1 AND"), /entry 2 does not follow/],
    [
      "an edited balance",
      behindTheLedger("UPDATE accounts SET balance = 5 WHERE"),
      /not that of its last entry/,
    ],
    ["an edited grant", behindTheLedger("UPDATE grants SET amount = 5 WHERE"), /does not equal its grant/],
    [
      "an edit that keeps every sum",
      behindTheLedger("UPDATE calls SET end_user = 'x' WHERE"),
      /a call was edited .*, from \d{4}-.* UTC/,
    ],
    [
      "an edited payment for a grant",
      behindTheLedger("UPDATE grants SET paid = 5 WHERE"),
      /entries 1 to 2, or its grant, was edited/,
    ],
    [
      "an edited remainder",
      behindTheLedger("UPDATE accounts SET remainders = '{}' WHERE"),
      /what is left of grant/,
    ],
    [
      "a missing rollup",
      behindTheLedger("DELETE FROM rollups WHERE grain = 'day' AND dimension = 'model' AND"),
      /day rollups by model/,
    ],
    [
      "a call moved to another year",
      behindTheLedger("UPDATE calls SET id = '01c06ad5-0000-7000-8000-000000000000' WHERE"),
      /rollups differ from the calls, from 2031/,
    ],
    ["a wrong balance in Redis", inRedis("booked", 5), /balance in Redis/],
    ["an old balance in Redis", inRedis("booked", 1e9, "seq", 1), /Redis lacks/],
    ["a leaked hold", inRedis("held", 5), /5 as held/],
    ["a leaked slot", inRedis("slots", 1), /1 as running/],
    ["a leaked unbooked amount", inRedis("unbooked", 5), /5 as unbooked/],
  ])("%s", async (_, tamper, problem) => {
    const tenant = await newTenant();
    await grant(tenant.id, "1");
    await book([tenant.call(600)]);
    await foldRollups();
    const problems = async () => (await checkBooks()).problems.filter((each) => each.includes(tenant.id));
    expect(await problems()).toEqual([]);
    await tamper(tenant.id);
    expect(await problems()).toContainEqual(expect.stringMatching(problem));
  });
});

test("large books answer from the workers' last checks, and the command checks them whole", async () => {
  const tenant = await newTenant();
  await grant(tenant.id, "1");
  // One entry each, since no entry covers two quarters of an hour.
  const sparse = Array.from({ length: 2100 }, (_, index) =>
    tenant.call(1, { id: newCallId(Date.UTC(2024, 0) + index * 900_000) }),
  );
  await book([...sparse, ...Array.from({ length: 16_000 }, () => tenant.call(1))]);
  const problems = async () => (await checkBooks()).problems.filter((each) => each.includes(tenant.id));
  const unchecked = async () => (await readProof()).coverage.find(({ kind }) => kind === "calls").unchecked;
  expect(await unchecked()).toBeGreaterThan(0);
  await stores.pg.query("UPDATE proofs SET checked_at = checked_at - interval '2 minutes'");
  while (await proveAndRest(AbortSignal.abort()));
  expect([await unchecked(), await problems()]).toEqual([0, []]);

  await stores.pg.query("UPDATE calls SET tags = '{edited}' WHERE id = $1", [sparse[5].id]);
  expect(await problems()).toEqual([]);
  const sluiceBooks = async (...options) => {
    const command = launch(process.execPath, ["dist/runtime/cli.js", "books", ...options], stores.env);
    return [await command.exited, command.output()];
  };
  const edited = `Tenant ${tenant.id}: a call was edited after it was checked, from 2024-01-01 01:00 to 2024-01-01 02:00 UTC`;
  expect(await sluiceBooks()).toEqual([1, expect.stringContaining(edited)]);
  expect(await problems()).toEqual([edited]);
  expect((await sluiceBooks("--reseal"))[1]).not.toContain(tenant.id);
});
