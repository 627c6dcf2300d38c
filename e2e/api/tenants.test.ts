import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { addTenant, allPages, chat, expectError } from "./support";

let stack: Stack;
beforeAll(async () => void (stack = await startStack({ cuttable: true })));
afterAll(() => stack.stop());

describe("tenants", () => {
  test("a read shows the tenant's own terms, its plan's, and those in force", async () => {
    await stack.ok("PUT", "/plans/pro", {
      limits: { rpm: 600, rpd: 5000 },
      weight: 3,
      markupPercent: "20",
      bulkLimits: { rpd: 80_000, concurrency: 4 },
      observe: true,
      vendors: ["azure"],
      regions: ["us"],
    });
    await stack.ok("PUT", "/tenants/acme", {
      plan: "pro",
      limits: { rpm: 900 },
      bulkLimits: { concurrency: 8 },
      weight: 5,
      vendors: ["groq"],
      regions: ["eu"],
    });
    await stack.ok("PUT", "/tenants/acme", { weight: null, vendors: null, maxWaitMs: 0, observe: false });
    expect(await stack.ok("GET", "/tenants/acme")).toEqual({
      id: "acme",
      name: null,
      plan: "pro",
      suspended: false,
      limits: { rpm: 900 },
      bulkLimits: { concurrency: 8 },
      weight: null,
      maxWaitMs: 0,
      markupPercent: null,
      observe: false,
      vendors: null,
      regions: ["eu"],
      ownKeyFallback: false,
      creditLimit: null,
      timeZone: "UTC",
      planTerms: {
        creditLimit: "0",
        vendors: ["azure"],
        regions: ["us"],
        limits: { rpm: 600, rpd: 5000 },
        bulkLimits: { rpd: 80_000, concurrency: 4 },
        weight: 3,
        maxWaitMs: 10_000,
        markupPercent: "20",
        observe: true,
      },
      terms: {
        creditLimit: "0",
        vendors: ["azure"],
        regions: ["eu"],
        limits: { rpm: 900, rpd: 5000 },
        bulkLimits: { rpd: 80_000, concurrency: 8 },
        weight: 3,
        maxWaitMs: 0,
        markupPercent: "20",
        observe: false,
      },
      balance: "0",
      version: 2,
      createdAt: expect.any(String),
    });
  });

  test("the list pages, and searches ids and names as plain text", async () => {
    const ids = ["shop-a", "shop-b", "shop-c", "shop-d", "shop-e"];
    for (const id of ids) await stack.ok("PUT", `/tenants/${id}`, { plan: "starter" });
    await stack.ok("PUT", "/tenants/shop-c", { name: "100% Wool 🐑" });
    await stack.ok("POST", "/tenants/shop-c/grants", { amount: "1.50" });
    const search = (text: string) => allPages(stack, `/tenants?limit=2&search=${encodeURIComponent(text)}`);
    expect((await search("SHOP")).map(({ id }) => id)).toEqual(ids);
    for (const text of ["wool", "%", "🐑"]) {
      expect(await search(text)).toMatchObject([{ id: "shop-c", plan: "starter", balance: "1.5" }]);
    }
    expect([await search("shop_"), await search("\\")]).toEqual([[], []]);
    expectError(await stack.api("GET", "/tenants?search=a%00"), 400, "search");
    expectError(await stack.api("GET", "/tenants?limit=1000"), 400, "limit");
  });

  test.each(["", "/keys", "/grants", "/entries", "/balance", "/calls", "/usage"])(
    "an unknown tenant%s is 404",
    async (path) => {
      expectError(await stack.api("GET", `/tenants/nobody${path}`), 404, undefined, /nobody/);
      expectError(await stack.api("GET", `/tenants/a%00${path}`), 404, "tenant");
    },
  );
});

describe("keys", () => {
  test("only the creating answer has the secret, and the list pages newest first", async () => {
    const first = await addTenant(stack, "keyed");
    const { secret, ...second } = await stack.ok("POST", "/tenants/keyed/keys", {
      name: "b",
      limits: { rpm: 5 },
    });
    expect(second).toMatchObject({ hint: secret.slice(-4), limits: { rpm: 5 }, revokedAt: null });
    expect(await allPages(stack, "/tenants/keyed/keys?limit=1")).toEqual([
      second,
      { ...first, secret: undefined },
    ]);
  });

  test("revoking binds the next call, is harmless twice, and is 404 through another tenant", async () => {
    const key = await addTenant(stack, "revoker");
    expectError(await stack.api("DELETE", `/tenants/starter/keys/${key.id}`), 404);
    expect((await chat(stack, key.secret)).status).toBe(200);
    const revoked = await stack.ok("DELETE", `/tenants/revoker/keys/${key.id}`);
    expect((await chat(stack, key.secret)).status).toBe(401);
    expect(revoked.revokedAt).not.toBeNull();
    // Its last call may have been booked in between.
    const again = await stack.ok("DELETE", `/tenants/revoker/keys/${key.id}`);
    expect({ ...again, lastUsedAt: revoked.lastUsedAt }).toEqual(revoked);
  });
});

