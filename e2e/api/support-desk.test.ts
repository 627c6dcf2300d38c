import { afterAll, beforeAll, expect, test } from "vitest";
import { addPerson } from "@/e2e/support/people";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { SAMPLES_KEPT } from "@/lib/contracts/support";
import { newCallId } from "@/lib/core/ids";
import { SAMPLED } from "@/lib/gateway/refusal-counter";
import { addTenant, bookedCall, chat, expectError, lastAudit, PROVIDER } from "./support";

let stack: Stack;
let support: Awaited<ReturnType<typeof addPerson>>;
beforeAll(async () => {
  stack = await startStack();
  support = await addPerson(stack, { role: "support" });
  await stack.ok("PUT", "/plans/open", { maxWaitMs: 0, models: ["simulator"] });
});
afterAll(() => stack.stop());

const tenant = (id: string, fields = {}) => addTenant(stack, id, { plan: "open", ...fields });
const blockers = async (id: string) => (await support.api("GET", `/tenants/${id}/diagnosis`)).body.blockers;
const blockedBy = (id: string, title: RegExp) =>
  until(async () => (await blockers(id)).find((each) => title.test(each.title)));
const refusals = async (id: string) => (await stack.ok("GET", `/tenants/${id}/refused-calls`)).items;
const find = async (search: string) =>
  (await support.api("GET", `/support-search?search=${encodeURIComponent(search)}`)).body;
const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString();
const statusesOf = async (answers: Promise<{ status: number }>[]) =>
  (await Promise.all(answers)).map(({ status }) => status).sort();

test.concurrent(
  "a flood leaves a few samples, hides no rare cause, and each id finds its tenant",
  async () => {
    const key = await tenant("flood", { name: "Flood Ltd" });
    const other = await stack.ok("POST", "/tenants/flood/keys", { name: "other" });
    const served = await bookedCall(stack, key, "simulator");
    const messages = [{ role: "user", content: "A private prompt" }];
    const flood = await Promise.all(
      Array.from({ length: 40 }, () => chat(stack, key.secret, { model: key.secret, messages })),
    );
    const rare = await chat(stack, other.secret, { model: "gone", user: "ada" });
    const { refusal } = await until(async () => (await find(rare.id)).refusal && find(rare.id));
    expect(refusal).toMatchObject({ code: "model_not_found", key: other.id, model: "gone", endUser: "ada" });
    expect(refusal.message).toMatch(/"gone" does not exist/);
    const sample = await refusals("flood");
    // The flood may straddle two minutes.
    expect(sample.length).toBeLessThanOrEqual(2 * SAMPLED.first + 1);
    expect(JSON.stringify(sample)).not.toMatch(/private prompt|sk-sluice/);

    const tenants = [{ id: "flood", name: "Flood Ltd" }];
    const unsampled = flood.find(({ id }) => !sample.some((each) => each.id === id))!;
    expect(await find(unsampled.id)).toEqual({ by: "refusal", tenants, refusal: null });
    expect(await find(served.id)).toMatchObject({ by: "call", tenants });
    expect(await find("d lt")).toMatchObject({ by: "tenant", tenants });
    const viewer = await addPerson(stack, { tenants: { flood: "viewer" } });
    expect(await find(viewer.email.toUpperCase())).toMatchObject({ by: "member", tenants });
    for (const search of [newCallId(Date.now()), "%", "a\\b"])
      expect((await find(search)).tenants).toEqual([]);
    expect((await viewer.api("GET", "/tenants/flood/refused-calls")).body.items).toEqual(sample);
  },
);

test.concurrent("Postgres keeps the newest of a code, and a quiet key's older one", async () => {
  const key = await tenant("kept");
  const ids = Array.from({ length: 60 }, (_, index) => newCallId(Date.now() - 100_000 + index));
  await stack.pg.query(
    `INSERT INTO refusal_samples (id, tenant_id, code, key_id, message)
     SELECT id, 'kept', 'model_not_found', CASE WHEN id = $2 THEN 'quiet' ELSE $3 END, 'No' FROM unnest($1::uuid[]) id`,
    [ids, ids[0], key.id],
  );
  const { id } = await chat(stack, key.secret, { model: "gone" });
  await until(async () => (await refusals("kept")).length === SAMPLES_KEPT);
  const newest = ids.slice(2 - SAMPLES_KEPT).reverse();
  expect((await refusals("kept")).map((each) => each.id)).toEqual([id, ...newest, ids[0]]);
});

