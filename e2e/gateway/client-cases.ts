import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { ChatAnthropic } from "@langchain/anthropic";
import { HumanMessage } from "@langchain/core/messages";
import { tool as langchainTool } from "@langchain/core/tools";
import { ChatGoogleGenerativeAI, GoogleGenerativeAIEmbeddings } from "@langchain/google-genai";
import { ChatOpenAI, OpenAIEmbeddings } from "@langchain/openai";
import { embedMany, generateText, Output, stepCountIs, streamText, tool } from "ai";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { micros, type Mount } from "./mounts";

// Traces would go to a service on the internet.
for (const name of [
  "LANGSMITH_TRACING",
  "LANGSMITH_TRACING_V2",
  "LANGCHAIN_TRACING",
  "LANGCHAIN_TRACING_V2",
]) {
  vi.stubEnv(name, undefined);
}
// The AI SDK warns of each model name that it does not know.
vi.stubGlobal("AI_SDK_LOG_WARNINGS", false);

const SENTENCE = "Hello from the Sluice simulator, which stands in for providers. ";
const PLACE = z.object({ city: z.string() });
const SAMPLE = { city: "simulated" };

const vercelOpenai = (tenant) => createOpenAI({ baseURL: tenant.url, apiKey: tenant.key.secret });
const langchainOpenai = (tenant) => ({
  model: tenant.id,
  apiKey: tenant.key.secret,
  configuration: { baseURL: tenant.url },
});
const vercelGoogle = (tenant) =>
  createGoogleGenerativeAI({ baseURL: `${tenant.origin}/v1beta`, apiKey: tenant.key.secret });
const langchainGoogle = (tenant) => ({ model: tenant.id, apiKey: tenant.key.secret, baseUrl: tenant.origin });

/** LangChain ignores the promise of the whole answer, which rejects whenever the stream fails or is aborted. */
function withoutStrayRejections(model) {
  const open = model.client.generateContentStream.bind(model.client);
  model.client.generateContentStream = async (...request) => {
    const opened = await open(...request);
    opened.response.catch(() => {});
    return opened;
  };
  return model;
}

/** Each client gets a base URL, a key and a model, and is otherwise as it comes. `embedder` is optional. */
const CLIENTS = [
  {
    name: "the AI SDK on OpenAI's Responses",
    protocol: "openai",
    drive: vercel,
    model: (tenant) => vercelOpenai(tenant)(tenant.id),
    embedder: (tenant) => vercelOpenai(tenant).embedding(tenant.id),
  },
  {
    name: "the AI SDK on OpenAI's chat",
    protocol: "openai",
    drive: vercel,
    model: (tenant) => vercelOpenai(tenant).chat(tenant.id),
  },
  {
    name: "LangChain on OpenAI's chat",
    protocol: "openai",
    drive: langchain,
    model: (tenant) => new ChatOpenAI(langchainOpenai(tenant)),
    embedder: (tenant) => new OpenAIEmbeddings(langchainOpenai(tenant)),
  },
  {
    name: "LangChain on OpenAI's Responses",
    protocol: "openai",
    drive: langchain,
    model: (tenant) => new ChatOpenAI({ ...langchainOpenai(tenant), useResponsesApi: true }),
  },
  {
    name: "the AI SDK on Anthropic",
    protocol: "anthropic",
    drive: vercel,
    model: (tenant) => createAnthropic({ baseURL: tenant.url, apiKey: tenant.key.secret })(tenant.id),
  },
  {
    name: "LangChain on Anthropic",
    protocol: "anthropic",
    drive: langchain,
    model: (tenant) =>
      new ChatAnthropic({ model: tenant.id, apiKey: tenant.key.secret, anthropicApiUrl: tenant.origin }),
  },
  {
    name: "the AI SDK on Gemini",
    protocol: "gemini",
    drive: vercel,
    model: (tenant) => vercelGoogle(tenant)(tenant.id),
    embedder: (tenant) => vercelGoogle(tenant).embedding(tenant.id),
  },
  {
    name: "LangChain on Gemini",
    protocol: "gemini",
    drive: langchain,
    model: (tenant) => withoutStrayRejections(new ChatGoogleGenerativeAI(langchainGoogle(tenant))),
    embedder: (tenant) => new GoogleGenerativeAIEmbeddings(langchainGoogle(tenant)),
  },
];

function vercel(model) {
  const prompt = "Hello there";
  return {
    ask: async () => (await generateText({ model, prompt })).text,
    structure: async () =>
      (await generateText({ model, prompt, output: Output.object({ schema: PLACE }) })).output,
    async *stream(abortSignal?) {
      for await (const part of streamText({ model, prompt, abortSignal, onError() {} }).fullStream) {
        if (part.type === "error") throw part.error;
        if (part.type === "text-delta") yield part.text;
      }
    },
    async loop(execute, streamed) {
      const tools = { weather: tool({ inputSchema: PLACE, execute: (input) => execute(input) }) };
      return (
        await (streamed ? streamText : generateText)({ model, prompt, tools, stopWhen: stepCountIs(5) })
      ).text;
    },
    embed: async (embedder, values) => (await embedMany({ model: embedder, values })).embeddings,
  };
}

