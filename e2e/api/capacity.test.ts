import OpenAI from "openai";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { startSimulator, type Simulator } from "@/lib/simulator/server";
import { addTenant, bookedCall, expectError, lastAudit } from "./support";

const OWN_KEY = "sk-the-tenants-own";
const PRICES = { input: "2", output: "8" };

let stack: Stack;
let ours: Simulator, theirs: Simulator, picky: Simulator, down: Simulator, unlisted: Simulator;
const keysSeen = { theirs: [], unlisted: [] };
const noting =
  (list) =>
  (_body, { headers }) =>
    list.push(headers.authorization);

const putProvider = (id: string, { url }: Simulator, fields = {}) =>
  stack.ok("PUT", `/providers/${id}`, { protocol: "openai", baseUrl: url, ...fields });
const putModel = (id: string, ...providers: string[]) =>
  stack.ok("PUT", `/models/${id}`, {
    maxOutputTokens: 100,
    routes: providers.map((provider) => ({ provider, model: "m", prices: PRICES })),
  });
const capacityOf = async (id: string) =>
  (await stack.ok("GET", "/capacity")).providers.find((each) => each.id === id);

beforeAll(async () => {
  [ours, theirs, picky, down, unlisted] = await Promise.all([
    startSimulator(),
    startSimulator({ onCall: noting(keysSeen.theirs) }),
    startSimulator({ apiKey: OWN_KEY }),
    startSimulator({ simulate: { status: 500 } }),
    startSimulator({ onCall: noting(keysSeen.unlisted) }),
  ]);
  const SLUICE_TENANT_ORIGINS = [theirs, picky].map(({ url }) => new URL(url).origin).join(", ");
  stack = await startStack({ env: { SLUICE_TENANT_ORIGINS } });
});
afterAll(async () => {
  await stack.stop();
  await Promise.all([ours, theirs, picky, down, unlisted].map((each) => each.close()));
});