test.concurrent("suspension and dead keys are laid to their tenant", async () => {
  const key = await tenant("keys");
  expect(await blockers("keys")).toEqual([]);
  const [revoked, rotated] = await Promise.all(
    ["old", "turned"].map((name) => stack.ok("POST", "/tenants/keys/keys", { name })),
  );
  await stack.ok("DELETE", `/tenants/keys/keys/${revoked.id}`);
  await stack.ok("POST", `/tenants/keys/keys/${rotated.id}/rotations`, { overlapSeconds: 0 });
  await stack.ok("PUT", "/tenants/keys", { suspended: true });
  expect(await statusesOf([key, revoked, rotated].map(({ secret }) => chat(stack, secret)))).toEqual([
    401, 401, 403,
  ]);
  await until(async () => (await refusals("keys")).length === 3);
  expect((await blockedBy("keys", /revoked key/)).detail).toContain('"old"');
  expect((await blockedBy("keys", /rotated-out/)).detail).toContain('"turned"');
  expect((await blockers("keys"))[0]).toMatchObject({ cause: "suspended", stops: "all" });
});

test.concurrent("credit and budgets block until they are mended", async () => {
  await stack.ok("PUT", "/tenants/poor", { plan: "open" });
  const key = await stack.ok("POST", "/tenants/poor/keys", { name: "backend" });
  const give = (amount: string) => support.api("POST", "/tenants/poor/goodwill", { amount, reason: "Sorry" });
  expect(await blockers("poor")).toMatchObject([{ title: "Out of credit", stops: "all", until: null }]);
  await give("0.000001");
  expect((await chat(stack, key.secret)).status).toBe(402);
  await blockedBy("poor", /Too little credit/);
  await give("5");
  expect(await blockers("poor")).toEqual([]);

  await bookedCall(stack, key, "simulator");
  await stack.ok("PUT", "/tenants/poor/budgets/daily", { amount: "0.001", period: "day", per: "key" });
  const [{ endsAt }] = (await stack.ok("GET", "/tenants/poor/budgets")).items;
  const spent = await blockedBy("poor", /budget "daily" is spent/);
  expect(spent).toMatchObject({ until: endsAt, detail: expect.stringContaining('the key "backend"') });
  await stack.ok("PUT", "/tenants/poor", { observe: true });
  expect(await blockers("poor")).toEqual([]);
});

test.concurrent("empty buckets say when they refill, and a boost mends the tenant's alone", async () => {
  await tenant("busy", { limits: { rpd: 2 } });
  const key = await stack.ok("POST", "/tenants/busy/keys", { name: "tight", limits: { rpd: 2 } });
  for (const status of [200, 200, 429]) expect((await chat(stack, key.secret)).status).toBe(status);
  const [own, ofKey] = await blockers("busy");
  expect([own.title, ofKey.title]).toEqual([
    "At its limit on requests per day",
    'The key "tight" is at its limit on requests per day',
  ]);
  expect(Math.round((Date.parse(own.until) - Date.now()) / 3_600_000)).toBe(12);
  await support.api("POST", "/tenants/busy/boosts", {
    limits: { rpd: 4 },
    reason: "Launch",
    expiresAt: inHours(1),
  });
  expect(await blockers("busy")).toMatchObject([{ cause: "key_limit" }]);
});

test.concurrent("a running call fills the slot and holds the credit", async () => {
  const key = await tenant("slow", { limits: { concurrency: 1 } });
  void chat(stack, key.secret, { simulate: { firstByteMs: 60_000 } });
  await blockedBy("slow", /concurrent calls/);
  const { held } = await stack.ok("GET", "/tenants/slow/balance");
  const [grant] = (await stack.ok("GET", "/tenants/slow/grants")).items;
  await stack.ok("POST", `/tenants/slow/grants/${grant.id}/reversal`, { note: "Less" });
  await stack.ok("POST", "/tenants/slow/grants", { amount: held });
  await blockedBy("slow", /Running calls hold its credit/);
});

test.concurrent("models outside the plan, without a route, or behind a failing provider", async () => {
  await stack.ok("PUT", "/providers/down", PROVIDER);
  const routes = [{ provider: "down", model: "x", prices: { input: "1", output: "1" } }];
  await stack.ok("PUT", "/models/shaky", { maxOutputTokens: 100, routes });
  await stack.ok("PUT", "/plans/narrow", { models: ["simulator"] });
  const key = await tenant("picky", { plan: "narrow" });
  await chat(stack, key.secret, { model: "shaky" });
  expect((await blockedBy("picky", /not in its plan/)).detail).toContain("shaky");
  await stack.ok("PUT", "/plans/narrow", { models: null });
  expect(await blockers("picky")).toEqual([]);
  await Promise.all([1, 2, 3].map(() => chat(stack, key.secret, { model: "shaky" })));
  expect((await blockedBy("picky", /provider down keeps failing/)).detail).toContain("shaky");
  await stack.ok("PUT", "/tenants/picky", { regions: ["moon"] });
  expect(await blockers("picky")).toMatchObject([
    { title: expect.stringMatching(/^No route/), stops: "all" },
  ]);
});

