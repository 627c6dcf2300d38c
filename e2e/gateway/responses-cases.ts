import { once } from "node:events";
import OpenAI from "openai";
import { zodTextFormat } from "openai/helpers/zod";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { JSON_TYPE, newGate, SSE_TYPE } from "./mock";
import { micros, PRICES, type Mount } from "./mounts";

const SENTENCE = "Hello from the Sluice simulator, which stands in for providers. ";
const LONG_INPUT = "word ".repeat(2000);
const HOSTED = { allowHostedTools: true };
const SHEET = {
  ...PRICES,
  webSearch: "10",
  fileSearch: "2.5",
  container: "30",
  modes: { "tier:priority": { factor: "2" }, "tier:flex": { factor: "0.5" } },
  longContext: [
    { over: 272_000, input: "4", cacheRead: "1", cacheWrite: "5", cacheWriteLong: "8", output: "12" },
  ],
  otherModels: { painter: { input: "5", imageInput: "8", output: "10", imageOutput: "30" } },
};

const counts = (input, output, inputDetails = {}, outputDetails = {}) => ({
  input_tokens: input,
  output_tokens: output,
  input_tokens_details: inputDetails,
  output_tokens_details: outputDetails,
});
const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
const response = (fields = {}) => ({
  id: "resp_1",
  object: "response",
  status: "completed",
  output: [],
  usage: counts(1000, 100),
  ...fields,
});
const CREATED = event("response.created", { response: response({ status: "in_progress", usage: null }) });
const delta = (text) => event("response.output_text.delta", { delta: text });
const completed = (fields?) => event("response.completed", { response: response(fields) });

/** Answers with the fields that the request gives in `metadata.answer`. */
function obedient(reply, received) {
  const { stream, metadata } = JSON.parse(received.text);
  if (stream) reply.writeHead(200, SSE_TYPE).end(CREATED + delta("Hi") + completed(metadata.answer));
  else reply.writeHead(200, JSON_TYPE).end(JSON.stringify(response(metadata.answer)));
}

const create = (tenant, fields = {}) =>
  tenant.client.responses.create({ model: tenant.id, input: "Hello there", ...fields });

/** Reads a call to its end with the SDK, streamed or not. A failure is returned as `error`. */
async function call(tenant, fields = {}) {
  const result = { text: "", error: undefined, id: undefined };
  try {
    const { data, response } = await create(tenant, fields).withResponse();
    result.id = response.headers.get("x-sluice-call-id");
    if (!fields.stream) result.text = data.output_text;
    else for await (const { delta } of data) result.text += delta ?? "";
  } catch (error) {
    result.error = error;
  }
  return result;
}

const search = (type) => ({
  id: `ws_${type}`,
  type: "web_search_call",
  status: "completed",
  action: { type },
});
const SEARCH = { tools: [{ type: "web_search" }] };
const PRIORITY = { service_tier: "priority" };
const WRITES = { cached_tokens: 1000, cache_write_tokens: 3000 };

/** What is asked, what is answered, and the charge in millionths of a dollar. */
const CHARGES = {
  "cached tokens": [{}, { usage: counts(3000, 100, { cached_tokens: 2048 }) }, 3728],
  "cache writes": [{}, { usage: counts(5000, 100, WRITES) }, 10_800],
  "cache writes of both lifetimes": [
    { prompt_cache_options: { ttl: "12h" } },
    { usage: counts(5000, 100, { ...WRITES, cache_write_tokens_details: { ttl_12h_tokens: 2000 } }) },
    13_800,
  ],
  reasoning: [{}, { usage: counts(100, 500, {}, { reasoning_tokens: 400 }) }, 4200],
  "a prompt at the long-context bound": [
    { input: [{ type: "reasoning", encrypted_content: "A" }] },
    { usage: counts(272_000, 100, WRITES) },
    544_800,
  ],
  "a prompt over it": [
    { input: [{ type: "reasoning", encrypted_content: "A" }] },
    { usage: counts(272_001, 100, WRITES) },
    1_089_204,
  ],
  "priority served as default": [PRIORITY, { service_tier: "default", usage: counts(1000, 500) }, 6000],
  "priority served as flex": [PRIORITY, { service_tier: "flex", usage: counts(1000, 500) }, 3000],
  "the project's priority": [
    { max_output_tokens: 4000 },
    { ...PRIORITY, usage: counts(10_000, 4000) },
    104_000,
  ],
  "a search that is only offered": [SEARCH, {}, 2800],
  "a search and an opened page": [
    SEARCH,
    { output: [search("search"), search("open_page")], tool_usage: { web_search: { num_requests: 1 } } },
    12_800,
  ],
  "a file search": [
    { tools: [{ type: "file_search", vector_store_ids: [] }] },
    { output: [{ id: "fs_1", type: "file_search_call", status: "completed" }] },
    5300,
  ],
  "a container": [
    { tools: [{ type: "code_interpreter", container: { type: "auto" } }] },
    { output: [{ id: "ci_1", type: "code_interpreter_call", container_id: "cntr_1" }] },
    32_800,
  ],
  "an image": [
    { tools: [{ type: "image_generation", model: "painter" }] },
    {
      tool_usage: {
        image_gen: { input_tokens: 300, input_tokens_details: { image_tokens: 200 }, output_tokens: 1000 },
      },
    },
    2800 + 500 + 1600 + 30_000,
  ],
};

