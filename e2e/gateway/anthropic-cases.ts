import Anthropic from "@anthropic-ai/sdk";
import { expect, test } from "vitest";
import { SIMULATOR_URL } from "@/lib/contracts/documents";
import { anthropicTenant, CLAUDE_PRICES, message, reporting, tokens } from "./anthropic";
import { JSON_TYPE } from "./mock";
import { MESSAGES, micros, PROVIDER_KEY, type Mount } from "./mounts";

const SENTENCE = "Hello from the Sluice simulator, which stands in for providers. ";
const CITY = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const HOSTED = { allowHostedTools: true };
const SHEET = {
  ...CLAUDE_PRICES,
  longContext: [
    { over: 200_000, input: "8", cacheRead: "0.8", cacheWrite: "10", cacheWriteLong: "16", output: "30" },
  ],
  modes: {
    "speed:fast": { factor: "2" },
    "region:us": { factor: "1.1" },
    "processing:batch": { factor: "0.5" },
  },
  otherModels: { "claude-big": { input: "10", output: "50" } },
};

const cache = (read, written = 0) => ({
  cache_read_input_tokens: read,
  cache_creation_input_tokens: written,
});
const HOUR_SPLIT = { cache_creation: { ephemeral_5m_input_tokens: 1000, ephemeral_1h_input_tokens: 2000 } };
const after = (first) => ({
  ...tokens(2000, 100),
  iterations: [first, { type: "message", ...tokens(2000, 100) }],
});

/** What the provider reports, and the charge in millionths of a dollar. */
const CHARGES = {
  "cached tokens lie beside the input": [{ ...tokens(50, 100), ...cache(2000, 1000) }, 8000],
  "each cache lifetime has its price": [{ ...tokens(10, 50), ...cache(0, 3000), ...HOUR_SPLIT }, 22_040],
  "thinking is inside the output": [
    { ...tokens(100, 500), output_tokens_details: { thinking_tokens: 400 } },
    10_400,
  ],
  "a long prompt reprices every class": [{ ...tokens(1000, 1000), ...cache(190_000, 10_000) }, 290_000],
  "a prompt at the tier's edge does not": [{ ...tokens(1000, 1000), ...cache(189_000, 10_000) }, 149_600],
  "speed multiplies cache reads too": [{ ...tokens(100, 100), ...cache(10_000), speed: "fast" }, 12_800],
  "so does a region": [{ ...tokens(100, 100), ...cache(10_000), inference_geo: "us" }, 7040],
  "so does a batch": [{ ...tokens(1000, 200), ...cache(10_000), service_tier: "batch" }, 6000],
  "searches have a fee": [{ ...tokens(1000, 100), server_tool_use: { web_search_requests: 3 } }, 36_000],
  "compaction is added": [after({ type: "compaction", ...tokens(60_000, 1500) }), 280_000],
  "an advisor has its own prices": [
    after({ type: "advisor_message", model: "claude-big", ...tokens(1000, 100) }),
    25_000,
  ],
};

