import { expect, test } from "vitest";
import { answering, completion, counts, delta, DONE, ENDING, frame, JSON_TYPE, SSE_TYPE } from "./mock";
import { micros, PRICES, PROVIDER_KEY, type Mount } from "./mounts";

const SENTENCE = "Hello from the Sluice simulator, which stands in for providers. ";

export function chatCases(mount: Mount) {
  test.each([false, true])("a call is answered, charged and explained (stream: %s)", async (stream) => {
    const tenant = await mount.tenant();
    const { text, headers } = await tenant.call({ stream, user: "ada" });
    expect(text).toBe(SENTENCE);

    await tenant.booked();
    expect(await mount.stack().ok("GET", `/calls/${headers.get("x-sluice-call-id")}`)).toMatchObject({
      tenant: tenant.id,
      key: tenant.key.id,
      providerModel: "gpt-x",
      status: "ok",
      stream,
      usage: { input: 3, output: 16 },
      charge: micros(3 * 2 + 16 * 8),
      estimated: false,
      flags: [],
      endUser: "ada",
      rates: PRICES,
      rawUsage: '{"prompt_tokens":3,"completion_tokens":16,"total_tokens":19}',
      providerRequestId: expect.stringMatching(/^req_/),
    });
    expect(await tenant.balance()).toMatchObject({ balance: "9.999866", held: "0" });
  });

  test("the SDK's stream helper puts several answers together", async () => {
    const tenant = await mount.tenant();
    const stream = tenant.client.chat.completions.stream(tenant.body({ n: 2, max_completion_tokens: 2 }));
    const { choices } = await stream.finalChatCompletion();
    expect(choices).toMatchObject(
      Array(2).fill({ message: { content: "Hello fr" }, finish_reason: "length" }),
    );
    expect((await tenant.booked()).usage.output).toBe(4);
  });

  test("request and answer pass byte for byte, but for the model's name", async () => {
    const answer = completion().replace("{", '{ "big": 12345678901234567890, "new": "\\u00e9",\n');
    const tenant = await mount.tenant({
      vendor: "other",
      script: (response) => response.writeHead(200, JSON_TYPE).end(answer),
    });
    const body = (model) =>
      `{ "seed": 12345678901234567890,"model":"${model}", "max_tokens":100,\n"new_option":{"a":1.0},` +
      `"messages":[{"role":"user","content":"ñ\\u20ac🦊"}]}`;
    expect((await tenant.post(body(tenant.id))).text).toBe(answer);
    expect(tenant.provider.received).toMatchObject([{ url: "/v1/chat/completions", text: body("gpt-x") }]);
  });

  test("Azure gets its key, its deployment and its version, and its filter's chunks pass", async () => {
    const filter = frame({ choices: [], prompt_filter_results: [] });
    const tenant = await mount.tenant({
      vendor: "azure",
      providerOptions: { apiVersion: "2025-04-01-preview" },
      script: (response) => response.writeHead(200, SSE_TYPE).end(filter + delta("Hello") + ENDING),
    });
    const { text, chunks } = await tenant.call({ stream: true });
    expect([text, chunks[0]]).toEqual(["Hello", { choices: [], prompt_filter_results: [] }]);
    const [{ url, headers }] = tenant.provider.received;
    expect(url).toBe("/v1/deployments/gpt-x/chat/completions?api-version=2025-04-01-preview");
    expect([headers["api-key"], headers.authorization]).toEqual([PROVIDER_KEY, undefined]);
    expect(await tenant.booked()).toMatchObject({ charge: micros(600), estimated: false });
  });

  const hits = { ...counts(100, 50), prompt_cache_hit_tokens: 64, prompt_cache_miss_tokens: 36 };
  test.each([
    ["deepseek", { usage: hits }, ["max_tokens"], 504],
    ["groq", { x_groq: { usage: counts(100, 50) } }, ["max_completion_tokens"], 600],
    ["vllm", { usage: counts(100, 50) }, ["max_completion_tokens", "cache_salt"], 600],
    ["ollama", { usage: counts(100, 50) }, ["max_tokens"], 600],
  ])(
    "%s is sent only the fields that it knows, and its usage is read",
    async (vendor, report, added, charge) => {
      const last = frame({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }], ...report });
      const tenant = await mount.tenant({
        vendor,
        script: (response) => response.writeHead(200, SSE_TYPE).end(delta("Hello") + last + DONE),
      });
      await tenant.call({ stream: true });
      const sent = Object.keys(JSON.parse(tenant.provider.received[0].text));
      expect(sent.sort()).toEqual(["model", "messages", "stream", "stream_options", ...added].sort());
      expect(await tenant.booked()).toMatchObject({ charge: micros(charge), estimated: false });
    },
  );

  test("a large inline image counts as an image, not as text", async () => {
    const tenant = await mount.tenant({ plan: { limits: { inputTpm: 20_000 }, maxWaitMs: 0 } });
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${"A".repeat(2 ** 20)}` } };
    const messages = [{ role: "user", content: [{ type: "text", text: "What is this?" }, image] }];
    expect(await tenant.call({ messages })).toMatchObject({ text: SENTENCE, error: undefined });
    expect(tenant.provider.received[0].messages).toEqual(messages);
  });

  test("rate-limit headers describe the tenant's limits, never the provider's", async () => {
    const shared = {
      "x-ratelimit-limit-requests": "9999",
      "x-ratelimit-limit-project-tokens": "9999",
      "openai-organization": "org-9999",
      "set-cookie": "account=9999",
    };
    const tenant = await mount.tenant({
      plan: { limits: { rpm: 2, inputTpm: 60_000 } },
      script: (response) => response.writeHead(200, { ...JSON_TYPE, ...shared }).end(completion()),
    });
    const headers = Object.fromEntries((await tenant.call()).headers);
    expect(headers).toMatchObject({
      "x-ratelimit-limit-requests": "2",
      "x-ratelimit-remaining-requests": "1",
      "x-ratelimit-reset-requests": expect.stringMatching(/^[\d.]+s$/),
      "x-ratelimit-limit-tokens": "60000",
    });
    expect(Object.values(headers).filter((value) => Object.values(shared).includes(value))).toEqual([]);
  });

  test("a tenant sees the models of its plan and no others", async () => {
    const tenant = await mount.tenant();
    const other = await mount.tenant();
    const slashed = `team/${tenant.id}`;
    await tenant.addModel(slashed, PRICES);
    await mount.stack().ok("PUT", `/plans/${tenant.id}`, { models: [tenant.id, slashed] });

    const { data } = await tenant.client.models.list();
    expect(data.map((model) => model.id).sort()).toEqual([tenant.id, slashed]);
    const model = await tenant.client.models.retrieve(slashed);
    expect(model).toEqual({ id: slashed, object: "model", created: expect.any(Number), owned_by: "sluice" });
    await expect(tenant.client.models.retrieve(other.id)).rejects.toMatchObject({ status: 404 });
  });

  test("outside text and repeated ids lose no call", async () => {
    const tenant = await mount.tenant({
      script: (response, received) => {
        response.setHeader("x-request-id", "same".repeat(1000));
        answering({ usage: { prompt_tokens: 100, completion_tokens: 50, note: "a\0b\ud800" } })(
          response,
          received,
        );
      },
    });
    const ids = { "x-request-id": "same", "x-sluice-call-id": "same", "idempotency-key": "same" };
    for (const user of ["a\0b", "\ud800", "x".repeat(100_000)]) {
      expect((await tenant.post(tenant.body({ user }), ids)).status).toBe(200);
    }
    const calls = await tenant.bookedCalls(3);
    expect(calls.map((call) => call.endUser).sort()).toEqual(["ab", "x".repeat(128), "\ufffd"]);
    expect((await tenant.balance()).balance).toBe("9.9982");
  });
}
