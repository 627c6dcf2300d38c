import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { until } from "@/e2e/support/until";
import { provider, stack, urls } from "./gateways";
import { booked, newCustomer, say, stopwatch, times, withStatus } from "./support";

const limitedTo = (limits, plan = {}, rest = {}) =>
  newCustomer(stack, provider, { plan: { limits, ...plan }, ...rest });
const tokens = (count) => say("abc ".repeat(count));
const usageOf = async (acme) => (await stack.ok("GET", `/tenants/${acme.id}/usage?range=1h`)).totals;

describe("buckets", () => {
  test.each([
    ["rpm", 12, 60],
    ["inputTpm", 12_100, 60],
    ["outputTpm", 12_000, 60],
    ["rpd", 12, 86_400],
    ["inputTpd", 12_100, 86_400],
    ["outputTpd", 12_000, 86_400],
  ])("%s is one limit over three gateways", async (name, limit, period) => {
    const acme = await limitedTo({ [name]: limit });
    const seconds = stopwatch();
    const call = { ...tokens(1000), max_tokens: 1000, used: [1000, 1000] };
    const results = await times(36, (index) => acme.call(call, { url: urls[index % 3] }));
    const admitted = withStatus(results, 200).length;
    expect(admitted).toBeGreaterThanOrEqual(12);
    expect(admitted).toBeLessThanOrEqual(12.1 * (1 + seconds() / period));
    const refused = withStatus(results, 429);
    expect(refused).toHaveLength(36 - admitted);
    expect(refused[0]).toMatchObject({ code: "rate_limit_exceeded", param: name });
    await expect.poll(async () => (await usageOf(acme)).tenant429s, { timeout: 20_000 }).toBe(refused.length);
  });

  test("retry-after is the real wait, over the slowest bucket", async () => {
    const acme = await limitedTo({ inputTpm: 6000, rpm: 600 });
    const seconds = stopwatch();
    await acme.call({ ...tokens(5700), used: [5750, 1] });
    const { status, param, header } = await acme.call(tokens(1000));
    expect([status, param]).toEqual([429, "inputTpm"]);
    const waitMs = Number(header("retry-after-ms"));
    expect(waitMs).toBeLessThanOrEqual(7600);
    expect(waitMs).toBeGreaterThanOrEqual(7500 - 1000 * seconds());
    expect(Number(header("retry-after"))).toBe(Math.ceil(waitMs / 1000));
  });

  test("a call made after retry-after passes", async () => {
    const acme = await limitedTo({ outputTpm: 60_000 });
    await acme.call({ max_tokens: 10, used: [1, 60_500] });
    const refused = await until(async () => {
      const result = await acme.call({ max_tokens: 1000, used: [1, 1000] });
      return result.status === 429 && result;
    });
    await sleep(Number(refused.header("retry-after-ms")) + 5);
    expect((await acme.call({ max_tokens: 1000 })).status).toBe(200);
  });

  test("headers give the tenant's own levels, corrected to real usage, and never the provider's", async () => {
    const acme = await limitedTo({ rpd: 100, inputTpd: 5000, outputTpd: 9000 });
    const headers = { "x-ratelimit-limit-requests": "30000" };
    await acme.call({ ...tokens(1000), max_tokens: 5000, used: [300, 20] });
    const { header } = await acme.call({ ...tokens(100), max_tokens: 80, headers });
    expect([header("x-ratelimit-limit-requests"), header("x-ratelimit-remaining-requests")]).toEqual([
      "100",
      "98",
    ]);
    // This call's own input is still an estimate, of about 100 tokens.
    expect(Math.abs(Number(header("x-ratelimit-remaining-input-tokens")) - 4600)).toBeLessThan(20);
    expect(Number(header("x-ratelimit-remaining-output-tokens"))).toBeCloseTo(8900, -1);
    expect((await (await limitedTo({})).call({ headers })).header("x-ratelimit-limit-requests")).toBeNull();
  });

  test("only a prompt that can never fit gets 413", async () => {
    const small = await limitedTo({ inputTpm: 800, outputTpm: 800 });
    expect((await small.call({ used: [1, 1] })).status).toBe(200);
    const refused = await small.call(tokens(3000));
    expect(refused).toMatchObject({ status: 413, code: "exceeds_limit", param: "inputTpm" });
    expect(refused.message).toMatch(/about \d{4} tokens .* \(800\)/);
    expect(refused.header("x-should-retry")).toBe("false");

    // Over the limit by its bytes, and inside it by its tokens.
    expect((await (await limitedTo({ inputTpm: 800 })).call(say(" international".repeat(500)))).status).toBe(
      200,
    );
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${"A".repeat(2 ** 20)}` } };
    expect((await (await limitedTo({ inputTpm: 20_000 })).call(say([image]))).status).toBe(200);
  });

  test("one call is never allowed more output than a bucket holds", async () => {
    const acme = await limitedTo({ outputTpd: 1000 });
    const { header, id } = await acme.call({ max_tokens: 8000, n: 4 });
    expect([header("x-sluice-output-cap"), acme.received()[0].max_tokens]).toEqual(["250", 250]);
    expect((await booked(stack, id)).flags).toEqual(["capped"]);
  });

  test("refused calls take nothing, and a call that fails at the provider keeps its request", async () => {
    const acme = await limitedTo({ rpd: 3, concurrency: 1 });
    const open = acme.call({ park: true });
    await provider.untilParked(1);
    for (const result of await times(4, () => acme.call()))
      expect(result.code).toBe("concurrency_limit_exceeded");
    provider.release();
    await open;
    expect((await acme.call({ fail: 500 })).status).toBe(500);
    expect((await acme.call()).status).toBe(200);
    expect(await acme.call()).toMatchObject({ status: 429, param: "rpd" });
  });

  test("a key's own limit binds that key alone, and its calls count against the tenant too", async () => {
    const acme = await limitedTo({ rpd: 3 }, {}, { keyLimits: { rpd: 1 } });
    const { secret } = await stack.ok("POST", `/tenants/${acme.id}/keys`, { name: "other" });
    expect((await acme.call()).status).toBe(200);
    expect((await acme.call()).message).toContain("this key's limit");
    expect(withStatus(await times(4, () => acme.call({}, { secret })), 200)).toHaveLength(2);
  });
});

test("abandoned streams give their slots back", async () => {
  const acme = await limitedTo({ concurrency: 2 }, { maxWaitMs: 20_000, onClientLeave: "stop" });
  for (let round = 0; round < 5; round++) (await acme.stream({ park: true })).abort();
  expect((await acme.call()).status).toBe(200);
});

describe("waiting", () => {
  test("by default a call waits for a bucket that refills soon, and is refused at once by one that does not", async () => {
    const acme = await limitedTo({ outputTpm: 60_000 }, { maxWaitMs: null });
    const seconds = stopwatch();
    await acme.call({ max_tokens: 1, used: [1, 61_000] });
    const { status, id } = await acme.call({ max_tokens: 1000, used: [1, 90_000] });
    expect(status).toBe(200);
    expect(seconds()).toBeGreaterThan(1.9);
    expect((await booked(stack, id)).waitMs).toBeGreaterThan(0);
    const refused = await acme.call();
    expect(refused.status).toBe(429);
    expect(Number(refused.header("retry-after"))).toBeGreaterThan(80);
  });

  test("it ends at maxWaitMs", async () => {
    const acme = await limitedTo({ concurrency: 1 }, { maxWaitMs: 400 });
    await acme.stream({ park: true });
    const seconds = stopwatch();
    for (const result of await times(5, () => acme.call()))
      expect(result.code).toBe("concurrency_limit_exceeded");
    expect(seconds()).toBeGreaterThan(0.39);
  });

  test("a client that leaves the line costs nothing, and other tenants pass it by", async () => {
    const [acme, other] = await times(2, () => limitedTo({ concurrency: 1 }, { maxWaitMs: 30_000 }));
    await acme.stream({ park: true });
    const leaving = acme.call({ user: "leaves" }, { signal: AbortSignal.timeout(500) });
    const staying = acme.call({ user: "stays" });
    expect((await other.call()).status).toBe(200);
    await leaving;
    await other.call();
    provider.release();
    expect((await staying).status).toBe(200);
    expect(acme.received().map((body) => body.user)).toEqual([undefined, "stays"]);
  });

  test("a raised limit frees the calls that are waiting", async () => {
    const acme = await limitedTo({ concurrency: 1 }, { maxWaitMs: 30_000 });
    await acme.stream({ park: true });
    const waiting = times(10, () => acme.call());
    await stack.ok("PUT", `/tenants/${acme.id}`, { limits: { concurrency: 5 } });
    expect(withStatus(await waiting, 200)).toHaveLength(10);
  });

  test("a tenant's line is bounded in memory", async () => {
    const acme = await limitedTo({ concurrency: 1 }, { maxWaitMs: 60_000 });
    await acme.stream({ park: true });
    const leave = new AbortController();
    const large = Array.from({ length: 4 }, () =>
      acme.call(say("a".repeat(24 * 2 ** 20)), { signal: leave.signal }),
    );
    expect(await Promise.race(large)).toMatchObject({ status: 429, code: "too_many_waiting" });
    leave.abort();
  });
});

test("a tenant's unfinished uploads are bounded in memory, and count no longer once they are dropped", async () => {
  const [acme, other] = await times(2, () => limitedTo({}));
  const headers = { authorization: `Bearer ${acme.key.secret}` };
  const uploads = Array.from({ length: 3 }, () =>
    request(`${stack.url}/v1/chat/completions`, { method: "POST", headers, agent: false }),
  );
  for (const upload of uploads) upload.on("error", () => {}).write(Buffer.alloc(30 * 2 ** 20, " "));
  const [refused] = await Promise.any(uploads.map((upload) => once(upload, "response")));
  expect(refused.statusCode).toBe(429);
  const large = say("word ".repeat(2 ** 21));
  expect((await other.call(large)).status).toBe(200);
  for (const upload of uploads) upload.destroy();
  await until(async () => (await acme.call(large)).status === 200);
});

describe("a change binds the very next call on a gateway that has the old state cached", () => {
  test.each([
    ["a revoked key", ({ id, key }) => ["DELETE", `/tenants/${id}/keys/${key.id}`], 401],
    ["a suspended tenant", ({ id }) => ["PUT", `/tenants/${id}`, { suspended: true }], 403],
    ["a tenant's lowered quota", ({ id }) => ["PUT", `/tenants/${id}`, { limits: { rpm: 1 } }], 429],
    ["a plan's new quota", ({ id }) => ["PUT", `/plans/${id}`, { limits: { rpd: 1 } }], 429],
    ["a model taken out of the plan", ({ id }) => ["PUT", `/plans/${id}`, { models: ["simulator"] }], 403],
  ])("%s", async (_, change, status) => {
    const acme = await limitedTo({ rpm: 6000 });
    const slow = await acme.stream({ park: true }, { url: urls[1] });
    await stack.ok(...change(acme));
    expect((await acme.call({}, { url: urls[1] })).status).toBe(status);
    provider.release();
    expect(await slow.finish()).toBe("Hello");
    for (const url of urls) expect((await acme.call({}, { url })).status).toBe(status);
    await acme.expectBalance("99.9994");
  });

  test("a model added to the plan", async () => {
    const acme = await limitedTo({}, { models: ["simulator"] });
    expect((await acme.call({}, { url: urls[2] })).code).toBe("model_not_in_plan");
    await stack.ok("PUT", `/plans/${acme.id}`, { models: null });
    expect((await acme.call({}, { url: urls[2] })).status).toBe(200);
  });
});

describe("an observed tenant", () => {
  test("is never refused, delayed or capped, owes nothing, and has its would-be refusals counted", async () => {
    const acme = await limitedTo({ rpd: 2, inputTpd: 500 }, { observe: true }, { credit: "1" });
    const results = [await acme.call(tokens(3000)), ...(await times(5, () => acme.call()))];
    expect(withStatus(results, 200)).toHaveLength(6);
    for (const body of acme.received()) expect(body).not.toHaveProperty("max_completion_tokens");
    expect(await booked(stack, results[5].id)).toMatchObject({
      charge: "0",
      observedCharge: "0.0006",
      cost: "0.0006",
      waitMs: 0,
    });
    await acme.expectBalance("1");
    await expect
      .poll(() => usageOf(acme), { timeout: 20_000 })
      .toMatchObject({ calls: 6, wouldBeRefusals: 4, tenant429s: 0 });
  });

  test("needs no credit until it is enforced", async () => {
    const acme = await limitedTo({}, {}, { credit: "0" });
    await stack.ok("PUT", `/tenants/${acme.id}`, { observe: true });
    expect((await acme.call({ max_tokens: 1e6 })).status).toBe(200);
    expect(acme.received()[0].max_tokens).toBe(1e6);
    await stack.ok("PUT", `/tenants/${acme.id}`, { observe: null });
    expect((await acme.call()).status).toBe(402);
    await acme.expectBalance("0");
  });
});
