import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import OpenAI from "openai";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { booked, expectBooksOk, newCustomer, times } from "./support";

let stack: Stack, server, provider;
const stored = new Map();
const streams = new Map();
const finish = (id) =>
  Object.assign(stored.get(id), {
    status: "completed",
    usage: { input_tokens: 1000, output_tokens: 500 },
    output: [
      {
        type: "message",
        id: `msg_${id}`,
        role: "assistant",
        content: [{ type: "output_text", text: "Done" }],
      },
    ],
  });

/** Keeps each response queued until the test finishes it. A stream shows its response and then falls silent. */
async function answer(request, response) {
  const send = (status, body) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  const [id, action] = request.url.split("?")[0].split("/").slice(3);
  if (id) {
    if (action === "cancel")
      Object.assign(stored.get(id), { status: "cancelled", usage: { input_tokens: 1000, output_tokens: 0 } });
    if (request.method === "DELETE") return send(200, { id, deleted: stored.delete(id) });
    return stored.has(id) ? send(200, stored.get(id)) : send(404, { error: { message: "Not found" } });
  }
  const body = await json(request);
  if (body.input === "refuse") return send(400, { error: { message: "No" } });
  const made = {
    id: `resp_${randomUUID()}`,
    object: "response",
    background: true,
    status: "queued",
    output: [],
    usage: null,
  };
  stored.set(made.id, made);
  if (!body.stream) return send(200, made);
  streams.set(made.id, response);
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(
    `event: response.created\ndata: ${JSON.stringify({ type: "response.created", response: made })}\n\n`,
  );
}

async function customer(options?, url = stack.url) {
  const acme = await newCustomer(stack, provider, { credit: "1", ...options });
  const client = (origin) =>
    new OpenAI({ baseURL: `${origin}/v1`, apiKey: acme.key.secret, maxRetries: 0 }).responses;
  async function submit(fields = {}) {
    const request = { model: acme.id, input: "Hi", background: true, max_output_tokens: 1000, ...fields };
    const { data, response } = await client(url).create(request).withResponse();
    const id = fields.stream ? (await data[Symbol.asyncIterator]().next()).value.response.id : data.id;
    return { id, callId: response.headers.get("x-sluice-call-id") };
  }
  return { ...acme, submit, responses: client(stack.url) };
}

const expectHeld = (acme) =>
  expect.poll(async () => Number((await acme.balance()).held), { timeout: 20_000 }).toBeCloseTo(0.008, 3);

