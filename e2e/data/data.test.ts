import { randomBytes } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import OpenAI, { toFile } from "openai";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { addTenant, chat, expectError, lastAudit } from "@/e2e/api/support";
import { removeFolder, temporaryFolder } from "@/e2e/support/cluster";
import { addPerson } from "@/e2e/support/people";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { publishDocuments } from "@/lib/admission/documents";
import { KEY_PREFIX } from "@/lib/admission/scripts";
import { advanceSummary } from "@/lib/billing/statements/summary";
import { bookCalls } from "@/lib/booking/book";
import { addMonths, monthAt, monthIn } from "@/lib/core/months";
import { DAY_MS, HOUR_MS } from "@/lib/core/time";
import { advanceErasures } from "@/lib/data/erasure";
import { retireCalls } from "@/lib/data/retention";
import { TENANT_TABLES } from "@/lib/data/tables";
import { withPostgres } from "@/lib/runtime/stores/postgres-client";
import { closePostgres } from "@/lib/stores/postgres";
import { closeRedis, redis } from "@/lib/stores/redis";
import { pruneObjects } from "@/lib/tenants/objects";
import { foldRollups } from "@/lib/usage/fold";
import { archiveOf, booksOk, callAt, placesOf, sluice, tablesOf } from "./support";

let stack: Stack;
const folder = temporaryFolder();
beforeAll(async () => {
  stack = await startStack();
  Object.assign(process.env, stack.env);
});
afterAll(async () => {
  await Promise.all([closePostgres(), closeRedis()]);
  await stack.stop();
  removeFolder(folder);
});

const monthsAgo = (months: number) => addMonths(monthAt(Date.now(), "UTC"), -months);
const OLD = monthIn(monthsAgo(6), "UTC");
const iso = (timeMs: number) => new Date(timeMs).toISOString();
const book = async (calls) => publishDocuments(await redis(), [], await bookCalls(calls));
const rows = async (sql: string) => (await stack.pg.query(sql)).rows;
const partitions = async () =>
  (await rows("SELECT tablename FROM pg_tables WHERE tablename LIKE 'calls\\_%'")).map((row) =>
    row.tablename.slice(6).replace("_", "-"),
  );
async function retire() {
  while (await retireCalls(new AbortController().signal));
}