test("goodwill holds its caps under races and through tokens, and a repeat gives nothing more", async () => {
  const giver = await addPerson(stack, { role: "support" });
  for (const id of ["g1", "g2", "g3"]) await stack.ok("PUT", `/tenants/${id}`, { plan: "open" });
  const give = (id: string, body: object, headers = {}) =>
    giver.api("POST", `/tenants/${id}/goodwill`, { amount: "20", reason: "Outage", ...body }, headers);
  expectError(await give("g1", { amount: "25.01" }), 403, "amount", /at most \$25/);
  expectError(await give("g1", { days: 31 }), 403, "days");
  const once = { "idempotency-key": "once" };
  const [first, again] = await Promise.all([give("g1", {}, once), give("g1", {}, once)]);
  expect(again.body).toEqual(first.body);
  expect(Date.parse(first.body.expiresAt) - Date.parse(first.body.startsAt)).toBe(30 * 86_400_000);
  expect(await lastAudit(stack)).toMatchObject({ action: "goodwill.give", actor: `user:${giver.email}` });
  expectError(await give("g1", { amount: "1" }, once), 409, "idempotency-key");
  expect(await statusesOf([1, 2, 3].map(() => give("g1", {})))).toEqual([200, 403, 403]);
  expect((await stack.ok("GET", "/tenants/g1/balance")).balance).toBe("40");
  expect((await giver.api("GET", "/tenants/g1/allowance")).body.goodwill).toBe("10");

  await stack.ok("PUT", "/support-caps", { goodwillPerPerson: "20" });
  const admin = await addPerson(stack, { role: "admin" });
  const byToken = async (id: string) => {
    const { secret } = (await admin.api("POST", "/api-tokens", { name: id, scopes: ["goodwill:write"] }))
      .body;
    const body = { amount: "20", reason: "Outage" };
    return request(`${stack.url}/api/v1/tenants/${id}/goodwill`, "POST", body, {
      authorization: `Bearer ${secret}`,
    });
  };
  expect(await statusesOf(["g2", "g3"].map(byToken))).toEqual([200, 403]);
  expect((await admin.api("GET", "/tenants/g2/allowance")).body.goodwill).toBe("0");
});

test("support's boosts are capped, and an admin's are not", async () => {
  await stack.ok("PUT", "/tenants/raised", { plan: "open", limits: { rpm: 10 } });
  const body = (rpm: number, hours: number) => ({
    limits: { rpm },
    reason: "Launch",
    expiresAt: inHours(hours),
  });
  const boost = (rpm: number, hours = 24) => support.api("POST", "/tenants/raised/boosts", body(rpm, hours));
  const end = (id: string) => support.api("DELETE", `/tenants/raised/boosts/${id}`);
  const large = await stack.ok("POST", "/tenants/raised/boosts", body(1000, 100));
  expectError(await end(large.id), 403, undefined, /only an admin/);
  expectError(await boost(21), 403, "limits.rpm", /to 20\./);
  expectError(await boost(20, 25), 403, "expiresAt");
  expect((await end((await boost(20)).body.id)).body.status).toBe("ended");
  expect(await statusesOf([1, 2, 3, 4, 5].map(() => boost(20)))).toEqual([200, 200, 200, 403, 403]);
});

test("viewing as the tenant gives a viewer's answers, changes nothing, and ends", async () => {
  await tenant("seen", { markupPercent: "37.25" });
  await stack.ok("PUT", "/portal", { closedSections: ["rates"] });
  const viewer = await addPerson(stack, { tenants: { seen: "viewer" } });
  const start = () => support.api("POST", "/tenants/seen/portal-views", { reason: "Lost button" });
  expectError(await stack.api("POST", "/tenants/seen/portal-views", { reason: "Token" }), 403);
  expect((await start()).status).toBe(200);
  const actor = `user:${support.email}`;
  expect(await lastAudit(stack)).toMatchObject({
    actor,
    action: "portal-view.start",
    after: { reason: "Lost button" },
  });
  for (const path of [
    "/tenants/seen",
    "/tenants/seen/grants",
    "/tenants/seen/rates",
    "/tenants/starter",
    "/audit",
  ]) {
    const [ours, theirs] = await Promise.all([support.api("GET", path), viewer.api("GET", path)]);
    expect([ours.status, ours.body]).toEqual([theirs.status, theirs.body]);
  }
  expectError(await support.api("POST", "/tenants/seen/goodwill", { amount: "1", reason: "x" }), 403);
  expectError(await support.api("POST", "/tenants/seen/alerts/read", {}), 403, undefined, /read-only/);
  expect((await support.send("GET", "/portal/seen")).text).toContain("Stop viewing");

  expect((await support.api("DELETE", "/me/portal-view")).status).toBe(200);
  expect(await lastAudit(stack)).toMatchObject({ actor, action: "portal-view.end" });
  await start();
  await stack.pg.query("UPDATE sessions SET view_ends_at = now() - interval '1 second'");
  expect((await support.api("GET", "/tenants/seen")).body.markupPercent).toBe("37.25");
});

test("it says so when Redis is away", async () => {
  await stack.stopRedis();
  expect(await blockers("seen")).toMatchObject([{ cause: "stores", stops: "all" }]);
});
