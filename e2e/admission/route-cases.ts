import { describe, expect, onTestFinished, test } from "vitest";
import { request } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { stack, urls } from "./gateways";
import { booked, newCustomer, PRICES, say, startProvider, stopwatch, times, withStatus } from "./support";

const tokens = (count) => say("abc ".repeat(count));
const failing =
  (status, rest = {}) =>
  () => ({ fail: status, ...rest });
const counts = (mocks) => mocks.map((mock) => mock.received.length);

/** A customer whose model has one route for each entry: the fields of its provider, and in `route` of the route. */
async function routed(entries, plan = {}) {
  const mocks = await times(entries.length, startProvider);
  onTestFinished(() => mocks.forEach((mock) => mock.close()));
  const acme = await newCustomer(stack, mocks[0], { plan });
  const ids = entries.map((_, index) => `${acme.id}-${index}`);
  for (const [index, { route, ...fields }] of entries.entries()) {
    await stack.ok("PUT", `/providers/${ids[index]}`, {
      protocol: "openai",
      baseUrl: mocks[index].url,
      ...fields,
    });
  }
  const routes = entries.map(({ route }, index) => ({
    provider: ids[index],
    model: "m",
    prices: PRICES,
    ...route,
  }));
  await stack.ok("PUT", `/models/${acme.id}`, { routes });

  /** Another tenant on the same plan and model. */
  async function neighbour(name, fields = {}) {
    const id = `${acme.id}-${name}`;
    await stack.ok("PUT", `/tenants/${id}`, { plan: acme.id, ...fields });
    await stack.ok("POST", `/tenants/${id}/grants`, { amount: "100" });
    const { secret } = await stack.ok("POST", `/tenants/${id}/keys`, { name: "test" });
    return { id, call: (fields?, options?) => acme.call(fields, { secret, ...options }) };
  }
  return { acme, mocks, ids, neighbour };
}

