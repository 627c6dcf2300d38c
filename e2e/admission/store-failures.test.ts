import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import {
  booked,
  CENT,
  expectBooksOk,
  newCustomer,
  startProvider,
  times,
  withStatus,
  type Provider,
} from "./support";

let stack: Stack, provider: Provider;
const customer = (options?) => newCustomer(stack, provider, { prices: CENT, credit: "1", ...options });
const ONE_CENT_CALL = { max_tokens: 1000, used: [10, 1000] };
const JOURNAL_CAP = 40;
const untilServed = (acme, fields, options?) =>
  until(async () => {
    const result = await acme.call(fields, options);
    return result.status !== 503 && result;
  });

beforeAll(async () => {
  const env = { SLUICE_JOURNAL_CAP: String(JOURNAL_CAP) };
  [stack, provider] = await Promise.all([startStack({ env, cuttable: true }), startProvider()]);
});
afterEach(async () => {
  provider.release();
  await stack.untilReady();
  await expectBooksOk(stack);
});
afterAll(async () => {
  provider.close();
  await stack.stop();
});

describe.each([
  ["stopped", () => stack.stopRedis("SIGKILL"), () => stack.startRedis()],
  ["frozen", () => stack.pauseRedis(), () => stack.resumeRedis()],
])("while Redis is %s", (_, goAway, comeBack) => {
  test("new calls get 503 and reach no provider, and running calls finish and are booked later", async () => {
    const acme = await customer();
    const running = await acme.stream({ ...ONE_CENT_CALL, park: true });
    await goAway();
    for (const refused of await times(5, () => acme.call())) {
      expect([refused.status, refused.code, refused.header("retry-after")]).toEqual([
        503,
        "unavailable",
        "1",
      ]);
    }
    expect((await fetch(`${stack.url}/readyz`)).status).toBe(503);
    provider.release();
    expect(await running.finish()).toBe("Hello");

    await comeBack();
    expect(await booked(stack, running.id)).toMatchObject({ status: "ok", charge: "0.01" });
    await acme.expectBalance("0.99");
    expect(acme.received()).toHaveLength(1);
  });
});

describe.each([
  ["wiped", () => stack.wipeRedis()],
  ["killed and restarted", () => stack.restartRedis("SIGKILL")],
])("after Redis is %s", (_, fail) => {
  test("running calls still hold their credit, and revoked keys stay revoked", async () => {
    const acme = await customer({ credit: "0.015" });
    const revoked = await stack.ok("POST", `/tenants/${acme.id}/keys`, { name: "old" });
    await stack.ok("DELETE", `/tenants/${acme.id}/keys/${revoked.id}`);
    const running = await acme.stream({ ...ONE_CENT_CALL, park: true });
    await fail();
    expect((await untilServed(acme, ONE_CENT_CALL)).code).toBe("credit_held");
    expect((await acme.call({}, { secret: revoked.secret })).status).toBe(401);
    provider.release();
    await running.finish();
    await acme.expectBalance("0.005");
  });

  test("settlements that were not yet booked are booked once", async () => {
    const acme = await customer();
    stack.cutPostgres();
    expect(withStatus(await times(10, () => acme.call(ONE_CENT_CALL)), 200)).toHaveLength(10);
    await fail();
    await stack.restorePostgres();
    await acme.expectBalance("0.9");
  });

  test("a spent daily limit stays spent", async () => {
    const acme = await customer({ plan: { limits: { rpd: 3 } } });
    await times(2, () => acme.call(ONE_CENT_CALL));
    await acme.expectBalance("0.98");
    await fail();
    expect((await untilServed(acme, {})).status).toBe(200);
    expect(await acme.call()).toMatchObject({ status: 429, param: "rpd" });
  });

  test("under load, exactly the delivered answers are charged", async () => {
    const acme = await customer({ credit: "1000" });
    let delivered = 0;
    let calling = true;
    const load = times(8, async () => {
      while (calling) if ((await acme.call({ max_tokens: 1000, used: [1, 1] })).status === 200) delivered++;
    });
    await until(() => delivered > 30);
    await fail();
    const before = delivered;
    await until(() => delivered > before + 60);
    calling = false;
    await load;
    await acme.expectBalance(String((1e8 - delivered) / 1e5));
  });
});

test("a primary that failed over and back, and lost writes, is restored though its process is the same", async () => {
  const acme = await customer();
  const [, ownPort] = await stack.redis.config("GET", "port");
  // Together, so that no script finds it a replica.
  await stack.redis
    .pipeline()
    .replicaof("127.0.0.1", ownPort)
    .replicaof("NO", "ONE")
    .del(`{sluice}:state:tenant:${acme.id}`)
    .exec();
  expect((await untilServed(acme, ONE_CENT_CALL)).status).toBe(200);
  await acme.expectBalance("0.99");
});

test("while Postgres is away, calls go on until the journal is full, and are booked when it is back", async () => {
  const acme = await customer();
  await until(async () => (await stack.redis.xlen("{sluice}:journal")) === 0);
  stack.cutPostgres();
  for (let made = 0; made < JOURNAL_CAP; made++) expect((await acme.call(ONE_CENT_CALL)).status).toBe(200);
  expect(await acme.call()).toMatchObject({
    status: 503,
    message: expect.stringContaining("waiting to be booked"),
  });
  await stack.restorePostgres();
  await acme.expectBalance("0.6");
  // The balance shows a booking at its commit, a moment before the journal is cleared.
  expect((await untilServed(acme)).status).toBe(200);
});

test("unbooked charges count against the balance", async () => {
  const acme = await customer({ credit: "0.02" });
  stack.cutPostgres();
  const statuses = [];
  for (let made = 0; made < 3; made++) statuses.push((await acme.call(ONE_CENT_CALL)).status);
  await stack.restorePostgres();
  expect(statuses).toEqual([200, 200, 402]);
  await acme.expectBalance("0");
});

test("a Redis that is out of memory is booked empty again", async () => {
  const acme = await customer();
  stack.cutPostgres();
  await times(10, () => acme.call(ONE_CENT_CALL));
  await stack.redis.config("SET", "maxmemory", "1");
  await stack.restorePostgres();
  await until(async () => (await stack.redis.xlen("{sluice}:journal")) === 0).finally(() =>
    stack.redis.config("SET", "maxmemory", "0"),
  );
  await acme.expectBalance("0.9");
});

test("a Postgres that has gone back in time overrules Redis", async () => {
  const acme = await customer({ credit: "0.02" });
  await times(3, () => stack.ok("POST", `/tenants/${acme.id}/grants`, { amount: "10" }));
  await stack.pg.query(`BEGIN; SET LOCAL session_replication_role = replica;
    DELETE FROM grants WHERE tenant_id = '${acme.id}' AND entry_seq > 1;
    DELETE FROM entries WHERE tenant_id = '${acme.id}' AND seq > 1;
    DELETE FROM seals WHERE tenant_id = '${acme.id}';
    UPDATE accounts SET seq = 1, balance = 20000000,
      remainders = (SELECT move_credit('{}', grant_ids, moved) FROM entries WHERE tenant_id = '${acme.id}')
    WHERE tenant_id = '${acme.id}'; COMMIT`);
  await acme.call(ONE_CENT_CALL);
  await acme.expectBalance("0.01");
  expect((await untilServed(acme, { max_tokens: 2000 })).status).toBe(402);
});