describe("retention", () => {
  const old = [OLD.startMs, OLD.startMs + 9 * DAY_MS, OLD.endMs - 1].map((at) => callAt(at, "old", 1000));
  const kept = callAt(monthIn(monthsAgo(4), "UTC").startMs, "old", 500);
  const span = { from: iso(OLD.startMs), to: iso(OLD.endMs) };
  let dispute: string;

  test("a worker makes next month's partition, and by default nothing is retired", async () => {
    await until(async () => (await partitions()).includes(monthsAgo(-1)));
    await addTenant(stack, "old");
    await book([...old, kept]);
    await retire();
    expect(await stack.ok("GET", "/retention")).toEqual({ months: null, waitingFor: null, retired: [] });
    expectError(await stack.api("PUT", "/retention", { months: 1 }), 400, "months");
  });

  test("an open case keeps its calls", async () => {
    dispute = (await stack.ok("POST", "/tenants/old/cases", { calls: [old[0].id], reason: "Why?" })).id;
    await stack.ok("POST", `/cases/${dispute}/refunds`, { amount: "0.0000001", reason: "Sorry" });
    await stack.ok("PUT", "/retention", { months: 4 });
    await retire();
    expect(await stack.ok("GET", "/retention")).toMatchObject({
      retired: [],
      waitingFor: expect.stringContaining(dispute),
    });
  });

  test("a month is sealed, dropped once no reader is in the way, and the books still prove", async () => {
    const usage = () => stack.ok("GET", `/tenants/old/usage?${new URLSearchParams(span)}`);
    const before = (await usage()).totals;
    const reader = await stack.pg.connect();
    await reader.query("BEGIN; SELECT FROM calls");
    await stack.pg.query("UPDATE cases SET status = 'resolved'");
    await until(async () => {
      await retire();
      return (await stack.ok("GET", "/retention")).retired[0].calls === 3;
    });
    await book([callAt(Date.now(), "old", 1)]);
    expect(await partitions()).toContain(monthsAgo(6));
    await reader.query("COMMIT").finally(() => reader.release());
    await until(async () => (await retire(), !(await partitions()).includes(monthsAgo(6))));

    expect((await stack.ok("GET", "/retention")).retired).toMatchObject([{ month: monthsAgo(6), calls: 3 }]);
    await booksOk(stack);
    expect((await usage()).totals).toEqual(before);
    const statement = await stack.ok("GET", `/tenants/old/statements/${monthsAgo(6)}`);
    expect(statement.lines).toMatchObject([{ calls: 3 }]);
    await stack.ok("GET", `/calls/${kept.id}`);
    await stack.ok("GET", `/tenants/old/cases/${dispute}/evidence`);
    await stack.ok("GET", `/tenants/old/cases/${dispute}/pack.pdf`);
    await stack.ok("GET", `/tenants/old/explanation?${new URLSearchParams(span)}`);
  });

  test("whatever needs retired calls says so", async () => {
    const correction = { model: "simulator", ...span, rates: { input: "1", output: "1" }, note: "Wrong" };
    for (const [status, method, path, body] of [
      [404, "GET", `/calls/${old[1].id}`],
      [409, "GET", `/tenants/old/calls/${old[1].id}/standing`],
      [409, "GET", `/tenants/old/cases/${dispute}/calls.csv`],
      [409, "GET", `/tenants/old/calls.csv?from=${span.from}`],
      [409, "POST", `/cases/${dispute}/refunds`, { amount: "0.0000001", reason: "Again" }],
      [409, "POST", "/tenants/old/cases", { calls: [old[1].id, kept.id], reason: "Why?" }],
      [409, "POST", "/tenants/old/cases", { period: span, reason: "Why?" }],
      [409, "POST", "/corrections", correction],
    ])
      expectError(await stack.api(method, path, body), status, undefined, /were retired/);
    expect(await stack.ok("GET", "/tenants/old/calls")).toMatchObject({ retiredBefore: span.to });
  });

  test("a replay into a retired month is set aside, and an edit there is still found", async () => {
    const { balance } = await stack.ok("GET", "/tenants/old");
    await book([old[1], kept]);
    expect((await stack.ok("GET", "/tenants/old")).balance).toBe(balance);
    expect(await rows("DELETE FROM unbookable_calls RETURNING id")).toEqual([{ id: old[1].id }]);

    await foldRollups();
    const shift = (by: number) =>
      rows(`UPDATE rollups SET charge = charge + ${by} WHERE tenant_id = 'old' AND start = '${span.from}'`);
    await shift(1);
    expect((await stack.ok("GET", "/books")).problems.join()).toMatch(/totals of retired calls/);
    await shift(-1);
  });

  test("objects that were deleted long ago are pruned", async () => {
    await rows(`INSERT INTO objects (id, kind, provider, tenant_id, deleted_at) VALUES ('live', 'file', 'p', 'old', NULL),
      ('lately', 'file', 'p', 'old', now()), ('dead', 'file', 'p', 'old', now() - interval '31 days')`);
    await pruneObjects();
    expect(await rows("SELECT id FROM objects ORDER BY id")).toEqual([{ id: "lately" }, { id: "live" }]);
  });
});