describe("failing over", () => {
  test.each([
    ["fails", failing(500)],
    ["is rate limited", failing(429, { headers: { "retry-after": "30" } })],
    ["refuses our credential", failing(401)],
    ["is out of quota", failing(429, { code: "insufficient_quota" })],
    ["lacks the model", failing(404)],
  ])("a provider that %s costs the client nothing but one charge at the same rates", async (_, trouble) => {
    const { acme, mocks, ids } = await routed([{}, { route: { prices: { input: "4", output: "16" } } }]);
    mocks[0].behave(trouble);
    const { status, id } = await acme.call();
    expect([status, counts(mocks)]).toEqual([200, [1, 1]]);
    const call = await booked(stack, id);
    expect(call).toMatchObject({ provider: ids[1], charge: "0.0006", cost: "0.0012" });
    expect(call.attempts.map((each) => [each.provider, each.httpStatus])).toEqual([
      [ids[0], trouble().fail],
      [ids[1], 200],
    ]);
    await acme.expectBalance("99.9994");
  });

  test("a provider that is down is spared, probed, and taken back", async () => {
    const { acme, mocks } = await routed([{}, {}]);
    mocks[0].behave(failing(503));
    for (let made = 0; made < 20; made++) expect((await acme.call()).status).toBe(200);
    expect(counts(mocks)[0]).toBeLessThan(7);
    mocks[0].behave(() => undefined);
    await until(async () => {
      const before = counts(mocks)[1];
      await times(5, () => acme.call());
      return counts(mocks)[1] === before;
    });
  });

  test("failures that only one tenant draws move no other tenant's calls", async () => {
    const { acme, mocks, neighbour } = await routed([{}, {}]);
    const quiet = await neighbour("quiet");
    mocks[1].behave(() => ({ fail: undefined }));
    await acme.call({ fail: 403 });
    await quiet.call();
    expect(counts(mocks)).toEqual([2, 1]);
  });

  test("a 403 for one model moves that model's calls and no other's", async () => {
    const { acme, mocks, ids } = await routed([{}, {}]);
    const other = `${acme.id}-other`;
    const routes = ids.map((provider) => ({ provider, model: "other", prices: PRICES }));
    await stack.ok("PUT", `/models/${other}`, { maxOutputTokens: 8000, routes });
    await stack.ok("PUT", `/plans/${acme.id}`, { models: [acme.id, other] });
    mocks[0].behave(() => mocks[0].received.at(-1).model === "m" && { fail: 403 });
    for (let made = 0; made < 8; made++)
      for (const model of [acme.id, other]) expect((await acme.call({ model })).status).toBe(200);
    const callsTo = (name) => mocks.map((mock) => mock.received.filter(({ model }) => model === name).length);
    expect(callsTo("other")).toEqual([8, 0]);
    expect(callsTo("m")[0]).toBeLessThan(5);
  });

  test("a call whose next attempt is not admitted still counts as a request", async () => {
    const { acme, mocks } = await routed([{}], { limits: { rpd: 1 } });
    mocks[0].behave(failing(429, { headers: { "retry-after": "30" } }));
    expect((await acme.call()).header("retry-after")).toBe("30");
    expect(await acme.call()).toMatchObject({ status: 429, param: "rpd" });
  });

  test("the client's own mistake is not tried elsewhere", async () => {
    const { acme, mocks } = await routed([{}, {}]);
    expect([(await acme.call({ fail: 400 })).status, counts(mocks)]).toEqual([400, [1, 0]]);
  });

  test("a lone route is repeated after retry-after, takes one request, and within a budget", async () => {
    const { acme, mocks } = await routed([{}], { maxWaitMs: 20_000, limits: { rpd: 100 } });
    let refusals = 1;
    mocks[0].behave(() => refusals-- > 0 && failing(429, { headers: { "retry-after-ms": "600" } })());
    const start = Date.now();
    const { status, header } = await acme.call();
    expect([status, header("x-ratelimit-remaining-requests")]).toEqual([200, "99"]);
    expect(Date.now() - start).toBeGreaterThanOrEqual(600);

    mocks[0].behave(failing(500));
    expect(withStatus(await times(40, () => acme.call()), 500)).toHaveLength(40);
    expect(counts(mocks)[0]).toBeGreaterThan(45);
    expect(counts(mocks)[0]).toBeLessThanOrEqual(52);
    await acme.expectBalance("99.9994");
  });

  test("a 429 for the flex tier is waited out by that call, and pauses nobody else", async () => {
    const prices = { ...PRICES, modes: { "tier:flex": { factor: "0.5" } } };
    const { acme, mocks, neighbour } = await routed([{ route: { prices } }]);
    await stack.ok("PUT", `/models/${acme.id}`, { rates: prices });
    const flex = (waitMs) =>
      acme.call({ service_tier: "flex", fail: 429, headers: { "retry-after-ms": waitMs } });
    expect((await flex("40000")).status).toBe(429);
    expect([(await (await neighbour("quiet")).call()).status, counts(mocks)]).toEqual([200, [2]]);
    const start = Date.now();
    expect([(await flex("400")).status, counts(mocks)]).toEqual([429, [5]]);
    expect(Date.now() - start).toBeGreaterThanOrEqual(750);
  });

  test("a 429 that is longer than the plan waits is passed on, and pauses the route for every gateway", async () => {
    const { acme, mocks } = await routed([{}], { maxWaitMs: 10_000 });
    mocks[0].behave(failing(429, { headers: { "retry-after": "40" } }));
    expect((await acme.call()).header("retry-after")).toBe("40");
    expect(await acme.call({}, { url: urls[1] })).toMatchObject({ status: 429, code: "capacity_exceeded" });
    expect(counts(mocks)).toEqual([1]);
  });
});

