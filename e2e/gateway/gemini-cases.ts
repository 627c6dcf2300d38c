import { ApiError } from "@google/genai";
import { expect, test } from "vitest";
import { SIMULATOR_URL } from "@/lib/contracts/documents";
import { request } from "../support/stack";
import { chunk, contentsOf, event, GEMINI_PRICES, geminiTenant, reporting, STOP, tokens } from "./gemini";
import { newGate, SSE_TYPE } from "./mock";
import { micros, PROVIDER_KEY, type Mount } from "./mounts";

const SENTENCE = "Hello from the Sluice simulator, which stands in for providers. ";
const CITY = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const HELLO = { contents: contentsOf("Hello there") };
const SHEET = { ...GEMINI_PRICES, webSearch: "14", modes: { "tier:flex": { factor: "0.5" } } };
const SEARCH = { tools: [{ googleSearch: {} }] };
const GROUNDED = { groundingMetadata: { webSearchQueries: ["a", "b", "a", ""] } };

const media = (counts) => Object.entries(counts).map(([modality, tokenCount]) => ({ modality, tokenCount }));

/** What the provider reports, the charge in millionths of a dollar, and any more fields of the candidate. */
const CHARGES = {
  "cached tokens lie inside the prompt": [{ ...tokens(5000, 100), cachedContentTokenCount: 4000 }, 2400],
  "thoughts lie beside the output": [
    { ...tokens(100, 100), thoughtsTokenCount: 400, totalTokenCount: 600 },
    5100,
  ],
  "what tools bring in lies beside the prompt": [{ ...tokens(100, 10), toolUsePromptTokenCount: 900 }, 1100],
  "each medium has its price": [
    {
      ...tokens(1000, 1300),
      promptTokensDetails: media({ TEXT: 200, AUDIO: 800 }),
      candidatesTokensDetails: media({ IMAGE: 1200 }),
    },
    123_600,
  ],
  "the served tier counts": [{ ...tokens(1000, 100), serviceTier: "flex" }, 1000],
  "each different query has a fee": [tokens(1000, 100), 30_000, GROUNDED],
};

const errorOf = (failure) => JSON.parse(failure.message).error;

