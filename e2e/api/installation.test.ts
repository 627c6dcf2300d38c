import { afterAll, beforeAll, expect, test } from "vitest";
import { useStoresInProcess, type Stores } from "@/e2e/support/stores";
import { KEY_PREFIX } from "@/lib/admission/scripts";
import { completeSetup, isSetupTokenValid, issueSetupToken } from "@/lib/api/setup";
import { clearPending, markPending } from "@/lib/publishing/outbox";
import { publishEverything, publishPending } from "@/lib/publishing/publish";
import { createStarter } from "@/lib/publishing/starter";
import { joinInstallation } from "@/lib/runtime/installation";
import { closePostgres, db } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";

let stores: Stores;
beforeAll(async () => {
  stores = await useStoresInProcess();
  await joinInstallation();
});
afterAll(async () => {
  await Promise.all([closePostgres(), closeRedis()]);
  await stores.stop();
});

const pending = () => db().publication.count({ where: { pending: true } });

test("copies that start together make one starter, and publish it", async () => {
  const starters = await Promise.all([createStarter(), createStarter(), createStarter()]);
  expect(starters.filter(Boolean)).toEqual([
    { key: expect.stringMatching(/^sk-sluice-/), model: "simulator" },
  ]);
  expect([await db().key.count(), await db().grant.count(), await pending()]).toEqual([1, 1, 0]);
});

test("only the newest setup token works, and only once", async () => {
  const admin = { name: "Admin", email: "admin@example.com", password: "a long enough password" };
  const [old, token] = [(await issueSetupToken())!, (await issueSetupToken())!];
  expect(await Promise.all([old, "", token].map((each) => isSetupTokenValid(each)))).toEqual([
    false,
    false,
    true,
  ]);
  expect(JSON.stringify(await db().installation.findMany())).not.toContain(token);
  await expect(completeSetup({ ...admin, token: old })).rejects.toMatchObject({ code: "forbidden" });
  await expect(completeSetup({ ...admin, token, password: "short" })).rejects.toMatchObject({
    field: "password",
  });

  const racers = await Promise.allSettled(
    [1, 2, 3, 4].map((n) => completeSetup({ ...admin, token, email: `admin${n}@example.com` })),
  );
  expect(racers.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
  expect(await db().user.findMany()).toMatchObject([
    { role: "admin", passwordHash: expect.stringMatching(/^scrypt\$/) },
  ]);
  expect([await isSetupTokenValid(token), await issueSetupToken()]).toEqual([false, null]);
  expect(JSON.stringify((await stores.pg.query("SELECT * FROM audit_rows")).rows)).not.toContain("scrypt");
});

test("a document that changes while it is being published stays pending", async () => {
  await markPending(db(), ["catalog"]);
  const sent = await db().publication.findMany({ where: { pending: true } });
  await markPending(db(), ["catalog"]);
  await clearPending(sent);
  expect(await pending()).toBe(1);
});

test("a backlog of several pages is published whole, and again after a wipe", async () => {
  await stores.pg.query(`
    INSERT INTO tenants (id, plan_id) SELECT 't' || n, 'starter' FROM generate_series(1, 1200) AS n;
    INSERT INTO accounts (tenant_id) SELECT id FROM tenants WHERE id <> 'starter';
    INSERT INTO publications SELECT 'tenant:' || id, 1, true FROM tenants WHERE id <> 'starter'`);
  const published = () => stores.redis.hlen(`${KEY_PREFIX}documents`);
  const all = await db().publication.count();
  await publishPending();
  expect([await pending(), await published()]).toEqual([0, all]);
  await stores.wipeRedis();
  await publishEverything();
  expect(await published()).toBe(all);
});