describe("a tenant's data", () => {
  /** In every name and text of the tenant. */
  const MARK = "zebra";
  const at = "/tenants/gone";
  let key, owner, shared, dispute;

  beforeAll(async () => {
    await stack.ok("PUT", "/plans/monthly", { monthlyGrant: "5" });
    await addTenant(stack, "gone", { name: MARK, plan: "monthly" });
    await addTenant(stack, "stays");
    key = await stack.ok("POST", `${at}/keys`, { name: MARK });
    owner = await addPerson(stack, { tenants: { gone: "owner" } });
    shared = await addPerson(stack, { tenants: { gone: "viewer", stays: "owner" } });
    await stack.ok("PUT", `${at}/billing-details`, { legalName: MARK });
    await stack.ok("PUT", `${at}/budgets/${MARK}`, { amount: "5", per: "endUser" });
    await stack.ok("PUT", `${at}/cache`, { enabled: true });
    await stack.ok("PUT", `${at}/channels/${MARK}`, {
      kind: "webhook",
      url: "https://hooks.example/x",
      enabled: false,
    });
    await stack.ok("POST", `${at}/api-tokens`, { name: MARK, scopes: ["calls:read"] });
    expect((await owner.api("POST", `${at}/keys`, { name: `${MARK} two` })).status).toBe(200);

    const client = new OpenAI({ baseURL: `${stack.url}/v1`, apiKey: key.secret });
    const body = { model: "simulator", messages: [{ role: "user", content: MARK }] };
    const input = JSON.stringify({ custom_id: MARK, method: "POST", url: "/v1/chat/completions", body });
    const file = await client.files.create({
      file: await toFile(Buffer.from(input), MARK),
      purpose: "batch",
    });
    const batch = await client.batches.create({
      ...{ input_file_id: file.id, endpoint: "/v1/chat/completions", completion_window: "24h" },
      metadata: { of: MARK },
    });
    const { id } = await chat(stack, key.secret, { user: MARK });
    await chat(stack, key.secret, { user: MARK, model: "unknown" });
    const labels = { endUser: MARK, tags: ["common", MARK] };
    const earlier = Array.from({ length: 1100 }, (_, n) =>
      callAt(Date.now() - HOUR_MS - n, "gone", 3, labels),
    );
    await book([...earlier, callAt(Date.now() - HOUR_MS, "stays", 9, { tags: ["common"] })]);
    await until(() => stack.ok("GET", `/calls/${id}`));
    dispute = (await stack.ok("POST", `${at}/cases`, { calls: [id], reason: MARK })).id;
    await stack.ok("POST", `/cases/${dispute}/notes`, { text: "between ourselves" });
    await stack.ok("POST", `/cases/${dispute}/refunds`, { amount: "0.000000001", reason: MARK });
    await advanceSummary();
    await stack.pg.query(
      `INSERT INTO statements SELECT 'gone', '2001-01', 'monthly', jsonb_set($1, '{month}', '"2001-01"')`,
      [await stack.ok("GET", `${at}/statements/${monthsAgo(0)}`)],
    );
    await until(async () => (await client.batches.retrieve(batch.id)).status === "completed");
    await foldRollups();
    await booksOk(stack);
  });

  test("every table with a tenant_id has its treatment", async () => {
    expect(Object.keys(TENANT_TABLES).sort()).toEqual(await tablesOf(stack, "column_name = 'tenant_id'"));
  });

  test("the archive is whole, has no secret, and shows our cost to operators only", async () => {
    const cookie = owner.cookies.map(({ name, value }) => `${name}=${value}`).join("; ");
    const theirs = await archiveOf(stack, "gone", { cookie });
    const ours = await archiveOf(stack, "gone", { authorization: `Bearer ${stack.adminToken}` });
    const forThem = await archiveOf(
      stack,
      "gone",
      { authorization: `Bearer ${stack.adminToken}` },
      "?view=tenant",
    );
    expect(forThem.rows("calls")).toEqual(theirs.rows("calls"));
    expect(await lastAudit(stack)).toMatchObject({ action: "tenant.export", tenant: "gone" });
    const calls = await rows("SELECT id FROM calls WHERE tenant_id = 'gone' ORDER BY id");
    expect(theirs.rows("calls").map(({ id }) => ({ id }))).toEqual(calls);
    expect(ours.rows("calls")[1]).toMatchObject({ charge: "0.000000003", cost: "0.000000007" });
    expect(theirs.text).not.toMatch(/"(cost|provider|markup_percent|markupPercent|paid)"|ourselves|stays/);
    for (const table of ["file_contents", "batch_results"])
      expect(Buffer.from(theirs.rows(table)[0].base64, "base64").toString()).toContain(MARK);
    expect(theirs.rows("people")).toHaveLength(2);
    expect([theirs, ours].map((each) => each.rows("end")[0].withheld)).toEqual([["rates", "audit_rows"], []]);
    const secrets = await rows(`SELECT hash FROM keys UNION SELECT hash FROM api_tokens
      UNION SELECT secret FROM channels UNION SELECT password_hash FROM users`);
    for (const { hash } of [...secrets, { hash: key.secret }]) expect(ours.text).not.toContain(hash);
    expect((await shared.api("GET", `${at}/archive`)).status).toBe(403);

    await stack.ok("PUT", "/portal", { closedSections: ["calls", "billing"] });
    const narrowed = await archiveOf(stack, "gone", { cookie });
    await stack.ok("PUT", "/portal", { closedSections: [] });
    expect(narrowed.rows("end")[0].withheld).toEqual(expect.arrayContaining(["calls", "case_evidence"]));
    expect([theirs, narrowed].map((each) => "balance" in each.rows("tenant")[0])).toEqual([true, false]);
  });

  test("erasing is refused without the id, with open work, and with paid credit", async () => {
    const erase = (confirm = "gone") => stack.api("POST", `${at}/erasure`, { confirm });
    expectError(await erase("stays"), 400, "confirm");
    await stack.ok("POST", `${at}/payments`, { amount: "1" });
    expectError(await erase(), 409, undefined, /paid for is left.*case is not resolved/);
    await stack.pg.query("UPDATE cases SET status = 'resolved'");
    for (const { id } of await rows("SELECT id FROM grants WHERE tenant_id = 'gone' AND paid > 0"))
      await stack.ok("POST", `${at}/grants/${id}/reversal`, { note: "Paid back" });
    expect((await owner.api("POST", `${at}/erasure`, { confirm: "gone" })).status).toBe(403);
  });

  test("erasing leaves only the ledger and sums, which still prove", async () => {
    const ledger = await rows("SELECT * FROM entries WHERE tenant_id = 'gone' ORDER BY seq");
    const [{ hash }] = await rows(`SELECT hash FROM keys WHERE id = '${key.id}'`);
    expect((await placesOf(stack, MARK)).length).toBeGreaterThan(12);
    // An earlier erasure that keeps failing is not in its way.
    await addTenant(stack, "stuck");
    await rows("ALTER TABLE erasures ADD CONSTRAINT stuck CHECK (tenant_id <> 'stuck' OR step IS NULL)");
    await stack.ok("POST", "/tenants/stuck/erasure", { confirm: "stuck" });
    await until(() => stack.ok("POST", `${at}/erasure`, { confirm: "gone" }));
    // Beside the stack's worker, as two workers would.
    await until(async () => {
      while (await advanceErasures());
      return (await stack.ok("GET", `${at}/erasure`)).status === "erased";
    });
    expect((await stack.ok("GET", "/tenants/stuck/erasure")).status).toBe("erasing");

    for (const text of [MARK, owner.email, owner.id, hash])
      expect(await placesOf(stack, text), text).toEqual([]);
    for (const [table, { erased }] of Object.entries(TENANT_TABLES)) {
      if (erased === "delete")
        expect(await rows(`SELECT FROM ${table} WHERE tenant_id = 'gone'`), table).toEqual([]);
    }
    const after = await rows("SELECT * FROM entries WHERE tenant_id = 'gone' ORDER BY seq");
    expect(after.slice(0, ledger.length)).toEqual(ledger);
    expect(await stack.ok("GET", at)).toMatchObject({ name: null, balance: "0", suspended: true });
    await booksOk(stack);
    expect(await rows("SELECT DISTINCT calls, charge FROM rollups WHERE value = 'common'")).toEqual([
      { calls: "1", charge: "9" },
    ]);
    expect((await chat(stack, key.secret)).status).toBe(401);
    expect((await shared.api("GET", "/tenants/stays")).status).toBe(200);
    expectError(await stack.api("PUT", at, { suspended: false }), 409, undefined, /erased/);
    expectError(await stack.api("POST", `${at}/keys`, { name: "again" }), 409, undefined, /erased/);
    const revival = { tenants: { gone: { suspended: false } } };
    expectError(await stack.api("POST", "/configuration/preview", revival), 409, undefined, /erased/);
    await stack.ok("PUT", "/plans/later", { monthlyGrant: "9" });
    expectError(await stack.api("PUT", at, { plan: "later", name: "Back" }), 409, undefined, /erased/);
    await stack.ok("POST", "/tenant-changes", { tenants: ["gone"], plan: "starter" });
    await stack.ok("PUT", at, { plan: "later" });
    await stack.ok("DELETE", "/plans/monthly");
    expect(await stack.ok("GET", at)).toMatchObject({ plan: "later", balance: "0", suspended: true });
    for (const path of ["statements/2001-01", "calls", "entries", `past?at=${iso(Date.now())}`])
      await stack.ok("GET", `${at}/${path}`);
    await expect(rows("DELETE FROM audit_rows")).rejects.toThrow(/append-only/);
  });
});

