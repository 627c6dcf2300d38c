import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI, { toFile } from "openai";
import { expect, onTestFinished } from "vitest";
import { startSimulator } from "@/lib/simulator/server";
import { PROVIDER_KEY } from "../gateway/mounts";
import { request, type Stack } from "../support/stack";
import { until } from "../support/until";

export const TOKENS = { input: "2", output: "8" };
const PRICES = { ...TOKENS, fileSearch: "2.5", container: "30", cacheStorage: "1" };

export interface Place {
  stack: Stack;
  origin: string;
}
interface AccountOptions {
  protocol?: string;
  prices?: object;
  plan?: object;
  /** Without one, a simulator is the provider. */
  baseUrl?: string;
}

let names = 0;

export async function addProvider(stack: Stack, protocol: string, baseUrl?: string) {
  const id = `account${++names}`;
  const seen: string[] = [];
  const simulator = await startSimulator({ apiKey: PROVIDER_KEY, onCall: (_, head) => seen.push(head.path) });
  onTestFinished(simulator.close);
  const url = baseUrl ?? simulator.urlFor(protocol);
  await stack.ok("PUT", `/providers/${id}`, { protocol, baseUrl: url, apiKey: PROVIDER_KEY });
  return { id, url, seen };
}

/** One provider account, with a model and a plan of its name, that two tenants share. */
export async function sharedAccount({ stack, origin }: Place, options: AccountOptions = {}) {
  const { protocol = "openai", prices = PRICES, plan } = options;
  const provider = await addProvider(stack, protocol, options.baseUrl);
  const model = provider.id;
  const route = { provider: provider.id, model: "their-model", prices };
  await stack.ok("PUT", `/models/${model}`, { maxOutputTokens: 100, routes: [route] });
  await stack.ok("PUT", `/plans/${model}`, {
    models: [model],
    allowHostedTools: true,
    maxWaitMs: 0,
    ...plan,
  });

  async function addTenant(id: string) {
    await stack.ok("PUT", `/tenants/${id}`, { plan: model });
    await stack.ok("POST", `/tenants/${id}/grants`, { amount: "10" });
    const { id: keyId, secret: apiKey } = await stack.ok("POST", `/tenants/${id}/keys`, { name: "test" });
    const openaiAt = (at: string) => new OpenAI({ baseURL: `${at}/v1`, apiKey, maxRetries: 0 });
    return {
      id,
      keyId,
      openaiAt,
      openai: openaiAt(origin),
      anthropic: new Anthropic({ baseURL: origin, apiKey, maxRetries: 0 }),
      gemini: new GoogleGenAI({ apiKey, httpOptions: { baseUrl: origin } }),
      send: (method: string, path: string, body?: unknown, headers = {}) =>
        request(origin + path, method, body, { authorization: `Bearer ${apiKey}`, ...headers }),
      /** The charges of exactly `count` calls, oldest first, once nothing is held. */
      charges: (count: number) =>
        until(async () => {
          const { items } = await stack.ok("GET", `/tenants/${id}/calls`);
          expect(items).toHaveLength(count);
          expect((await stack.ok("GET", `/tenants/${id}/balance`)).held).toBe("0");
          return items.reverse().map((call) => call.charge);
        }),
    };
  }

  /** Each request must get our own 404, and the provider must hear of none. */
  async function expectHidden(requests: (() => Promise<unknown>)[]) {
    const before = provider.seen.length;
    for (const send of requests) {
      const error = await send().then(
        () => ({}),
        (error) => error,
      );
      expect({ status: error.status, message: error.message }, String(send)).toEqual({
        status: 404,
        message: expect.stringMatching(/No .* with the id .* was found/),
      });
    }
    expect(provider.seen.slice(before)).toEqual([]);
  }

  return {
    provider,
    model,
    route,
    expectHidden,
    one: await addTenant(`${model}-1`),
    two: await addTenant(`${model}-2`),
  };
}

export async function upload(
  client: OpenAI,
  text = "hello",
  purpose: OpenAI.FilePurpose = "user_data",
  options = {},
) {
  return client.files.create({ file: await toFile(Buffer.from(text), "note.txt"), purpose }, options);
}

export async function idsOf(pages: AsyncIterable<{ id?: string; name?: string }>) {
  const ids = [];
  for await (const each of pages) ids.push(each.id ?? each.name);
  return ids;
}