describe("grants", () => {
  const grant = (tenant: string, body: object, key?: string) =>
    stack.api("POST", `/tenants/${tenant}/grants`, body, { "idempotency-key": key });

  test("racing requests with one Idempotency-Key make one grant", async () => {
    for (const id of ["payer", "other"]) await stack.ok("PUT", `/tenants/${id}`, { plan: "starter" });
    const answers = await Promise.all(
      Array.from({ length: 24 }, (_, index) => grant("payer", { amount: "25.00" }, `order-${index % 2}`)),
    );
    expect(answers.map(({ status }) => status)).toEqual(Array(24).fill(200));
    expect(new Set(answers.map(({ text }) => text)).size).toBe(2);

    expectError(await grant("payer", { amount: "26" }, "order-0"), 409, "idempotency-key");
    expectError(await grant("payer", { amount: "25", note: "other" }, "order-0"), 409, "idempotency-key");
    expect(await stack.ok("GET", "/tenants/payer/balance")).toEqual({
      balance: "50",
      held: "0",
      unbooked: "0",
      unposted: "0",
      owed: "0",
      creditLimit: "0",
      spendable: "50",
      renewal: null,
    });
    expect((await stack.ok("GET", "/audit?tenant=payer")).items).toHaveLength(3);
    await grant("other", { amount: "1" }, "order-0");
    expect((await stack.ok("GET", "/tenants/other/balance")).balance).toBe("1");
  });

  test("amounts are exact, and each grant is one entry", async () => {
    await stack.ok("PUT", "/tenants/exact", { plan: "starter" });
    for (const amount of ["0.1", "0.2", "900000000.000000001"]) await grant("exact", { amount });
    expect(await allPages(stack, "/tenants/exact/entries?limit=2")).toMatchObject([
      { seq: 3, kind: "grant", debit: "grants", credit: "tenant", balanceAfter: "900000000.300000001" },
      { seq: 2, amount: "0.2", balanceAfter: "0.3" },
      { seq: 1, amount: "0.1", balanceAfter: "0.1" },
    ]);
    for (const amount of ["0.00", "-1", 5, "1,000", "100000000"])
      expectError(await grant("exact", { amount }), 400, "amount");
    expect((await allPages(stack, "/tenants/exact/grants?limit=2")).map(({ entry }) => entry)).toEqual([
      3, 2, 1,
    ]);
    expectError(await grant("nobody", { amount: "1" }), 404);
    await until(async () => (await stack.ok("GET", "/books")).ok);
  });
});

test("each change leaves one audit row, and a refused one leaves none", async () => {
  const key = await addTenant(stack, "audited");
  await stack.ok("PUT", "/tenants/audited", { limits: { rpm: 5 } });
  await stack.api("PUT", "/tenants/audited", { plan: "nope" });
  await stack.ok("DELETE", `/tenants/audited/keys/${key.id}`);
  expect(await allPages(stack, "/audit?tenant=audited&limit=2")).toMatchObject([
    { action: "key.revoke", subject: `tenants/audited/keys/${key.id}`, before: { revokedAt: null } },
    { action: "tenant.put", actor: "admin-token", before: { limits: {} }, after: { limits: { rpm: 5 } } },
    { action: "key.create", before: null, after: { id: key.id } },
    { action: "grant.create", after: { amount: "10" } },
    { action: "tenant.put", subject: "tenants/audited", before: null },
  ]);
});

test("a change whose audit row cannot be written does not happen", async () => {
  await stack.pg.query("ALTER TABLE audit_rows ADD CHECK (subject <> 'tenants/unaudited')");
  expectError(await stack.api("PUT", "/tenants/unaudited", { plan: "starter" }), 500, undefined, /log/);
  expectError(await stack.api("GET", "/tenants/unaudited"), 404);
});

describe("outages", () => {
  test("without Redis a change stands with a 202, and binds calls once Redis is back", async () => {
    const key = await addTenant(stack, "late");
    await stack.stopRedis();
    const answer = await stack.api("PUT", "/tenants/late", { suspended: true });
    const balance = await stack.api("GET", "/tenants/late/balance");
    await stack.startRedis();
    expect([answer.status, answer.headers.get("x-sluice-published"), answer.body.suspended]).toEqual([
      202,
      "false",
      true,
    ]);
    expectError(balance, 503, undefined, /Redis/);
    await until(async () => (await chat(stack, key.secret)).status === 403);
    await until(async () => (await stack.pg.query("SELECT FROM publications WHERE pending")).rowCount === 0);
  });

  test("without Postgres reads and changes get a clear 503", async () => {
    stack.cutPostgres();
    const answers = [await stack.api("GET", "/tenants/starter"), await stack.api("PUT", "/plans/away", {})];
    await stack.restorePostgres();
    for (const answer of answers) expectError(answer, 503, undefined, /Postgres/);
    await until(() => stack.ok("PUT", "/plans/away", {}));
  });
});