describe("choosing a route", () => {
  test("routes of one order share the tenants by weight, and each tenant keeps its route on every gateway", async () => {
    const { mocks, neighbour } = await routed([
      { route: { order: 0, weight: 100 } },
      { route: { order: 0, weight: 1 } },
      { route: { order: 1 } },
    ]);
    for (const tenant of await times(8, neighbour)) {
      await times(4, (index) => tenant.call({ user: tenant.id }, { url: urls[index % 2] }));
      expect(mocks.filter((mock) => mock.received.some(({ user }) => user === tenant.id))).toHaveLength(1);
    }
    expect(counts(mocks)[0]).toBeGreaterThan(counts(mocks)[1]);
    expect(counts(mocks)[2]).toBe(0);
  });

  test("a full route spills over to the next, and a prompt that fits none gets 413", async () => {
    const { acme, mocks } = await routed([
      { limits: { rpd: 2, inputTpm: 2000 } },
      { limits: { inputTpm: 5000 } },
    ]);
    expect((await acme.call(tokens(1500))).status).toBe(200);
    expect((await acme.call(tokens(2400))).status).toBe(200);
    expect(withStatus(await times(3, () => acme.call()), 200)).toHaveLength(3);
    expect(counts(mocks)).toEqual([2, 3]);
    expect(await acme.call(tokens(9000))).toMatchObject({ status: 413, code: "exceeds_limit" });
  });

  test("a route that failed once is repeated when the only other is spent for the day", async () => {
    const { acme, mocks } = await routed([{ limits: { rpd: 1 } }, {}]);
    await acme.call();
    let failures = 1;
    mocks[1].behave(() => failures-- > 0 && failing(500)());
    expect([(await acme.call()).status, counts(mocks)]).toEqual([200, [1, 2]]);
  });

  test("a tenant's vendors and regions bind failover too", async () => {
    const { acme, mocks } = await routed([
      { region: "us" },
      { region: "eu" },
      { region: "eu", vendor: "groq" },
    ]);
    await stack.ok("PUT", `/tenants/${acme.id}`, { regions: ["eu"], vendors: ["openai"] });
    mocks[1].behave(failing(401));
    expect([(await acme.call()).status, counts(mocks)]).toEqual([502, [0, 1, 0]]);
    await stack.ok("PUT", `/tenants/${acme.id}`, { vendors: ["google"] });
    expect(await acme.call()).toMatchObject({ status: 403, code: "no_allowed_route" });
  });

  test("a dedicated provider serves its tenant first, and nobody else even as a failover", async () => {
    const { acme, mocks, ids, neighbour } = await routed([{}, {}]);
    const owner = await neighbour("owner");
    await stack.ok("PUT", `/providers/${ids[1]}`, { tenant: owner.id });
    mocks[0].behave(failing(401));
    expect([(await owner.call()).status, (await acme.call()).status, counts(mocks)]).toEqual([
      200,
      502,
      [1, 1],
    ]);
  });

  test("a reserved part is there for its tenant when the rest is spent", async () => {
    const { acme, ids, neighbour } = await routed([{ limits: { rpd: 10 } }]);
    const owner = await neighbour("owner");
    await stack.ok("PUT", `/providers/${ids[0]}`, { reserved: [{ tenant: owner.id, percent: 30 }] });
    expect(withStatus(await times(12, () => acme.call()), 200)).toHaveLength(7);
    expect(withStatus(await times(12, () => owner.call()), 200)).toHaveLength(3);
  });
});

