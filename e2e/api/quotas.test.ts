import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MAX_IMPORT_ROWS } from "@/lib/contracts/imports";
import { addPerson } from "@/e2e/support/people";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { addTenant, allPages, bookedCall, chat, expectError } from "./support";

let stack: Stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

const tenant = (id: string) => stack.ok("GET", `/tenants/${id}`);
const actionsOf = async (id: string) =>
  (await allPages(stack, `/audit?tenant=${id}`)).map(({ action }) => action);
const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString();

test("the list filters, and pages in each order", async () => {
  await stack.ok("PUT", "/plans/listed", {});
  const key = await addTenant(stack, "l-c", { plan: "listed", name: "alpha" });
  await stack.ok("PUT", "/tenants/l-a", { plan: "listed", name: "Zulu Z", observe: true });
  await addTenant(stack, "l-d", { plan: "listed", suspended: true });
  await stack.ok("PUT", "/tenants/l-b", { plan: "listed", name: "Beta" });
  const call = await bookedCall(stack, key, "simulator");
  const list = (query: string) => allPages(stack, `/tenants?limit=1&plan=listed&${query}`);
  const ids = async (query: string) => (await list(query)).map(({ id }) => id.slice(2)).join("");
  const sorts = ["name", "created", "balance&order=desc", "charge&order=desc", "charge"];
  expect(await Promise.all(sorts.map((sort) => ids(`sort=${sort}`)))).toEqual([
    "cbda",
    "cadb",
    "dcba",
    "cdba",
    "abdc",
  ]);
  const statuses = ["active", "no-credit", "observed", "suspended"];
  expect(await Promise.all(statuses.map((status) => ids(`status=${status}`)))).toEqual([..."cbad"]);
  expect(await list("status=active")).toMatchObject([{ recentCharge: call.charge }]);
  expectError(await stack.api("GET", "/tenants?sort=balance&cursor=abc"), 400, "cursor");
});

test("a change in bulk is all or nothing, binds calls, and is audited for each tenant", async () => {
  const key = await addTenant(stack, "b-1");
  await stack.ok("PUT", "/tenants/b-2", { plan: "starter", limits: { rpm: 3 } });
  const change = (body: object) => stack.api("POST", "/tenant-changes", { tenants: ["b-1", "b-2"], ...body });
  expectError(await change({ tenants: ["b-1", "nobody"], suspended: true }), 400, undefined, /nobody/);
  expectError(await change({ plan: "nope", suspended: true }), 400, "plan");
  expect((await chat(stack, key.secret)).status).toBe(200);
  await stack.ok("PUT", "/plans/bulk", {});
  expect((await change({ plan: "bulk", suspended: true })).body).toEqual({ changed: 2 });
  expect((await change({ suspended: true })).body).toEqual({ changed: 0 });
  expect((await chat(stack, key.secret)).status).toBe(403);
  expect(await tenant("b-2")).toMatchObject({
    plan: "bulk",
    suspended: true,
    limits: { rpm: 3 },
    version: 2,
  });
  expect(await actionsOf("b-2")).toEqual(["tenant.change", "tenant.put"]);
});