export function geminiCases(mount: Mount) {
  test("each usage is charged exactly, streamed or not", async () => {
    const tenant = await geminiTenant(mount, {
      prices: SHEET,
      script: (response, received) => {
        const [usage, , fields] = CHARGES[JSON.parse(received.text).contents[0].parts[0].text];
        reporting(usage, fields)(response, received);
      },
    });
    const cases = Object.entries(CHARGES).flatMap((each) => [each, each]);
    for (const [index, [name]] of cases.entries()) await tenant.ask(index % 2 === 1, {}, name);
    const calls = await tenant.bookedCalls(cases.length);
    expect(calls.map(({ charge, estimated, flags }) => ({ charge, estimated, flags }))).toEqual(
      cases.map(([, [, charge]]) => ({ charge: micros(charge), estimated: false, flags: [] })),
    );
  });

  test("before Gemini 3 a grounded prompt has one fee, and a search that was only offered has none", async () => {
    const tenant = await geminiTenant(mount, {
      prices: SHEET,
      providerModel: "gemini-2.5-flash",
      plan: { allowHostedTools: true },
      script: (response, received) =>
        reporting(tokens(1000, 100), received.text.includes("News") ? GROUNDED : {})(response, received),
    });
    for (const text of ["News", "Hello"]) await tenant.ask(true, SEARCH, text);
    expect(await tenant.bookedCalls(2)).toMatchObject([{ charge: micros(16_000) }, { charge: micros(2000) }]);
  });

  test.each([false, true])("each hop of a continued answer is a call (stream: %s)", async (stream) => {
    const hop = reporting(tokens(100, 50), { finishReason: "CONTINUATION", continuationToken: "bW9yZQ==" });
    const last = reporting({ ...tokens(150, 20), initialPromptTokenCount: 100 });
    const tenant = await geminiTenant(mount, {
      script: (response, received) => (received.text.includes("bW9yZQ==") ? last : hop)(response, received),
    });
    expect(await tenant.say(stream)).toBe("HelloHello");
    expect(await tenant.bookedCalls(2)).toMatchObject([{ charge: micros(600) }, { charge: micros(350) }]);
  });

  test.each([false, true])(
    "thinking, a tool loop and structured output work (stream: %s)",
    async (stream) => {
      const tenant = await geminiTenant(mount);
      const tools = [{ functionDeclarations: [{ name: "weather", parametersJsonSchema: CITY }] }];
      const parts = await tenant.ask(stream, { tools, thinkingConfig: { includeThoughts: true } });
      expect(parts).toMatchObject([
        { thought: true },
        { functionCall: { name: "weather", args: { city: "simulated" } } },
      ]);
      const result = { functionResponse: { name: "weather", response: { file_uri: "a", fileUri: "b" } } };
      const contents = [...HELLO.contents, { role: "model", parts }, { role: "user", parts: [result] }];
      const textOf = async (...asked) =>
        (await tenant.ask(stream, ...asked)).map((part) => part.text).join("");
      expect(await textOf({ tools }, contents)).toBe(SENTENCE);
      expect(await textOf({ responseMimeType: "application/json", responseJsonSchema: CITY })).toBe(
        '{"city":"simulated"}',
      );

      const [call] = await tenant.bookedCalls(3);
      expect(call).toMatchObject({
        stream,
        usage: { input: 3, reasoning: 8, output: 5 },
        charge: micros(133),
      });
    },
  );

  test("embeddings are charged for their input, estimated if it is not reported, and counting is free", async () => {
    const tenant = await geminiTenant(mount);
    const { id: model, client } = tenant;
    const { embeddings } = await client.models.embedContent({ model, contents: ["four", "eight ab"] });
    expect(embeddings.map(({ values }) => values.length)).toEqual([8, 8]);
    const single = { model: `models/${model}`, content: HELLO.contents[0], simulate: { usage: null } };
    expect(
      (await tenant.post(single, {}, `/models/${model}:embedContent`)).body.embedding.values,
    ).toHaveLength(8);
    expect((await client.models.countTokens({ model, ...HELLO })).totalTokens).toBe(3);
    const whole = { generate_content_request: { model: `models/${model}`, ...HELLO, ...SEARCH } };
    expect((await tenant.post(whole, {}, `/models/${model}:countTokens`)).body).toEqual({ totalTokens: 3 });

    expect(tenant.provider.received[3].generate_content_request.model).toBe("models/gemini-3-x");
    const calls = await tenant.bookedCalls(4);
    expect(calls).toMatchObject([
      { endpoint: "batchEmbedContents", charge: micros(3), estimated: false },
      { endpoint: "embedContent", status: "ok", estimated: true, usage: { output: 0 } },
      { endpoint: "countTokens", status: "ok", charge: "0" },
      { endpoint: "countTokens", status: "ok", charge: "0" },
    ]);
    expect(calls[1].usage.input).toBeGreaterThanOrEqual(3);
  });

  test("the provider gets the caller's version, its own key and model, and none of the query", async () => {
    const tenant = await geminiTenant(mount, { script: reporting(tokens(10, 10)) });
    await tenant.addModel(`team/${tenant.id}`, GEMINI_PRICES, "../a#b?c");
    await tenant.say(false);
    await tenant
      .clientWith({ apiVersion: "v1beta" })
      .models.generateContent({ model: `team/${tenant.id}`, ...HELLO });
    const text = '{ "contents":{"parts":{"text":"\\u00f1"}}, "generation_config":{ "top_p":1.0 } }';
    const query = `?alt=sse&key=${tenant.key.secret}&fields=candidates`;
    await request(`${tenant.origin}/v1beta/models/${tenant.id}:streamGenerateContent${query}`, "POST", text);

    const { received } = tenant.provider;
    expect(received.map(({ url }) => url)).toEqual([
      "/v1/models/gemini-3-x:generateContent",
      "/v1beta/models/..%2Fa%23b%3Fc:generateContent",
      "/v1beta/models/gemini-3-x:streamGenerateContent?alt=sse",
    ]);
    expect(received[2].text).toBe(text.replace("1.0 }", '1.0 ,"maxOutputTokens":4096}'));
    expect(received.map(({ headers }) => headers["x-goog-api-key"])).toEqual(Array(3).fill(PROVIDER_KEY));
    expect(JSON.stringify(received)).not.toContain(tenant.key.secret);
  });

  test("without alt=sse the stream is a JSON array, sent as it comes", async () => {
    const gate = newGate();
    const chunks = [chunk("Hel", tokens(100, 10)), chunk("lo", tokens(100, 40), STOP)];
    const tenant = await geminiTenant(mount, {
      script: async (response, { text }) => {
        response.writeHead(200, SSE_TYPE).write(event(chunks[0]));
        await gate.opened;
        response.end(text.includes("Fail") ? "" : event(chunks[1]));
      },
    });
    const path = `/models/${tenant.id}:streamGenerateContent`;
    const response = await tenant.open({}, path, HELLO).response();
    let text = "";
    for await (const piece of response) {
      text += piece;
      gate.open();
    }
    expect(response.headers["content-type"]).toBe("application/json");
    expect(JSON.parse(text)).toEqual(chunks.map((each) => JSON.parse(each)));
    const failed = await tenant.post({ contents: contentsOf("Fail") }, {}, path);
    expect(failed.body).toMatchObject([JSON.parse(chunks[0]), { error: { code: 502 } }]);
    expect(await tenant.bookedCalls(2)).toMatchObject([
      { status: "ok", charge: micros(500) },
      { status: "failed", charge: micros(200) },
    ]);
  });

  test("refusals and models come in Gemini's shape", async () => {
    const tenant = await geminiTenant(mount, { plan: { limits: { rpm: 1 }, maxWaitMs: 0 } });
    const refusalOf = (...asked) => tenant.ask(false, ...asked).then(() => null, errorOf);
    const stranger = await tenant
      .clientWith({}, "AIza-1")
      .models.list()
      .catch((error) => error);
    expect(stranger).toBeInstanceOf(ApiError);
    expect(errorOf(stranger)).toMatchObject({ code: 401, status: "UNAUTHENTICATED" });
    for (const config of [{ serviceTier: "priority" }, { responseModalities: ["AUDIO"] }]) {
      expect(await refusalOf(config)).toMatchObject({ code: 400, details: [{ reason: "unpriced_feature" }] });
    }
    expect(await refusalOf({ tools: [{ codeExecution: {} }] })).toMatchObject({
      status: "PERMISSION_DENIED",
    });
    const notFound = { status: "NOT_FOUND", details: [{ reason: "object_not_found" }] };
    expect(await refusalOf({ cachedContent: "cachedContents/theirs" })).toMatchObject(notFound);
    expect(await refusalOf({}, [{ fileData: { fileUri: "files/theirs" } }])).toMatchObject(notFound);
    expect(tenant.provider.received).toEqual([]);

    await tenant.say(false);
    expect(await refusalOf()).toMatchObject({
      status: "RESOURCE_EXHAUSTED",
      details: [{ reason: "rate_limit_exceeded" }, { retryDelay: expect.stringMatching(/^[1-9]\d*s$/) }],
    });

    const model = { name: `models/${tenant.id}`, outputTokenLimit: 4096 };
    expect((await tenant.client.models.list()).page).toContainEqual(expect.objectContaining(model));
    expect(await tenant.client.models.get({ model: tenant.id })).toMatchObject(model);
  });

  test("the built-in simulator speaks it", async () => {
    const tenant = await geminiTenant(mount);
    await mount.stack().ok("PUT", `/providers/${tenant.id}`, { baseUrl: SIMULATOR_URL, apiKey: null });
    expect(await tenant.say(true)).toBe(SENTENCE);
    expect(tenant.provider.received).toEqual([]);
  });
}
