import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { useStoresInProcess, type Stores } from "@/e2e/support/stores";
import { MINUTE_MS } from "@/lib/core/time";
import { commitAndPublish } from "@/lib/publishing/commit";
import { closeRedis } from "@/lib/stores/redis";
import { closePostgres, withTenant } from "@/lib/stores/postgres";

let stores: Stores;
const column = async (sql: string) => (await stores.pg.query({ text: sql, rowMode: "array" })).rows.flat();

beforeAll(async () => {
  stores = await useStoresInProcess();
  await stores.pg.query(`
    INSERT INTO plans (id) VALUES ('pro');
    INSERT INTO tenants (id, plan_id) VALUES ('one', 'pro'), ('two', 'pro');
    INSERT INTO accounts (tenant_id) SELECT id FROM tenants;
    INSERT INTO entries (tenant_id, kind, debit, credit, amount) SELECT id, 'grant', 'grants', 'tenant', 5 FROM tenants;
    INSERT INTO keys (id, tenant_id, name, hash, hint) SELECT id, id, id, id, id FROM tenants`);
});
afterAll(async () => {
  await Promise.all([closePostgres(), closeRedis()]);
  await stores.stop();
});

describe("row-level security", () => {
  test("covers every table that has a tenant_id", async () => {
    const { rows } = await stores.pg.query(`
      SELECT relname, relrowsecurity AND EXISTS (
        SELECT FROM pg_policies WHERE tablename = relname AND qual LIKE '(tenant_id = %app.tenant%') AS guarded
      FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
      WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND attname = 'tenant_id'`);
    expect(rows.map(({ relname }) => relname)).toEqual(expect.arrayContaining(["calls", "entries", "keys"]));
    expect(rows.filter(({ guarded }) => !guarded)).toEqual([]);
  });

  test("shows one tenant to a query that forgets its tenant", async () => {
    for (const id of ["one", "two"]) {
      const seen = await withTenant(id, async (tx) => [
        ...(await tx.tenant.findMany()).map((row) => row.id),
        ...[...(await tx.key.findMany()), ...(await tx.entry.findMany())].map((row) => row.tenantId),
      ]);
      expect(seen).toEqual([id, id, id]);
    }
  });

  test.each(["SELECT FROM providers", "SELECT FROM users", "DELETE FROM keys"])("refuses %s", async (sql) => {
    await expect(withTenant("one", (tx) => tx.$executeRawUnsafe(sql))).rejects.toThrow(/permission denied/);
  });
});

describe("the database, even for a superuser,", () => {
  const entry = (values: string) =>
    `INSERT INTO entries (tenant_id, kind, debit, credit, amount) VALUES (${values})`;

  test.each<[string, RegExp]>([
    ["UPDATE entries SET amount = 1", /append-only/],
    ["DELETE FROM entries", /append-only/],
    ["TRUNCATE entries", /append-only/],
    ...["grants", "prices", "rates", "audit_rows"].map(
      (table) => [`DELETE FROM ${table}`, /append-only/] as never,
    ),
    ["UPDATE accounts SET balance = 100", /only an entry/],
    [entry("'one', 'grant', 'grants', 'tenant', -1"), /check constraint/],
    [entry("'one', 'charge', 'tenant', 'tenant', 1"), /double_entry/],
    [entry("'nobody', 'grant', 'grants', 'tenant', 1"), /no account/],
  ])("refuses %s", async (sql, cause) => {
    await expect(stores.pg.query(sql)).rejects.toThrow(cause);
    expect(await column("SELECT balance FROM accounts")).toEqual(["5", "5"]);
  });
});

test("an alert that commits late is numbered last, so that no inbox has read past it", async () => {
  const insert = `INSERT INTO alerts (kind, key, for_operator, for_tenant, title, text, of_tenant, lasts, facts)
    VALUES ('test', $1, true, false, '', '', false, false, '{}')`;
  const late = await stores.pg.connect();
  await late.query("BEGIN");
  await late.query(insert, ["late"]);
  await stores.pg.query(insert, ["prompt"]);
  await late.query("COMMIT");
  late.release();
  expect(await column("SELECT key FROM alerts ORDER BY id")).toEqual(["prompt", "late"]);
});

test("a change may take minutes, as applying thousands of tenants does on a busy machine", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await commitAndPublish(async (tx) => {
    await vi.advanceTimersByTimeAsync(5 * MINUTE_MS);
    await tx.plan.create({ data: { id: "slow" } });
  });
  expect(await column("SELECT id FROM plans ORDER BY id")).toEqual(["pro", "slow"]);
});