describe("sharing a provider", () => {
  test("a cap that the client left to us fits the bucket that OpenAI counts it against", async () => {
    const { acme, mocks } = await routed([{}]);
    await stack.ok("PUT", `/models/${acme.id}`, { maxOutputTokens: 128_000 });
    const headers = { "x-ratelimit-limit-tokens": "40000", "x-ratelimit-remaining-tokens": "40000" };
    await acme.call({ max_tokens: 20, headers });
    expect((await acme.call()).header("x-sluice-output-cap")).toBe("10000");
    expect(mocks[0].received[1].max_completion_tokens).toBe(10_000);
  });

  const flood = (tenant, count, fields?) =>
    times(count, (index) => tenant.call(fields, { url: urls[index % 2] }));

  test("a flood on two gateways leaves room for a quiet tenant, and its refused calls cost nothing", async () => {
    const { acme, neighbour } = await routed([{ limits: { rpm: 40 } }]);
    const quiet = await neighbour("quiet");
    const seconds = stopwatch();
    const results = await flood(acme, 100);
    const served = withStatus(results, 200).length;
    expect(served).toBeGreaterThanOrEqual(20);
    expect(served).toBeLessThan(30 + (seconds() * 40) / 60);
    expect(withStatus(results, 429)[0]).toMatchObject({ code: "capacity_exceeded" });
    expect(withStatus(await flood(quiet, 5), 200)).toHaveLength(5);
    await acme.expectBalance(String((1e6 - 6 * served) / 1e4));
  });

  test("bulk calls use only the top of the bucket, and waiting ones go as it refills", async () => {
    const { acme } = await routed([{ limits: { rpm: 120 } }]);
    const headers = { authorization: `Bearer ${acme.key.secret}`, "x-sluice-lane": "bulk" };
    const bulk = () =>
      request(`${stack.url}/v1/chat/completions`, "POST", { model: acme.id, ...say("Hi") }, headers);
    const seconds = stopwatch();
    expect(withStatus(await times(60, bulk), 200).length).toBeLessThan(30 + 2 * seconds());
    await stack.ok("PUT", `/plans/${acme.id}`, { maxWaitMs: 20_000 });
    const waited = await times(3, bulk);
    expect(withStatus(waited, 200)).toHaveLength(3);
    expect((await booked(stack, waited[0].headers.get("x-sluice-call-id"))).flags).toEqual(["bulk"]);
    await stack.ok("PUT", `/plans/${acme.id}`, { maxWaitMs: 0 });
    expect(withStatus(await flood(acme, 30), 200)).toHaveLength(30);
  });

  test("limits are learnt from headers, with what something else has taken", async () => {
    const { acme, mocks, neighbour } = await routed([{}]);
    const quiet = await neighbour("quiet");
    mocks[0].behave(() => ({
      headers: { "x-ratelimit-limit-requests": "20", "x-ratelimit-remaining-requests": "5" },
    }));
    expect((await acme.call()).status).toBe(200);
    expect((await quiet.call()).status).toBe(200);
    expect(withStatus(await flood(acme, 20), 429).length).toBeGreaterThan(14);
  });

  test("a call whose cap is beyond a bucket gives back no more than it took", async () => {
    const { acme, ids } = await routed([{ limits: { outputTpm: 600 } }]);
    await stack.ok("PUT", `/models/${acme.id}`, { maxOutputTokens: 100_000 });
    await acme.call({ used: [1, 250] });
    const { buckets } = (await stack.ok("GET", "/capacity")).providers.find(({ id }) => id === ids[0]);
    expect(buckets[0].used).toBeGreaterThan(100);
  });

  test("a cap that the provider cannot take does not empty its bucket for the others", async () => {
    const { acme, mocks, neighbour } = await routed([{}]);
    const quiet = await neighbour("quiet");
    const headers = { "x-ratelimit-limit-tokens": "5000", "x-ratelimit-remaining-tokens": "5000" };
    await quiet.call({ max_tokens: 10, headers });
    const oversized = acme.call({ max_tokens: 8000, park: true });
    await mocks[0].untilParked(1);
    const { status } = await quiet.call({ max_tokens: 10 });
    mocks[0].release();
    await oversized;
    expect(status).toBe(200);
  });

  test("what something else has taken counts under a lower typed limit too", async () => {
    const { acme } = await routed([{ groups: [{ name: "all", models: ["m"], limits: { rpm: 16 } }] }]);
    const headers = { "x-ratelimit-limit-requests": "20", "x-ratelimit-remaining-requests": "0" };
    expect((await acme.call({ headers })).status).toBe(200);
    expect((await acme.call()).code).toBe("capacity_exceeded");
  });

  test("a limit that only 429s reveal is guessed from the traffic", async () => {
    const { acme, mocks, ids } = await routed([{}]);
    await flood(acme, 30);
    mocks[0].behave(failing(429, { headers: { "retry-after-ms": "1" } }));
    const guess = async () =>
      (await stack.ok("GET", "/capacity")).providers
        .find(({ id }) => id === ids[0])
        .buckets.find(({ name }) => name === "rpm");
    await acme.call();
    expect(await guess()).toBeUndefined();
    await until(async () => (await acme.call()).code === "capacity_exceeded" && guess());
    const requests = await guess();
    expect(requests.source).toBe("refusals");
    expect(requests.limit).toBeGreaterThan(20);
    expect(requests.limit).toBeLessThanOrEqual(31);
    expect((await acme.call()).code).toBe("capacity_exceeded");
  });
});