test.each([
  ["/tenants/raced", { plan: "starter" }],
  ["/plans/raced", {}],
])("of racing edits to one version of %s, one is saved", async (path, fields) => {
  expectError(await stack.api("PUT", path, fields, { "if-match": "1" }), 409, "if-match", /does not exist/);
  const { version } = await stack.ok("PUT", path, fields);
  expect((await stack.ok("PUT", path, fields)).version).toBe(version);
  const answers = await Promise.all(
    [2, 3, 4, 5].map((weight) => stack.api("PUT", path, { weight }, { "if-match": `"${version}"` })),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
  expect(await stack.ok("GET", path)).toEqual(answers.find(({ status }) => status === 200)!.body);
});

describe("a boost", () => {
  const boost = (id: string, fields = {}) =>
    stack.api("POST", `/tenants/${id}/boosts`, {
      limits: { rpd: 5000 },
      reason: "Launch",
      expiresAt: inHours(1),
      ...fields,
    });

  test("binds the next call, shows in the levels, and can be ended early", async () => {
    const { secret } = await addTenant(stack, "boosted", { limits: { rpd: 1 } });
    const statuses = async () => [(await chat(stack, secret)).status, (await chat(stack, secret)).status];
    expect(await statuses()).toEqual([200, 429]);
    const { id } = (await boost("boosted", { limits: { rpd: 10 } })).body;
    expect(await statuses()).toEqual([200, 200]);
    expect(await stack.ok("GET", "/tenants/boosted/limits")).toMatchObject({
      standing: { rpd: 1 },
      inForce: { rpd: 10, rpm: 120 },
      used: { rpd: 3 },
      boosts: [{ status: "active", reason: "Launch", createdBy: "admin-token" }],
    });
    const viewer = await addPerson(stack, { tenants: { boosted: "viewer" } });
    const seen = await viewer.api("GET", "/tenants/boosted/limits");
    expect(seen.body.boosts).toMatchObject([{ id }]);
    expect(seen.text).not.toMatch(/Launch|admin-token/);

    expectError(await stack.api("DELETE", `/tenants/starter/boosts/${id}`), 404);
    await stack.ok("DELETE", `/tenants/boosted/boosts/${id}`);
    expect(await statuses()).toEqual([429, 429]);
    expect((await actionsOf("boosted")).slice(0, 2)).toEqual(["boost.end", "boost.create"]);
  });

  test("runs out in a gateway that has it cached, with nothing published", async () => {
    const { secret } = await addTenant(stack, "expiring", { limits: { rpd: 1, rpm: 9999 } });
    await boost("expiring");
    await stack.pg.query("UPDATE boosts SET expires_at = now() + '700 ms' WHERE tenant_id = 'expiring'");
    await stack.ok("PUT", "/tenants/expiring", { name: "Published anew" });
    await until(async () => (await chat(stack, secret)).status === 429);
    expect(await stack.ok("GET", "/tenants/expiring/limits")).toMatchObject({
      inForce: { rpd: 1 },
      boosts: [{ status: "expired" }],
    });
  });

  test("must raise a limit that exists, for a bounded time", async () => {
    await stack.ok("PUT", "/tenants/modest", { plan: "starter", limits: { rpd: 100 } });
    expectError(await boost("modest", { limits: {} }), 400, "limits");
    expectError(await boost("modest", { limits: { rpd: 100 } }), 400, "limits.rpd", /above/);
    expectError(await boost("modest", { limits: { inputTpd: 5 } }), 400, "limits.inputTpd", /no such limit/);
    for (const hours of [-1, 91 * 24])
      expectError(await boost("modest", { expiresAt: inHours(hours) }), 400, "expiresAt");
  });
});

describe("observed tenants", () => {
  const enforce = (tenants: object[], fields = {}) =>
    stack.api("POST", "/enforcements", { tenants, ...fields });
  const undo = (id: number) => stack.api("POST", `/enforcements/${id}/undo`);
  beforeAll(() => stack.ok("PUT", "/plans/trial", { observe: true }));

  test("get suggestions and a replay from their traffic", async () => {
    await bookedCall(stack, await addTenant(stack, "o-busy", { plan: "trial" }), "simulator", {
      usage: { prompt_tokens: 100_000, completion_tokens: 5 },
    });
    const observed = await allPages(stack, "/observed-tenants?limit=1&headroomPercent=25");
    const { peaks, suggested } = observed.find(({ id }) => id === "o-busy");
    expect(suggested).toEqual({
      rpm: 2,
      inputTpm: 130_000,
      outputTpm: 20_000,
      rpd: 2,
      inputTpd: 130_000,
      outputTpd: 20_000,
    });
    expect(await stack.ok("GET", "/tenants/o-busy/peaks")).toEqual(peaks);
    const replay = (limit: number) => stack.ok("GET", `/tenants/o-busy/replay?maxWaitMs=0&inputTpm=${limit}`);
    expect(await replay(100_000)).toMatchObject({ calls: 1, refused: 0 });
    expect(await replay(99_999)).toMatchObject({ calls: 1, refused: 1, tightest: "inputTpm" });
  });

  test("are enforced all or none, and an undo spares later edits", async () => {
    const { secret } = await addTenant(stack, "o-1", { plan: "trial", limits: { rpm: 50 } });
    await stack.ok("PUT", "/tenants/o-2", { plan: "starter", observe: true });
    const before = await tenant("o-1");
    const rows = ["o-1", "o-2"].map((id) => ({ id, limits: { rpm: 5, rpd: 1 } }));
    expectError(await enforce(rows), 409, undefined, /o-2 has no credit/);
    expectError(await enforce([{ id: "o-1", version: 7 }]), 409, undefined, /has changed/);
    expect(await tenant("o-1")).toEqual(before);

    const { id } = (await enforce(rows, { allowNoCredit: true })).body;
    expectError(await enforce(rows), 409, undefined, /not being observed/);
    expect([(await chat(stack, secret)).status, (await chat(stack, secret)).status]).toEqual([200, 429]);
    await stack.ok("PUT", "/tenants/o-2", { limits: { rpm: 8, concurrency: 2 } });
    expect((await undo(id)).body.kept).toEqual([{ tenant: "o-2", fields: ["rpm"] }]);
    const [one, two] = [await tenant("o-1"), await tenant("o-2")];
    expect([one.observe, one.limits, two.observe, two.limits]).toEqual([
      null,
      { rpm: 50 },
      true,
      { rpm: 8, concurrency: 2 },
    ]);
    expect((await chat(stack, secret)).status).toBe(200);
    expectError(await undo(id), 409, undefined, /already/);
  });

  test("have credit from their plan's monthly grant", async () => {
    await stack.ok("PUT", "/plans/o-monthly", { monthlyGrant: "1000" });
    await stack.ok("PUT", "/tenants/o-monthly", { plan: "o-monthly", observe: true });
    const observed = await allPages(stack, "/observed-tenants?limit=50");
    expect(observed.find(({ id }) => id === "o-monthly")).toMatchObject({ hasCredit: true });
    expect((await enforce([{ id: "o-monthly" }])).status).toBe(200);
  });

  test("have credit while they are postpaid and within their credit limit", async () => {
    await stack.ok("PUT", "/tenants/o-postpaid", { plan: "starter", observe: true, creditLimit: "0.5" });
    const observed = await allPages(stack, "/observed-tenants?limit=50");
    expect(observed.find(({ id }) => id === "o-postpaid")).toMatchObject({ balance: "0", hasCredit: true });
    expect((await enforce([{ id: "o-postpaid" }])).status).toBe(200);
    const listed = async (status: string) =>
      (await stack.ok("GET", `/tenants?search=o-postpaid&status=${status}`)).items.length;
    expect([await listed("active"), await listed("no-credit")]).toEqual([1, 0]);
    await stack.ok("PUT", "/tenants/o-postpaid", { creditLimit: null });
    expect([await listed("active"), await listed("no-credit")]).toEqual([0, 1]);
  });

  test("stay enforced when an earlier enforcement is undone", async () => {
    await addTenant(stack, "o-twice", { plan: "trial" });
    const first = (await enforce([{ id: "o-twice" }])).body;
    await stack.ok("PUT", "/tenants/o-twice", { observe: true });
    await enforce([{ id: "o-twice" }]);
    expect((await undo(first.id)).body.kept).toEqual([{ tenant: "o-twice", fields: ["observe"] }]);
    expect((await tenant("o-twice")).observe).toBe(false);
  });
});

describe("an import", () => {
  const send = (path: string, csv: string, headers = {}) =>
    stack.api("POST", `/tenant-imports${path}`, csv, { "content-type": "text/csv", ...headers });

  test("is previewed row by row, and one bad row stops it all", async () => {
    await stack.ok("PUT", "/tenants/i-old", { plan: "starter", name: "Old", limits: { rpm: 5, rpd: 9 } });
    await stack.ok("PUT", "/tenants/i-same", { plan: "starter" });
    const good = "ID,Plan,RPM,RPD\ni-new,starter,7,\ni-old,,inherit,\ni-same,starter,,\n";
    const bad = `${good}i-bad,gold,many,\ni-new,starter,,\ni-planless,,,\n`;
    expect((await send("/preview", bad)).body.rows).toMatchObject([
      { line: 2, outcome: "create" },
      { outcome: "update", changes: [{ field: "rpm", before: 5, after: null }] },
      { outcome: "unchanged" },
      { line: 5, outcome: "error", errors: [{ column: "RPM" }, { column: "Plan" }] },
      { errors: [{ column: "ID", message: '"i-new" is on line 2 as well.' }] },
      { errors: [{ column: "Plan" }] },
    ]);
    expectError(await send("", bad), 400, undefined, /Line 5, RPM: "many".* 4 problems/);
    expectError(await stack.api("GET", "/tenants/i-new"), 404);

    const { digest } = (await send("/preview", good)).body;
    await stack.ok("PUT", "/tenants/i-old", { limits: { rpm: 6 } });
    expectError(await send("", good, { "if-match": digest }), 409, "if-match");
    expect((await send("", good)).body.counts).toEqual({ create: 1, update: 1, unchanged: 1, error: 0 });
    const old = await tenant("i-old");
    expect([old.name, old.limits]).toEqual(["Old", { rpd: 9 }]);
    expect([await actionsOf("i-new"), await actionsOf("i-same")]).toEqual([
      ["tenant.import"],
      ["tenant.put"],
    ]);
  });

  test("grants an opening credit once, however often it runs", async () => {
    const csv = 'id,plan,opening credit\ni-paid,starter,"$1,250.50"\n';
    const answers = await Promise.all([send("", csv), send("", csv), send("", csv)]);
    expect(answers.map(({ body }) => body.credit).sort()).toEqual(["0", "0", "1250.5"]);
    expectError(await send("", csv.replace("250", "300")), 400, undefined, /\$1250.5 already/);
    expect((await tenant("i-paid")).balance).toBe("1250.5");
    const { secret } = await stack.ok("POST", "/tenants/i-paid/keys", { name: "first" });
    expect((await chat(stack, secret)).status).toBe(200);
  });

  test("refuses a file over a limit", async () => {
    const rows = Array.from({ length: MAX_IMPORT_ROWS + 1 }, (_, index) => `many-${index},starter,1\n`);
    expectError(await send("/preview", `id,plan,credit\n${rows.join("")}`), 413, undefined, /rows. Split/);
    expectError(await send("", "x".repeat(4 * 1024 * 1024 + 1)), 413);
  });
});