beforeAll(async () => {
  server = createServer({ keepAliveTimeout: 0 }, answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  provider = { url: `http://127.0.0.1:${server.address().port}/v1` };
  stack = await startStack({ cuttable: true });
  await stack.addProcess({ roles: ["worker"] });
});
afterEach(async () => {
  await until(async () => (await stack.pg.query("SELECT FROM background_calls")).rowCount === 0);
  await expectBooksOk(stack);
});
afterAll(async () => {
  server.close().closeAllConnections();
  await stack.stop();
});

test("a background response is held while it runs, and charged once however it is polled", async () => {
  const acme = await customer({ model: { contextWindow: 10_000 } });
  const { id, callId } = await acme.submit();
  expect((await acme.responses.retrieve(id)).status).toBe("queued");
  await expectHeld(acme);
  expect((await stack.api("GET", `/calls/${callId}`)).status).toBe(404);

  finish(id);
  for (const seen of await times(3, () => acme.responses.retrieve(id))) expect(seen.output_text).toBe("Done");
  expect(await stack.ok("GET", `/calls/${callId}`)).toMatchObject({
    status: "ok",
    charge: "0.006",
    estimated: false,
  });
  finish((await acme.submit({ input: [{ type: "item_reference", id: `msg_${id}` }] })).id);
  await acme.expectBalance("0.988");
});

test("one that nobody polls is charged at the prices of its start, and its hold blocks other calls meanwhile", async () => {
  const acme = await customer({ credit: "0.01" });
  const { id } = await acme.submit();
  await expect(acme.submit()).rejects.toMatchObject({ status: 429, code: "credit_held" });
  await stack.ok("PUT", `/models/${acme.id}`, { rates: { input: "100", output: "100" } });
  finish(id);
  await acme.expectBalance("0.004");
});

test("it cannot be deleted to escape its charge", async () => {
  const acme = await customer();
  const [running, finished] = await times(2, () => acme.submit());
  await expect(acme.responses.delete(running.id)).rejects.toMatchObject({ status: 400 });
  await acme.responses.cancel(running.id);
  finish(finished.id);
  for (const { id } of [running, finished]) await acme.responses.delete(id);
  await acme.expectBalance("0.992");
});

test("its hold outlives its gateway and a wiped Redis", async () => {
  const gateway = await stack.addProcess({ roles: ["gateway"] });
  const acme = await customer({}, gateway.url);
  const { id, callId } = await acme.submit();
  await gateway.kill("SIGKILL");
  await stack.wipeRedis();
  await expectHeld(acme);
  finish(id);
  expect(await booked(stack, callId)).toMatchObject({ status: "ok", charge: "0.006" });
  await acme.expectBalance("0.994");
});

test("a streamed one is charged exactly although its gateway dies in the middle", async () => {
  const gateway = await stack.addProcess({ roles: ["gateway"] });
  const acme = await customer({}, gateway.url);
  const { id, callId } = await acme.submit({ stream: true });
  await until(() => acme.responses.retrieve(id));
  await gateway.kill("SIGKILL");
  // The reaping itself must keep the money held, so no worker gets to see the row.
  stack.cutPostgres();
  await until(async () =>
    JSON.stringify(await stack.redis.xrange("{sluice}:journal", "-", "+")).includes(callId),
  );
  const held = await stack.redis.hget(`{sluice}:state:tenant:${acme.id}`, "held");
  await stack.restorePostgres();
  expect(Number(held)).toBeGreaterThan(0);
  finish(id);
  await acme.expectBalance("0.994");
  expect(await booked(stack, callId)).toMatchObject({ status: "ok", estimated: false });
});

test("one that the provider refuses costs nothing, and none is submitted while Postgres is away", async () => {
  const acme = await customer();
  await expect(acme.submit({ input: "refuse" })).rejects.toMatchObject({ status: 400 });
  const before = stored.size;
  stack.cutPostgres();
  await expect(acme.submit()).rejects.toMatchObject({ status: 503 });
  await stack.restorePostgres();
  expect(stored.size).toBe(before);
  await acme.expectBalance("1");
});

test("it is lost once the provider has not found it for ten minutes, however long it had run", async () => {
  const acme = await customer();
  const [found, gone] = await times(2, () => acme.submit());
  const kept = stored.get(found.id);
  await stack.pg.query(
    "UPDATE background_calls SET terms = jsonb_set(terms::jsonb, '{startMs}', $1::text::jsonb)::text",
    [String(Date.now() - 3_600_000)],
  );
  for (const { id } of [found, gone]) {
    stored.delete(id);
    await expect(acme.responses.retrieve(id)).rejects.toMatchObject({ status: 404 });
  }
  stored.set(found.id, kept);
  finish(found.id);
  expect(await booked(stack, found.callId)).toMatchObject({ status: "ok", charge: "0.006" });

  await stack.pg.query("UPDATE background_calls SET missing_since = missing_since - interval '10 minutes'");
  expect(await booked(stack, gone.callId)).toMatchObject({ status: "lost", charge: "0" });
  await acme.expectBalance("0.994");
});

test("output that was streamed is charged although the response then ends without usage", async () => {
  const acme = await customer();
  const { id, callId } = await acme.submit({ stream: true });
  stored.get(id).status = "cancelled";
  const delta = { type: "response.output_text.delta", delta: "word".repeat(500) };
  streams.get(id).end(`event: ${delta.type}\ndata: ${JSON.stringify(delta)}\n\n`);
  expect(await booked(stack, callId)).toMatchObject({
    status: "stopped",
    estimated: true,
    charge: "0.004002",
  });
});