test("a backup made under calls is restored with a rotated secret, and serves on its own balances", async () => {
  const key = await addTenant(stack, "acme");
  const admin = await addPerson(stack, { role: "admin" });
  const rotated = { ...stack.env, SLUICE_SECRET: randomBytes(32).toString("hex") };
  expect(
    (await sluice(["secret", "rotate"], { ...stack.env, SLUICE_NEW_SECRET: rotated.SLUICE_SECRET })).code,
  ).toBe(0);
  const newer = await stack.addProcess({ roles: ["gateway"], env: rotated });
  expect((await chat({ ...stack, url: newer.url }, key.secret)).status).toBe(200);
  await newer.kill("SIGINT");
  expect((await sluice(["secret", "retire"], stack.env)).output).toMatch(/not the newest/);
  expect((await sluice(["secret", "retire"], rotated)).code).toBe(0);
  await stack.launchProcess({ roles: ["worker"] }).printed(/SLUICE_SECRET is not the secret/);

  const file = join(folder, "sluice.dump");
  const astray = await sluice(["backup", join(folder, "missing", "sluice.dump")], rotated);
  expect([astray.code, astray.output]).toEqual([1, expect.stringContaining("There is no folder")]);
  let backedUp;
  void sluice(["backup", file], rotated).then((result) => (backedUp = result));
  for (let calls = 0; !backedUp && calls < 50; calls++)
    expect((await chat(stack, key.secret)).status).toBe(200);
  await until(() => backedUp);
  expect([backedUp.code, statSync(file).mode & 0o777], backedUp.output).toEqual([0, 0o600]);
  await stack.ok("POST", "/tenants/acme/grants", { amount: "1000" });
  const later = await stack.ok("POST", "/tenants/acme/keys", { name: "later" });
  expect((await sluice(["restore", file], rotated)).output).toMatch(/not empty/);
  await stack.main.kill("SIGINT");

  // A new cluster, which lacks the role, beside the Redis that knows of the grant and the key.
  const env = { ...rotated, DATABASE_URL: "", SLUICE_DATA_DIR: folder };
  const restored = await sluice(["restore", file], env);
  expect(restored.code, restored.output).toBe(0);
  const { url } = await stack.addProcess({ env });
  const copy = { ...stack, url };
  const cookie = admin.cookies.map(({ name, value }) => `${name}=${value}`).join("; ");
  const get = async (path: string) =>
    (await request(`${url}/api/v1${path}`, "GET", undefined, { cookie })).body;
  expect((await chat(copy, later.secret)).status).toBe(401);
  const { status, id } = await chat(copy, key.secret);
  expect(status).toBe(200);
  expect(await until(async () => (await get(`/tenants/acme/calls/${id}`)).charge)).toMatch(/[1-9]/);
  expect(Number(await stack.redis.hget(`${KEY_PREFIX}state:tenant:acme`, "booked"))).toBeLessThan(10e9);
  await until(async () => (await get("/books")).ok);

  const { DATABASE_URL } = parseEnv(readFileSync(join(folder, "stores.env"), "utf8"));
  const seen = await withPostgres(DATABASE_URL, async (client) => {
    await client.query("SET ROLE sluice_tenant; SET app.tenant = 'acme'");
    return (await client.query("SELECT DISTINCT tenant_id FROM entries")).rows;
  });
  expect(seen).toEqual([{ tenant_id: "acme" }]);
}, 120_000);