function langchain(model) {
  const prompt = "Hello there";
  async function gather(chunks) {
    let whole;
    for await (const chunk of await chunks) whole = whole?.concat(chunk) ?? chunk;
    return whole;
  }
  return {
    ask: async () => (await model.invoke(prompt)).text,
    structure: () => model.withStructuredOutput(PLACE).invoke(prompt),
    async *stream(signal?) {
      for await (const chunk of await model.stream(prompt, { signal })) if (chunk.text) yield chunk.text;
    },
    async loop(execute, streamed) {
      const weather = langchainTool((input) => execute(input), {
        name: "weather",
        description: "Weather",
        schema: PLACE,
      });
      const bound = model.bindTools([weather]);
      const messages = [new HumanMessage(prompt)];
      for (let step = 0; step < 5; step++) {
        const answer = await (streamed ? gather(bound.stream(messages)) : bound.invoke(messages));
        if (answer.tool_calls.length === 0) return answer.text;
        messages.push(answer, await weather.invoke(answer.tool_calls[0]));
      }
    },
    embed: (embedder, texts) => embedder.embedDocuments(texts),
  };
}

function expectExact(calls) {
  for (const call of calls) {
    expect(call).toMatchObject({ status: "ok", estimated: false });
    expect(call.usage.input).toBeGreaterThan(0);
    expect(call.charge).toBe(micros(call.usage.input * 2 + call.usage.output * 8));
  }
}

export function clientCases(mount: Mount) {
  describe.each(CLIENTS)("$name", ({ protocol, drive, model, embedder }) => {
    async function connect(options = {}) {
      const tenant = await mount.tenant({ protocol, ...options });
      return { tenant, client: drive(model(tenant)) };
    }

    test("runs tool loops, streamed or not, and gets structured output", async () => {
      const { tenant, client } = await connect();
      for (const streamed of [false, true]) {
        const execute = vi.fn(() => "Sunny");
        expect(await client.loop(execute, streamed)).toBe(SENTENCE);
        expect(execute.mock.calls).toEqual([[SAMPLE]]);
      }
      expect(await client.structure()).toEqual(SAMPLE);
      expectExact(await tenant.bookedCalls(5));
    });

    if (embedder) {
      test("embeds", async () => {
        const { tenant, client } = await connect();
        const vectors = await client.embed(embedder(tenant), ["word", "two words"]);
        expect(vectors).toHaveLength(2);
        for (const vector of vectors) expect(Math.hypot(...vector)).toBeCloseTo(1);
        expect(await tenant.booked()).toMatchObject({ status: "ok", charge: micros(4 * 2) });
      });
    }

    test("aborts a stream, which is still charged in full", async () => {
      const { tenant, client } = await connect({ simulator: { simulate: { frameMs: 25 } } });
      const abort = new AbortController();
      let seen = "";
      try {
        for await (const text of client.stream(abort.signal)) {
          seen += text;
          abort.abort();
        }
      } catch (error) {
        if (!abort.signal.aborted) throw error;
      }
      expect(seen).toMatch(/^Hell/);
      const call = await tenant.booked();
      expectExact([call]);
      expect(call.usage.output).toBe(16);
    });

    test("sees a stream's failure as an error", async () => {
      const simulate = { breakOff: { afterTokens: 3, by: "error" } };
      const { tenant, client } = await connect({ simulator: { simulate } });
      const read = async () => {
        for await (const text of client.stream()) expect(SENTENCE).toContain(text);
      };
      await expect(read()).rejects.toBeDefined();
      expect(await tenant.booked()).toMatchObject({ status: "failed" });
    });

    test("retries a provider's failure and pays once", async () => {
      const simulate = { status: undefined, retryAfterSeconds: 0 };
      // As many as the gateway tries by itself.
      const statuses = [503, 503, 503];
      const onCall = () => (simulate.status = statuses.shift());
      const { tenant, client } = await connect({ simulator: { simulate, onCall } });
      expect(await client.ask()).toBe(SENTENCE);
      const calls = await tenant.bookedCalls(2);
      expect(calls.filter(({ status }) => status === "failed")).toMatchObject([{ charge: "0" }]);
      expectExact(calls.filter(({ status }) => status !== "failed"));
    });

    test("gives up when there is no credit, and says why", async () => {
      const { tenant, client } = await connect({ credit: null });
      const error = await client.ask().catch((error) => error);
      expect(error.statusCode ?? error.status).toBe(402);
      expect(error.message).toMatch(/credit/i);
      expect(tenant.provider.received).toEqual([]);
    });
  });
}