export function responsesCases(mount: Mount) {
  describe("Responses", () => {
    test.each([false, true])(
      "each kind of usage has its price, within the hold (stream: %s)",
      async (stream) => {
        const tenant = await mount.tenant({ script: obedient, prices: SHEET, plan: HOSTED, credit: "1000" });
        const kinds = new Map();
        for (const [kind, [fields, answer]] of Object.entries(CHARGES)) {
          const { id, error } = await call(tenant, {
            input: LONG_INPUT,
            ...fields,
            stream,
            metadata: { answer },
          });
          expect(error, kind).toBeUndefined();
          kinds.set(id, kind);
        }
        for (const booked of await tenant.bookedCalls(kinds.size)) {
          const charge = micros(CHARGES[kinds.get(booked.id)][2]);
          expect(booked, kinds.get(booked.id)).toMatchObject({
            status: "ok",
            charge,
            cost: charge,
            estimated: false,
            flags: [],
          });
        }
      },
    );

    test("what has no price is refused if the request shows it, and flagged if only the answer does", async () => {
      const tenant = await mount.tenant({ script: obedient, plan: HOSTED });
      for (const fields of [
        SEARCH,
        PRIORITY,
        { tools: [{ type: "image_generation" }] },
        { background: true, background_options: { completion_window: "2h" } },
      ]) {
        expect((await call(tenant, fields)).error).toMatchObject({ status: 400, code: "unpriced_feature" });
      }
      expect(tenant.provider.received).toEqual([]);
      await create(tenant, { metadata: { answer: { tool_usage: { web_search: { num_requests: 1 } } } } });
      expect(await tenant.booked()).toMatchObject({ charge: micros(2800), flags: ["unpriced_usage"] });
    });

    test("the SDK's helpers stream, parse, and continue a stored response", async () => {
      const tenant = await mount.tenant();
      const { responses } = tenant.client;
      const asked = { model: tenant.id, input: "Hello there" };
      const first = await responses.stream(asked).finalResponse();
      expect(first.output_text).toBe(SENTENCE);
      const text = { format: zodTextFormat(z.object({ city: z.string() }), "place") };
      const second = await responses.parse({ ...asked, previous_response_id: first.id, text });
      expect(second.output_parsed).toEqual({ city: "simulated" });
      const charges = (await tenant.bookedCalls(2)).map(({ charge }) => charge);
      expect(charges).toEqual([micros(3 * 2 + 16 * 8), micros(22 * 2 + 5 * 8)]);
    });

    test("a tool loop that stores nothing sends its items back whole", async () => {
      const tenant = await mount.tenant();
      const asked = { store: false, tools: [{ type: "function", name: "weather", parameters: {} }] };
      const { id, output } = await create(tenant, asked);
      const result = { type: "function_call_output", call_id: output[0].call_id, output: "Sunny" };
      expect((await create(tenant, { ...asked, input: [...output, result] })).output_text).toBe(SENTENCE);
      for (const fields of [
        { previous_response_id: id },
        { input: [{ type: "item_reference", id: output[0].id }] },
      ]) {
        expect((await call(tenant, fields)).error).toMatchObject({ status: 404, code: "object_not_found" });
      }
      expect(tenant.provider.received).toHaveLength(2);
    });

    test("compacting is charged its tokens, and held for the model's whole output", async () => {
      const tenant = await mount.tenant({ simulator: { simulate: { usage: counts(1000, 100) } } });
      const request = { model: tenant.id, input: "Hi" };
      const { output } = await tenant.client.responses.compact(request);
      expect(output).toMatchObject([{ type: "compaction" }]);
      expect(await tenant.booked()).toMatchObject({
        endpoint: "compact",
        charge: micros(2800),
        estimated: false,
      });

      const poor = await mount.tenant({ credit: "0.005" });
      await expect(poor.client.responses.compact({ ...request, model: poor.id })).rejects.toMatchObject({
        status: 402,
      });
    });

    test("counting tokens is free, and missing usage is estimated and marked", async () => {
      const tenant = await mount.tenant({ simulator: { simulate: { usage: null } } });
      const counted = await tenant.client.responses.inputTokens.count({
        model: tenant.id,
        input: LONG_INPUT,
      });
      expect(counted.input_tokens).toBe(2500);
      expect(await tenant.booked()).toMatchObject({ status: "ok", charge: "0", estimated: false });
      for (const stream of [false, true]) await call(tenant, { input: LONG_INPUT, stream });
      const estimate = { status: "ok", estimated: true, charge: micros(2500 * 2 + 16 * 8) };
      expect((await tenant.bookedCalls(3)).slice(1)).toMatchObject([estimate, estimate]);
    });

    const error = { code: "server_is_overloaded", message: "Overloaded" };
    test.each([
      [
        "response.failed",
        event("response.failed", { response: response({ status: "failed", error }) }),
        error.code,
        100,
      ],
      ["an error event", event("error", error), error.code, 2],
      ["a closed connection", "", "provider_disconnected", 2],
    ])("a stream that ends in %s is an error, and its work is charged", async (_, ending, code, output) => {
      const tenant = await mount.tenant({
        script: (reply) => reply.writeHead(200, SSE_TYPE).end(CREATED + delta("word").repeat(2) + ending),
      });
      const result = await call(tenant, { input: "word".repeat(1000), stream: true });
      expect(result).toMatchObject({ text: "wordword", error: { code } });
      expect(await tenant.booked()).toMatchObject({
        status: "failed",
        estimated: output === 2,
        charge: micros(2000 + output * 8),
      });

      const { text } = await tenant.post({ model: tenant.id, input: "Hi", stream: true }, {}, "/responses");
      const events = text.match(/(?<=^data: ).*/gm).map((data) => JSON.parse(data));
      expect(events.slice(3)).toMatchObject([
        { type: "error", sequence_number: 3, code },
        { type: "response.failed", sequence_number: 4, response: { id: "resp_1", error: { code } } },
      ]);
    });

    test("events arrive one by one, and a client that leaves is charged exactly", async () => {
      const gate = newGate();
      const tenant = await mount.tenant({
        async script(reply) {
          reply.writeHead(200, SSE_TYPE).write(CREATED + delta("word"));
          await gate.opened;
          reply.end(completed());
        },
      });
      const { response, leave } = tenant.open({}, "/responses", {
        model: tenant.id,
        input: "Hi",
        stream: true,
      });
      await once(await response(), "data");
      leave();
      gate.open();
      expect(await tenant.booked()).toMatchObject({ status: "ok", charge: micros(2800), estimated: false });
    });

    test("a stream sent byte by byte, with an event of 2 MB, passes unchanged", async () => {
      const pieces = [
        CREATED,
        delta("ñ€🦊".repeat(240_000)),
        ...[...Buffer.from(delta("ñ€🦊") + completed())].map((byte) => Buffer.of(byte)),
      ];
      const tenant = await mount.tenant({
        async script(reply) {
          reply.writeHead(200, SSE_TYPE);
          for (const piece of pieces) await new Promise((resolve) => reply.write(piece, resolve));
          reply.end();
        },
      });
      expect((await call(tenant, { stream: true })).text === "ñ€🦊".repeat(240_001)).toBe(true);
      expect(await tenant.booked()).toMatchObject({ charge: micros(2800), estimated: false });
    });
  });

  describe("embeddings", () => {
    test("text and tokens are charged to the nano-dollar, in either encoding", async () => {
      const tenant = await mount.tenant({ prices: { input: "0.02", output: "0" } });
      const embed = (fields) => tenant.client.embeddings.create({ model: tenant.id, ...fields });
      const text = await embed({ input: "word".repeat(7) });
      const tokens = await embed({ input: [[1, 2, 3, 4, 5, 6, 7]], encoding_format: "float" });
      expect(text.data[0].embedding).toEqual(tokens.data[0].embedding);
      expect(await tenant.bookedCalls(2)).toMatchObject(
        Array(2).fill({ charge: "0.00000014", estimated: false }),
      );
    });

    test("a batch larger than the context window is held in full, and megabytes of vectors pass", async () => {
      const tenant = await mount.tenant({ model: { contextWindow: 8192 } });
      const input = Array(300).fill("word".repeat(100));
      const { data } = await tenant.client.embeddings.create({ model: tenant.id, input, dimensions: 3072 });
      expect(data.map(({ embedding }) => embedding.length)).toEqual(Array(300).fill(3072));
      expect(await tenant.booked()).toMatchObject({ charge: micros(60_000), estimated: false, flags: [] });
    });
  });

  test("tenants on one account never share a prompt cache key", async () => {
    const [first, second] = [await mount.tenant(), await mount.tenant()];
    const stranger = new OpenAI({ baseURL: first.url, apiKey: second.key.secret });
    const asked = { model: first.id, input: "Hi", prompt_cache_key: "shared" };
    for (const client of [first.client, first.client, stranger]) await client.responses.create(asked);
    const keys = first.provider.received.map((body) => body.prompt_cache_key);
    expect(keys[0]).toBe(keys[1]);
    expect(keys[0]).not.toBe(keys[2]);
  });
}
