import { once } from "node:events";
import { createServer } from "node:http";
import { Agent } from "undici";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { defaultOptionsOf } from "@/lib/catalog/vendors";
import { HOUR_MS } from "@/lib/core/time";
import { specOf } from "@/lib/protocols/protocols";
import { startSimulator } from "@/lib/simulator/server";
import { BATCH_APIS, batchApiOf } from "./apis";
import { wrapped } from "./json-lines";
import { ProviderRefused } from "./types";

const KEY = "secret-provider-key";
const messages = [{ role: "user", content: "Line one\nand two, größer" }];
const KINDS = {
  openai: { path: "/chat/completions", headers: [], body: { model: "m", messages } },
  anthropic: {
    path: "/v1/messages?beta=true",
    headers: ["anthropic-version", "2023-06-01", "anthropic-beta", "some-beta"],
    body: { model: "m", max_tokens: 50, messages },
  },
  gemini: {
    path: "/v1/models/m:generateContent",
    headers: [],
    body: { contents: [{ parts: [{ text: messages[0].content }] }] },
  },
};

const dispatcher = new Agent();
let simulator;
let calls = [];
beforeAll(async () => {
  simulator = await startSimulator({ apiKey: KEY, onCall: (_, head) => calls.push(head) });
});
afterEach(() => {
  simulator.batches.expire();
  simulator.batches.release();
  simulator.batches.configure({});
  calls = [];
});
afterAll(() => Promise.all([simulator.close(), dispatcher.destroy()]));

function linkTo(protocol, baseUrl = simulator.urlFor(protocol)) {
  const { origin, pathname } = new URL(baseUrl);
  const vendor = protocol === "gemini" ? "google" : protocol;
  const headers = specOf(protocol).signIn(KEY, vendor);
  return {
    provider: { protocol, vendor, options: defaultOptionsOf(vendor) },
    upstream: { dispatcher, origin, basePath: pathname.replace(/\/$/, ""), credential: KEY, headers },
    signal: new AbortController().signal,
  };
}

function submissionOf(protocol, scripts, tag = "tag") {
  const { path, headers, body } = KINDS[protocol];
  async function* lines() {
    for (const [index, simulate] of scripts.entries()) {
      const text = JSON.stringify({ ...body, simulate }, null, 2).replaceAll("\n", "\r\n");
      yield { id: `l${index}`, body: Buffer.from(text) };
    }
  }
  return { tag, model: "m", path, headers, lines };
}

const sought = (tag, fields = {}) => ({
  tag,
  sinceMs: Date.now(),
  lines: 1,
  isTaken: async () => false,
  ...fields,
});

async function resultsOf(api, link, handle) {
  await vi.waitFor(async () => expect((await api.poll(link, handle)).ended).toBe(true), 10_000);
  const results = [];
  for await (const result of api.results(link, handle)) results.push(result);
  return results.sort((a, b) => a.id.localeCompare(b.id));
}

describe.each(Object.keys(KINDS))("%s's batch API", (protocol) => {
  const api = BATCH_APIS[protocol];
  const spec = specOf(protocol);

  test("gives each line what a live call would have got, and leaves nothing behind", async () => {
    const link = linkTo(protocol);
    const { path, body } = KINDS[protocol];
    expect(api.takes(path)).toBe(true);
    const scripts = [{ outputTokens: 7 }, { status: 400 }, { status: 429 }, { status: 500 }];
    const handle = await api.submit(link, submissionOf(protocol, scripts));
    const results = await resultsOf(api, link, handle);
    expect(results.map(({ id, status }) => `${id} ${status}`)).toEqual([
      "l0 200",
      "l1 400",
      "l2 429",
      "l3 500",
    ]);
    expect(await api.poll(link, handle)).toEqual({ ended: true, answered: 4 });

    const live = (protocol === "openai" ? "/v1" : "") + path.split("?")[0];
    const request = spec.endpoints
      .find((endpoint) => endpoint.path.test(live))
      .read(Buffer.from(JSON.stringify(body)), { path: live, query: "", header: () => undefined });
    expect(request.meterAnswer(results[0].body)).toMatchObject({
      complete: true,
      usage: { iterations: [{ counts: { output: 7 } }] },
    });
    expect(spec.dialect.readError(results[1].body).message).toBe("The simulator was told to fail with 400.");

    const submitted = simulator.batches.submitted().at(-1);
    const id = protocol === "anthropic" ? "tag-l0" : "l0";
    expect(submitted.lines[0]).toEqual({ id, body: { ...body, simulate: scripts[0] } });
    expect(submitted.headers["anthropic-beta"]).toBe(KINDS[protocol].headers[3]);
    expect(submitted.kept).toBe(true);
    for (const step of [api.cancel, api.cancel, api.discard, api.discard]) await step(link, handle);
    expect(simulator.batches.submitted().at(-1).kept).toBe(false);
  });

  test.each(["cancelled", "expired"])(
    "gives only the finished lines of a batch that was %s",
    async (ending) => {
      const link = linkTo(protocol);
      simulator.batches.hold();
      const handle = await api.submit(link, submissionOf(protocol, [{}, {}, {}]));
      await simulator.batches.finish(2);
      expect((await api.poll(link, handle)).ended).toBe(false);
      if (ending === "cancelled") await api.cancel(link, handle);
      else simulator.batches.expire();
      const ids = (await resultsOf(api, link, handle)).map(({ id }) => id);
      expect(ids).toEqual(protocol === "gemini" && ending === "expired" ? [] : ["l0", "l1"]);
    },
  );

  test("finds a submission by its tag, and takes no other for it", async () => {
    const link = linkTo(protocol);
    const handle = await api.submit(link, submissionOf(protocol, [{}], "lost"));
    await resultsOf(api, link, await api.submit(link, submissionOf(protocol, [{}], "lost2")));
    await resultsOf(api, link, handle);
    expect(await api.find(link, sought("lost"))).toEqual({ handle });
    expect(await api.find(link, sought("never"))).not.toHaveProperty("handle");
  });

  test("reports a server without the API as a refusal, and deletes the upload", async () => {
    simulator.batches.configure({ served: false });
    const error = await api.submit(linkTo(protocol), submissionOf(protocol, [{}])).catch((error) => error);
    expect(error).toBeInstanceOf(ProviderRefused);
    expect(error.status).toBe(404);
    expect(/\/files\/[\w-]+$/.test(calls.at(-1).path)).toBe(protocol !== "anthropic");
  });
});

