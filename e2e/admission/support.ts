import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import OpenAI from "openai";
import { expect } from "vitest";
import type { Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";

export const PRICES = { input: "2", cacheRead: "0.5", cacheWrite: "2.5", output: "8" };
/** With free input, a call capped at 1,000 tokens holds exactly one cent, and costs it if it uses them all. */
export const CENT = { input: "0", output: "10" };

export type Provider = Awaited<ReturnType<typeof startProvider>>;

/** Reports the usage that a request names in `used`. A request with `park` is answered only on `release`. */
export async function startProvider() {
  const received = [];
  const parked = [];
  let override = () => undefined;
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const body = await json(request).catch(() => null);
    if (!body) return;
    received.push(body);
    Object.assign(body, override());
    const [input, output] = body.used ?? [100, 50];
    const usage = { prompt_tokens: input, completion_tokens: output };
    const frame = (data) => `data: ${JSON.stringify(data)}\n\n`;
    if (body.stream) {
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(frame({ choices: [{ index: 0, delta: { content: "Hello" } }] }));
    }
    if (body.park) await new Promise((resolve) => parked.push(resolve));
    if (body.stream) return response.end(`${frame({ choices: [], usage })}data: [DONE]\n\n`);
    response.writeHead(body.fail ?? 200, { "content-type": "application/json", ...body.headers });
    const choices = [{ index: 0, message: { role: "assistant", content: "Hello" }, finish_reason: "stop" }];
    response.end(
      JSON.stringify(body.fail ? { error: { message: "No", code: body.code ?? "no" } } : { choices, usage }),
    );
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    received,
    /** From now on, each request is treated as if it had the fields that `fields` returns. */
    behave: (fields) => void (override = fields),
    untilParked: (count) => until(() => parked.length >= count),
    release: () => parked.splice(0).forEach((resolve) => resolve()),
    close: () => void server.close().closeAllConnections(),
  };
}

/** A tenant with a plan, a model and a key of its own. It never waits unless `plan` says so. */
export async function newCustomer(
  stack: Stack,
  provider: Provider,
  { plan = {}, model = {}, prices = PRICES, credit = "100", keyLimits = undefined } = {},
) {
  const id = `t${randomBytes(5).toString("hex")}`;
  await stack.ok("PUT", `/providers/${id}`, {
    protocol: "openai",
    baseUrl: provider.url,
    apiKey: "provider-key",
  });
  const routes = [{ provider: id, model: id, prices }];
  await stack.ok("PUT", `/models/${id}`, { maxOutputTokens: 8000, routes, ...model });
  await stack.ok("PUT", `/plans/${id}`, { maxWaitMs: 0, ...plan });
  await stack.ok("PUT", `/tenants/${id}`, { plan: id });
  if (credit !== "0") await stack.ok("POST", `/tenants/${id}/grants`, { amount: credit });
  const key = await stack.ok("POST", `/tenants/${id}/keys`, { name: "test", limits: keyLimits });

  const client = (url = stack.url, apiKey = key.secret) =>
    new OpenAI({ baseURL: `${url}/v1`, apiKey, maxRetries: 0 });
  const create = (fields, { url, secret, signal } = {}) =>
    client(url, secret)
      .chat.completions.create(
        { model: id, messages: [{ role: "user", content: "Hi" }], ...fields },
        { signal },
      )
      .withResponse();
  const balance = () => stack.ok("GET", `/tenants/${id}/balance`);

  return {
    id,
    key,
    balance,
    /** What the provider was sent for this tenant. */
    received: () => provider.received.filter((body) => body.model === id),
    /** A refusal is a result too. */
    async call(fields = {}, options = {}) {
      const { status, headers, error } = await create(fields, options).then(
        ({ response }) => response,
        (failure) => failure,
      );
      const header = (name) => headers?.get(name) ?? null;
      return { status, header, id: header("x-sluice-call-id"), ...error };
    },
    /** Resolves once the stream has begun; `finish` reads it to its end. */
    async stream(fields = {}, options = {}) {
      const { data, response } = await create({ stream: true, ...fields }, options);
      return {
        id: response.headers.get("x-sluice-call-id"),
        abort: () => data.controller.abort(),
        async finish() {
          let text = "";
          for await (const chunk of data) text += chunk.choices[0].delta.content;
          return text;
        },
      };
    },
    /** Waits until nothing is held or unbooked, and the balance is this. */
    async expectBalance(amount) {
      await expect
        .poll(balance, { timeout: 30_000 })
        .toMatchObject({ balance: amount, held: "0", unbooked: "0" });
    },
  };
}

export const booked = (stack: Stack, callId) => until(() => stack.ok("GET", `/calls/${callId}`));

/** Polled, because a Redis that is being restored cannot be checked yet. */
export async function expectBooksOk(stack: Stack) {
  await expect
    .poll(() => stack.ok("GET", "/books"), { timeout: 15_000, interval: 250 })
    .toEqual({ ok: true, problems: [] });
}

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
export const withStatus = (results, status) => results.filter((result) => result.status === status);
export const say = (content) => ({ messages: [{ role: "user", content }] });

/** Buckets refill while a test runs, so a bound allows for what the time that passed can explain. */
export function stopwatch() {
  const start = Date.now();
  return () => (Date.now() - start) / 1000;
}