describe("a tenant's own provider", () => {
  const own = (server: Simulator, apiKey = OWN_KEY) => ({ protocol: "openai", baseUrl: server.url, apiKey });
  const namesOf = async (tenant: string) =>
    (await stack.ok("GET", `/tenants/${tenant}/providers`)).items.map(({ id }) => id);

  beforeAll(async () => {
    await putProvider("main", ours);
    await putModel("smart", "main");
    await stack.ok("PUT", "/plans/byo", {
      models: ["smart"],
      allowOwnKeys: true,
      ownKeyFeePercent: "5",
      markupPercent: "20",
    });
  });

  test("serves that tenant alone, for the plan's fee, until it is removed", async () => {
    const [key, otherKey] = [
      await addTenant(stack, "acme", { plan: "byo" }),
      await addTenant(stack, "other", { plan: "byo" }),
    ];
    const added = await stack.ok("PUT", "/tenants/acme/providers/main", own(theirs));
    expect(added).toMatchObject({ id: "main", provider: "acme/main", vendor: "openai" });
    const call = await bookedCall(stack, key, "smart");
    expect(call).toMatchObject({
      ...{
        provider: "acme/main",
        cost: "0",
        charge: "0.0001",
        markupPercent: "-95",
        flags: expect.arrayContaining(["own_key"]),
      },
      itemisation: { cost: "0", charge: "0.0001", matches: true },
    });
    expect((await stack.pg.query("SELECT FROM drift")).rowCount).toBe(0);
    expect(await bookedCall(stack, otherKey, "smart")).toMatchObject({ provider: "main", charge: "0.0024" });
    expect(await namesOf("other")).toEqual([]);

    await stack.ok("PUT", "/tenants/acme/providers/main", { apiKey: `${OWN_KEY}-2` });
    expect(await lastAudit(stack)).toMatchObject({
      action: "own_provider.put",
      tenant: "acme",
      before: added,
    });
    await bookedCall(stack, key, "smart");
    expect(keysSeen.theirs.at(-1)).toBe(`Bearer ${OWN_KEY}-2`);

    const shown = await Promise.all(
      ["/tenants/acme/providers", "/audit", "/providers", "/capacity"].map((path) => stack.api("GET", path)),
    );
    const { rows } = await stack.pg.query("SELECT * FROM own_providers");
    expect([...shown.map(({ text }) => text), JSON.stringify(rows), stack.output()].join()).not.toContain(
      OWN_KEY,
    );
    expect(shown.map(({ text }) => text).join()).not.toContain(rows[0].credential);
    expect(shown.map(({ text }) => text.includes("acme/main"))).toEqual([true, true, false, false]);
    const routes = [{ provider: "acme/main", model: "m" }];
    expectError(await stack.api("PUT", "/models/smart", { routes }), 400, "routes.0.provider");

    expectError(await stack.api("DELETE", "/tenants/other/providers/main"), 404);
    await stack.ok("DELETE", "/tenants/acme/providers/main");
    expect((await lastAudit(stack)).action).toBe("own_provider.delete");
    expect((await bookedCall(stack, key, "smart")).provider).toBe("main");
    expect((await stack.ok("GET", "/books")).ok).toBe(true);
  });

  test("keeps its stored responses, and is polled for background ones", async () => {
    const key = await addTenant(stack, "patient", { plan: "byo" });
    await stack.ok("PUT", "/tenants/patient/providers/main", own(picky));
    const { responses } = new OpenAI({ baseURL: `${stack.url}/v1`, apiKey: key.secret, maxRetries: 0 });
    const request = { model: "smart", input: "Hi", background: true, simulate: { firstByteMs: 200 } };
    const { data, response } = await responses.create(request).withResponse();
    const call = await until(() => stack.ok("GET", `/calls/${response.headers.get("x-sluice-call-id")}`));
    expect(call).toMatchObject({
      provider: "patient/main",
      status: "ok",
      cost: "0",
      itemisation: { matches: true },
    });
    expect(call.charge).not.toBe("0");
    expect((await responses.retrieve(data.id)).status).toBe("completed");

    const objects = [{ tenant: "patient", provider: "patient/main", id: "file-older" }];
    expect((await stack.ok("POST", "/objects/assignments", { objects })).assigned).toBe(1);
    const foreign = { objects: [{ ...objects[0], tenant: "starter" }] };
    expectError(await stack.api("POST", "/objects/assignments", foreign), 400, "objects.0.provider");
  });

  test("is saved only with a plan that allows it, a working key and a public address", async () => {
    const key = await addTenant(stack, "careful", { plan: "byo" });
    const put = (body: object, tenant = "careful") =>
      stack.api("PUT", `/tenants/${tenant}/providers/main`, body);
    expectError(await put(own(picky), "starter"), 403, undefined, /does not allow own keys/);
    expectError(await put(own(picky, "sk-wrong")), 400, "apiKey", /refused/);
    expectError(await put({ ...own(picky), apiKey: undefined }), 400, "apiKey", /required/);
    expectError(await put({ ...own(picky), baseUrl: "builtin:simulator" }), 400, "baseUrl");
    for (const baseUrl of [unlisted.url, unlisted.url.replace("http://127.0.0.1", "https://localhost")])
      expectError(await put({ ...own(unlisted), baseUrl }), 400, "baseUrl", /public HTTPS/);
    expect(await namesOf("careful")).toEqual([]);

    await put(own(picky));
    expectError(await put({ apiKey: "sk-wrong" }), 400, "apiKey", /refused/);
    expectError(await put({ baseUrl: theirs.url }), 400, "apiKey", /sent again/);
    expect((await bookedCall(stack, key, "smart")).provider).toBe("careful/main");

    // As if its name had come to mean a private address since the test of its key.
    await stack.pg.query("UPDATE own_providers SET base_url = $1 WHERE tenant_id = 'careful'", [
      unlisted.url,
    ]);
    await stack.ok("PUT", "/tenants/careful", { ownKeyFallback: true });
    const { attempts } = await bookedCall(stack, key, "smart");
    expect([attempts[0].provider, attempts.at(-1).provider]).toEqual(["careful/main", "main"]);
    expect(keysSeen.unlisted).toEqual([]);
  });

  test("tells the tenant when its key is refused, and does not fall back", async () => {
    const key = await addTenant(stack, "lapsed", { plan: "byo" });
    await stack.ok("PUT", "/tenants/lapsed/providers/main", own(theirs));
    const { responses } = new OpenAI({ baseURL: `${stack.url}/v1`, apiKey: key.secret, maxRetries: 0 });
    const request = { model: "smart", input: "Hi", simulate: { status: 401 } };
    await expect(responses.create(request)).rejects.toMatchObject({
      code: "provider_credential_refused",
      message: expect.stringContaining("your own provider key"),
    });
  });

  test("is one of at most ten, however many requests race", async () => {
    await stack.ok("PUT", "/tenants/hoarder", { plan: "byo" });
    const answers = await Promise.all(
      Array.from({ length: 12 }, (_, index) =>
        stack.api("PUT", `/tenants/hoarder/providers/p${index}`, own(picky)),
      ),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([...Array(10).fill(200), 409, 409]);
  });
});

describe("the capacity report", () => {
  const total = ({ points }, name: string) => points.reduce((sum, point) => sum + point[name], 0);
  const quota = ({ quotas }, name: string) => quotas.find((each) => each.name === name);

  test("counts every attempt, as the call lists them", async () => {
    await putProvider("first", down);
    await putProvider("second", ours, { limits: { inputTpm: 50_000 } });
    await putModel("sturdy", "first", "second");
    await stack.ok("PUT", "/plans/sturdy", { models: ["sturdy"] });
    const key = await addTenant(stack, "steady", { plan: "sturdy" });
    expect((await capacityOf("second")).buckets).toMatchObject([
      { name: "inputTpm", limit: 50_000, used: 0 },
    ]);

    const { attempts, attemptCount } = await bookedCall(stack, key, "sturdy");
    expect(attemptCount).toBe(2);
    expect(attempts).toMatchObject([
      { provider: "first", model: "m", status: "failed", httpStatus: 500 },
      { provider: "second", model: "m", status: "ok", httpStatus: 200 },
    ]);
    const [first, second] = [await capacityOf("first"), await capacityOf("second")];
    expect([first, second].flatMap((each) => [total(each, "attempts"), total(each, "errors")])).toEqual([
      1, 1, 1, 0,
    ]);
    expect(second.points).toHaveLength(60);
    expect(second.users).toEqual([{ tenant: "steady", attempts: 1, inputTokens: 1000, outputTokens: 0 }]);
    expect(quota(second, "inputTpm")).toMatchObject({ owned: 50_000, peakDay: 1000, headroomWeek: 49_000 });

    await stack.pg.query(
      "UPDATE provider_peaks SET hour = hour - interval '3 days' WHERE provider = 'second'",
    );
    expect(quota(await capacityOf("second"), "inputTpm")).toMatchObject({ peakDay: 0, peakWeek: 1000 });
  });

  test("sums the limits of the tenants that can reach a provider", async () => {
    await putProvider("europe", ours, { region: "eu", limits: { rpm: 500 } });
    await stack.ok("PUT", "/plans/sold", { limits: { rpm: 100, inputTpm: 7 }, allowOwnKeys: true });
    const tenants = {
      plain: {},
      larger: { limits: { rpm: 1000, outputTpm: 2 }, regions: ["eu"] },
      watched: { observe: true },
      american: { regions: ["us"] },
      loyal: { vendors: ["anthropic"] },
      paused: { suspended: true },
      equipped: {},
    };
    for (const [id, fields] of Object.entries(tenants))
      await stack.ok("PUT", `/tenants/${id}`, { plan: "sold", ...fields });
    await stack.ok("PUT", "/tenants/equipped/providers/own", {
      protocol: "openai",
      baseUrl: picky.url,
      apiKey: OWN_KEY,
    });
    await putProvider("private", ours, { tenant: "plain" });
    await putModel("wide", "europe", "private");

    const europe = await capacityOf("europe");
    expect(europe.tenantCount).toBe(3);
    expect(quota(europe, "rpm")).toMatchObject({ owned: 500, sold: 1100, unlimitedTenants: 1 });
    expect(quota(europe, "tpm")).toMatchObject({
      owned: null,
      sold: 9,
      unlimitedTenants: 2,
      headroomDay: null,
    });
    expect(quota(await capacityOf("private"), "rpm")).toMatchObject({ sold: 100, unlimitedTenants: 0 });
  });
});