test("Anthropic's running batch may be a lost submission only if its size and time fit, and it is no other's", async () => {
  const [api, link] = [BATCH_APIS.anthropic, linkTo("anthropic")];
  simulator.batches.hold();
  const handle = await api.submit(link, submissionOf("anthropic", Array(5).fill({}), "lost"));
  const find = (fields) => api.find(link, sought("lost", { lines: 5, ...fields }));
  expect(await find({})).toEqual({ unsure: true });
  for (const fields of [
    { lines: 6 },
    { isTaken: async (each) => each === handle },
    { sinceMs: Date.now() + 2 * HOUR_MS },
    { sinceMs: Date.now() - 2 * HOUR_MS },
  ])
    expect(await find(fields)).toEqual({ unsure: false });
});

test("OpenAI's turning down a whole batch is told without the account's name", async () => {
  const [api, link] = [BATCH_APIS.openai, linkTo("openai")];
  simulator.batches.configure({ enqueuedTokens: 1 });
  const handle = await api.submit(link, submissionOf("openai", [{}]));
  expect(await resultsOf(api, link, handle)).toEqual([]);
  expect((await api.poll(link, handle)).failure).toMatch(
    /^Enqueued token limit reached in organization \[account\]/,
  );
});

test("only embeddings weigh more than a line, and only what a batch can hold is taken", () => {
  const { openai, anthropic, gemini } = BATCH_APIS;
  expect([openai.weightOf("/embeddings", 9), openai.weightOf("/responses", 9)]).toEqual([9, 1]);
  expect(openai.takes("/deployments/m/embeddings?api-version=1")).toBe(true);
  expect(openai.takes("/responses/compact")).toBe(false);
  expect(anthropic.takes("/v1/messages/count_tokens")).toBe(false);
  expect(gemini.takes("/v1beta/models/m:streamGenerateContent?alt=sse")).toBe(false);
  const of = (vendor) => batchApiOf({ protocol: "openai", options: defaultOptionsOf(vendor) });
  expect([of("openai"), of("vllm")]).toEqual([openai, undefined]);
});

test("a body keeps its bytes, apart from line breaks between tokens", () => {
  const body = Buffer.from('{\r\n"seed":12345678901234567890,\n"t":"é\\n"}');
  expect(wrapped("é", body, "\n").toString()).toBe('é{  "seed":12345678901234567890, "t":"é\\n"}\n');
  expect(body.includes("\r\n")).toBe(true);
});

describe("a provider that misbehaves", () => {
  let answer;
  const server = createServer((request, response) => {
    request.resume().on("end", () => answer(request, response));
  });
  const link = (protocol) => linkTo(protocol, `http://127.0.0.1:${server.address().port}`);
  beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
  afterAll(() => void server.close());

  test("cannot send an upload to another host", async () => {
    const paths = [];
    answer = (request, response) => {
      paths.push(request.url);
      response.setHeader(
        "x-goog-upload-url",
        `${simulator.urlFor("gemini")}/upload/v1beta/files?upload_id=1`,
      );
      response.end('{"name":"batches/b","file":{"name":"files/f"}}');
    };
    expect(await BATCH_APIS.gemini.submit(link("gemini"), submissionOf("gemini", [{}]))).toBe("b f");
    expect(paths[1]).toBe("/upload/v1beta/files?upload_id=1");
    expect(calls).toEqual([]);
  });

  test("leaves a submission in doubt with a 5xx, and never has its key repeated", async () => {
    answer = (_, response) =>
      response.writeHead(502).end(JSON.stringify({ error: { message: `Key ${KEY}` } }));
    const submitting = BATCH_APIS.anthropic.submit(link("anthropic"), submissionOf("anthropic", [{}]));
    const error = await submitting.catch((error) => error);
    expect(error).not.toBeInstanceOf(ProviderRefused);
    expect(error.message).toBe("It answered 502: Key [redacted]");
  });

  test("has its results read exactly across chunks, until a line that is cut short", async () => {
    const message = `{"n": 12345678901234567890, "text":"${"é".repeat(100_000)}"}`;
    const lines = [
      `{"result":{"message":${message},"type":"succeeded"},"custom_id":"a"}`,
      "",
      `{"custom_id":"b","result":{"type":"errored","error":{"error":{"type":"overloaded_error","message":"${KEY}"}}}}`,
      '{"custom_id":"c","result":{"type":"succ',
    ];
    answer = (_, response) => response.end(lines.join("\r\n"));
    const results = BATCH_APIS.anthropic.results(link("anthropic"), "b")[Symbol.asyncIterator]();
    expect((await results.next()).value.body.toString()).toBe(message);
    const { status, body } = (await results.next()).value;
    expect([status, JSON.parse(body).error.message]).toEqual([529, "[redacted]"]);
    await expect(results.next()).rejects.toThrow("not a JSON object");
  });
});