export function anthropicCases(mount: Mount) {
  test("each usage is charged exactly, streamed or not", async () => {
    const tenant = await anthropicTenant(mount, {
      prices: SHEET,
      script: (response, received) =>
        reporting(CHARGES[JSON.parse(received.text).metadata.user_id][0])(response, received),
    });
    const names = Object.keys(CHARGES);
    for (const name of names) {
      await Promise.all([false, true].map((stream) => tenant.ask(stream, { metadata: { user_id: name } })));
    }
    for (const { endUser, charge, cost, estimated, flags } of await tenant.bookedCalls(2 * names.length)) {
      const amount = micros(CHARGES[endUser][1]);
      expect([endUser, charge, cost, estimated]).toEqual([endUser, amount, amount, false]);
      expect(flags.filter((flag) => flag !== "overrun")).toEqual([]);
    }
  });

  test("a mode is held as asked and charged as served, and one without a price is refused", async () => {
    const tenant = await anthropicTenant(mount, { prices: SHEET, script: reporting(tokens(10, 100)) });
    await tenant.ask(false, { speed: "fast", max_tokens: 1000 });
    const call = await tenant.booked();
    expect(call).toMatchObject({ charge: micros(2040), modes: [] });
    expect(Number(call.hold)).toBeGreaterThan(1000 * 20e-6 * 2 * 1.1);

    for (const fields of [{ inference_geo: "eu" }, { fallbacks: [{ model: "claude-dear" }] }]) {
      const refusal = await tenant.ask(false, fields).catch((error) => error);
      expect(refusal).toMatchObject({
        status: 400,
        error: { error: { details: { error_code: "unpriced_feature" } } },
      });
    }
    expect(tenant.provider.received).toHaveLength(1);
  });

  test("a refusal that Anthropic does not bill is not charged", async () => {
    const refusal = { content: [], stop_reason: "refusal", stop_details: { category: "cyber" } };
    const tenant = await anthropicTenant(mount, {
      script: (response) => response.writeHead(200, JSON_TYPE).end(message(tokens(400, 0), refusal)),
    });
    expect(await tenant.ask(false)).toMatchObject(refusal);
    expect(await tenant.booked()).toMatchObject({ status: "ok", charge: "0", cost: "0", estimated: false });
  });

  test.each([false, true])(
    "thinking, a tool loop and structured output work (stream: %s)",
    async (stream) => {
      const tenant = await anthropicTenant(mount);
      const fields = { tools: [{ name: "weather", input_schema: CITY }], thinking: { type: "adaptive" } };
      const first = await tenant.ask(stream, fields);
      expect(first.content).toMatchObject([
        { type: "thinking", signature: expect.stringMatching(/./) },
        { type: "tool_use", name: "weather", input: { city: "simulated" } },
      ]);
      const result = { type: "tool_result", tool_use_id: first.content[1].id, content: "Sunny" };
      const messages = [
        ...MESSAGES,
        { role: "assistant", content: first.content },
        { role: "user", content: [result] },
      ];
      expect((await tenant.ask(stream, { ...fields, messages })).content[1].text).toBe(SENTENCE);
      const shaped = await tenant.ask(stream, {
        output_config: { format: { type: "json_schema", schema: CITY } },
      });
      expect(JSON.parse(shaped.content[0].text)).toEqual({ city: "simulated" });

      const [call] = await tenant.bookedCalls(3);
      expect(call).toMatchObject({
        endpoint: "messages",
        stream,
        usage: { input: 3, reasoning: 8, output: 5 },
      });
      expect(call).toMatchObject({
        charge: micros(3 * 4 + 13 * 20),
        providerRequestId: expect.stringMatching(/^req_/),
      });
    },
  );

  test("counting is free, and warming the cache is charged for its input", async () => {
    const tenant = await anthropicTenant(mount, { credit: null });
    const tools = [{ type: "web_search_20250305", name: "web_search" }];
    const counted = await tenant.client.messages.countTokens({ model: tenant.id, messages: MESSAGES, tools });
    expect(counted).toEqual({ input_tokens: 3 });
    await mount.stack().ok("POST", `/tenants/${tenant.id}/grants`, { amount: "0.01" });
    expect(await tenant.ask(false, { max_tokens: 0 })).toMatchObject({
      content: [],
      stop_reason: "max_tokens",
    });
    expect(await tenant.bookedCalls(2)).toMatchObject([
      { endpoint: "count_tokens", status: "ok", charge: "0", hold: "0" },
      { status: "ok", charge: micros(12), estimated: false, flags: [] },
    ]);
  });

  test("a coding agent's version, betas and query reach the provider, and nothing else of its own", async () => {
    const tenant = await anthropicTenant(mount, { script: reporting(tokens(10, 10)) });
    const agent = new Anthropic({ baseURL: tenant.origin, apiKey: null, authToken: tenant.key.secret });
    const betas = ["claude-code-20250219", "oauth-2025-04-20", "next-year-2028-01-01"];
    await agent.beta.messages.create(
      tenant.body({ betas, workspace_id: "wrkspc_1", user_profile_id: "uprof_1" }),
      { query: { beta: "true" } },
    );
    const text = `{ "model":"${tenant.id}", "max_tokens":9, "new":1.0e0, "messages":[{"role":"user","content":"\\u00f1"}]}`;
    await tenant.post(
      text,
      { authorization: undefined, "x-api-key": tenant.key.secret },
      "/messages?beta=no&x=1",
    );

    const [first, second] = tenant.provider.received;
    expect(first.url).toBe("/v1/messages?beta=true");
    expect(
      Object.fromEntries(Object.entries(first.headers).filter(([name]) => /^(a[nu]|x-)/.test(name))),
    ).toEqual({
      "x-api-key": PROVIDER_KEY,
      "anthropic-version": "2026-10-21",
      "anthropic-beta": "claude-code-20250219,next-year-2028-01-01",
    });
    expect(second).toMatchObject({ url: "/v1/messages", text: text.replace(tenant.id, "claude-x") });
  });

  test("refusals, limits and models come in Anthropic's shape", async () => {
    const tenant = await anthropicTenant(mount, { plan: { limits: { rpm: 1 }, maxWaitMs: 0 } });
    const refusalOf = (fields) => tenant.ask(false, fields).catch((error) => error);
    const stranger = new Anthropic({ baseURL: tenant.origin, apiKey: "sk-ant-1" });
    await expect(stranger.models.list()).rejects.toMatchObject({ status: 401, type: "authentication_error" });
    expect(await refusalOf({ model: "m9" })).toMatchObject({ status: 404, type: "not_found_error" });
    expect(await refusalOf({ max_tokens: -1 })).toBeInstanceOf(Anthropic.BadRequestError);
    const search = { tools: [{ type: "web_search_20250305", name: "web_search" }] };
    expect(await refusalOf(search)).toMatchObject({ status: 403, type: "permission_error" });

    const { response } = await tenant.client.messages.create(tenant.body()).withResponse();
    expect(response.headers.get("anthropic-ratelimit-requests-remaining")).toBe("0");
    expect(Date.parse(response.headers.get("anthropic-ratelimit-requests-reset"))).toBeGreaterThan(
      Date.now(),
    );
    const limited = await refusalOf({});
    expect(limited).toMatchObject({ status: 429, type: "rate_limit_error" });
    expect(Number(limited.headers.get("retry-after"))).toBeGreaterThan(0);

    const model = { type: "model", id: tenant.id, max_tokens: 4096 };
    expect((await tenant.client.models.list()).data).toContainEqual(expect.objectContaining(model));
    expect(await tenant.client.models.retrieve(tenant.id)).toMatchObject(model);
  });

  test("a container and its files belong to the tenant whose call made them", async () => {
    const output = { type: "bash_code_execution_result", content: [{ file_id: "file_1" }] };
    const made = {
      container: { id: "container_1" },
      content: [{ type: "bash_code_execution_tool_result", content: output }],
    };
    const owner = await anthropicTenant(mount, {
      plan: HOSTED,
      prices: { ...CLAUDE_PRICES, container: "5" },
      model: { contextWindow: 1000 },
      script: (response) => response.writeHead(200, JSON_TYPE).end(message(tokens(100, 10), made)),
    });
    const other = await anthropicTenant(mount, { plan: HOSTED });
    const tools = [{ type: "code_execution_20260521", name: "code_execution" }];
    const messages = [{ role: "user", content: [{ type: "container_upload", file_id: "file_1" }] }];
    await owner.ask(false, { tools });
    for (const fields of [{ container: "container_1" }, { messages }]) {
      await expect(other.ask(false, { model: owner.id, ...fields })).rejects.toBeInstanceOf(
        Anthropic.NotFoundError,
      );
    }
    await owner.ask(false, { tools, container: "container_1", messages });
    expect(owner.provider.received).toHaveLength(2);
    expect(await owner.bookedCalls(2)).toMatchObject([{ charge: micros(5600) }, { charge: micros(600) }]);
  });

  test("the built-in simulator speaks it", async () => {
    const tenant = await anthropicTenant(mount);
    await mount.stack().ok("PUT", `/providers/${tenant.id}`, { baseUrl: SIMULATOR_URL, apiKey: null });
    expect(await tenant.say(true)).toBe(SENTENCE);
    expect(tenant.provider.received).toEqual([]);
  });
}
