import { expect, test } from "vitest";
import { until } from "../support/until";
import { answering, counts, delta, frame, JSON_TYPE, SSE_TYPE, startMock } from "./mock";
import { micros, PRICES, PROVIDER_KEY, type Mount } from "./mounts";

const FREE = { status: "failed", charge: "0", cost: "0", estimated: false };
const PROMPT = { messages: [{ role: "user", content: "word".repeat(1000) }] };

const failing =
  (status, error, headers = {}) =>
  (response) =>
    response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify({ error }));

/** The text of every table of the product, and of everything that its processes have printed. */
async function everythingKept({ pg, output }) {
  const tables = await pg.query(
    "SELECT format('%I', tablename) AS name FROM pg_tables WHERE schemaname = 'public'",
  );
  const dumps = await Promise.all(tables.rows.map(({ name }) => pg.query(`SELECT t::text FROM ${name} t`)));
  return JSON.stringify(dumps.map((dump) => dump.rows)) + output();
}

export function failureCases(mount: Mount) {
  test.each([
    [
      "a bad request",
      failing(400, { message: "Too long", code: "context_length_exceeded", param: "messages" }),
      { status: 400, code: "context_length_exceeded", param: "messages", message: "400 Too long" },
    ],
    [
      "an outage",
      failing(503, { message: "Busy", code: "server_is_overloaded" }),
      { status: 503, code: "server_is_overloaded" },
    ],
    [
      "a page of HTML",
      (response) => response.writeHead(502).end("<html>"),
      { status: 502, code: "provider_error" },
    ],
    [
      "a refused credential",
      failing(401, { message: "Bad key", code: "invalid_api_key" }),
      { status: 502, code: "provider_credential_refused" },
    ],
    [
      "an empty account",
      failing(429, { message: "Pay up", type: "insufficient_quota" }),
      { status: 503, code: "provider_exhausted" },
    ],
    [
      "an error with status 200",
      failing(200, { message: "Busy", code: "busy" }),
      { status: 502, code: "busy" },
    ],
    ["a dropped connection", (response) => response.destroy(), { status: 502, code: "provider_unreachable" }],
  ])("%s before any work is an error that costs nothing", async (_, script, error) => {
    const tenant = await mount.tenant({ script });
    for (const stream of [false, true]) expect((await tenant.call({ stream })).error).toMatchObject(error);
    expect(await tenant.bookedCalls(2)).toMatchObject(Array(2).fill({ ...FREE, errorCode: error.code }));
    expect((await tenant.balance()).balance).toBe("10");
  });

  test("a provider that is down costs nothing", async () => {
    const tenant = await mount.tenant();
    await tenant.provider.close();
    expect((await tenant.call()).error).toMatchObject({ status: 502, code: "provider_unreachable" });
    expect(await tenant.booked()).toMatchObject(FREE);
  });

  test("a stream whose first frame is an error is tried again", async () => {
    const scripts = [
      (response) => response.writeHead(200, SSE_TYPE).end(frame({ error: { message: "Busy" } })),
      answering(),
    ];
    const tenant = await mount.tenant({ script: (...args) => scripts.shift()(...args) });
    expect(await tenant.call({ stream: true })).toMatchObject({ text: "Hello" });
    expect(await tenant.booked()).toMatchObject({ status: "ok", estimated: false, charge: micros(600) });
  });

  test("a provider's 429 keeps its retry-after", async () => {
    const tenant = await mount.tenant();
    const { error, headers } = await tenant.call({ simulate: { status: 429, retryAfterSeconds: 17 } });
    expect([error.status, headers.get("retry-after")]).toEqual([429, "17"]);
    expect(await tenant.booked()).toMatchObject({ ...FREE, httpStatus: 429 });
  });

  test.each([
    ["error", "simulated_failure"],
    ["cut", "provider_disconnected"],
  ])(
    "a stream broken off by %s ends in an error and a marked estimate, without a retry",
    async (by, code) => {
      const tenant = await mount.tenant();
      const fields = { ...PROMPT, stream: true, simulate: { breakOff: { afterTokens: 2, by } } };
      expect(await tenant.call(fields)).toMatchObject({ text: "Hello fr", error: { code } });
      const call = await tenant.booked();
      expect(call).toMatchObject({
        status: "failed",
        errorCode: code,
        estimated: true,
        usage: { output: 2 },
      });
      expect(call.usage.input).toBeGreaterThanOrEqual(1000);
      expect(call.charge).toBe(micros(call.usage.input * 2 + 2 * 8));
      expect(tenant.provider.received).toHaveLength(1);
      expect((await tenant.post(tenant.body(fields))).text).not.toMatch(/\[DONE\]|"finish_reason":"/);
    },
  );

  test.each([
    ["an error", frame({ error: { message: "Overloaded" } }), "Overloaded"],
    ["a quiet close", "", "broke off"],
  ])("usage reported before %s is charged exactly", async (_, ending, message) => {
    const tenant = await mount.tenant({
      script: (response) => response.writeHead(200, SSE_TYPE).end(delta("Hello", counts(1000, 2)) + ending),
    });
    const { text, error } = await tenant.call({ stream: true });
    expect([text, error.message]).toEqual(["Hello", expect.stringContaining(message)]);
    expect(await tenant.booked()).toMatchObject({ status: "failed", estimated: false, charge: micros(2016) });
  });

  test("zeros that stand in for usage do not make a broken stream free", async () => {
    const frames = delta("word", counts(0, 0)).repeat(2);
    const tenant = await mount.tenant({
      script: (response) => response.writeHead(200, SSE_TYPE).end(frames),
    });
    await tenant.call({ ...PROMPT, stream: true });
    expect(await tenant.booked()).toMatchObject({ status: "failed", estimated: true, charge: micros(2016) });
  });

  test("an answer cut halfway is an error, and the work that was seen is estimated", async () => {
    const begun = `{"choices":[{"message":{"content":"${"word".repeat(40)}`;
    const tenant = await mount.tenant({
      script: (response) => response.writeHead(200, JSON_TYPE).write(begun, () => response.destroy()),
    });
    expect((await tenant.call(PROMPT)).error).toMatchObject({ status: 502, code: "provider_disconnected" });
    expect(await tenant.booked()).toMatchObject({ status: "failed", estimated: true, charge: micros(2320) });
  });

  test("a provider that is silent past the headers timeout gives 504, and one that is merely slow does not", async () => {
    const silent = await mount.tenant({ providerOptions: { headersTimeoutMs: 200 }, script: () => {} });
    expect((await silent.call()).error).toMatchObject({ status: 504, code: "provider_timeout" });
    const call = await silent.booked();
    expect(call).toMatchObject({ status: "failed", charge: "0", estimated: true });
    // The provider may bill the work that it was cut off from.
    expect(call.cost).not.toBe("0");
    await until(() => silent.provider.open() === 0);

    const slow = await mount.tenant({ providerOptions: { idleTimeoutMs: 200 } });
    expect((await slow.call({ simulate: { firstByteMs: 1500 } })).error).toBeUndefined();
  });

  test.each([
    ["idleTimeoutMs", 60_000],
    ["totalTimeoutMs", 100],
  ])("a stream that outlasts %s ends in a timeout", async (option, everyMs) => {
    const tenant = await mount.tenant({
      providerOptions: { [option]: 1500 },
      script(response) {
        response.writeHead(200, SSE_TYPE).write(delta("word"));
        const timer = setInterval(() => response.write(delta("word")), everyMs);
        response.once("close", () => clearInterval(timer));
      },
    });
    expect((await tenant.call({ stream: true })).error).toMatchObject({ code: "provider_timeout" });
    expect(await tenant.booked()).toMatchObject({ status: "failed", estimated: true });
    await until(() => tenant.provider.open() === 0);
  });

  test("no key or prompt reaches an error, the log or a table, and no header reaches the provider", async () => {
    const tenant = await mount.tenant({
      script(response, { url, headers }) {
        const echo = JSON.stringify({ url, headers });
        const error = { message: echo, code: headers.authorization, type: echo, param: echo };
        if (tenant.provider.received.length === 1) failing(400, error, { "x-echo": echo })(response);
        else response.writeHead(200, SSE_TYPE).end(frame({ error }));
      },
    });
    const { secret } = tenant.key;
    const clientHeaders = {
      cookie: secret,
      "x-api-key": secret,
      "openai-organization": secret,
      origin: secret,
    };
    const messages = [{ role: "user", content: "prompt-canary" }];
    let answers = "";
    for (const stream of [false, true]) {
      const { text, headers } = await tenant.post(
        tenant.body({ stream, messages }),
        clientHeaders,
        `/chat/completions?key=${secret}`,
      );
      expect(text).toContain("Bearer [redacted]");
      answers += text + JSON.stringify([...headers]);
    }
    await tenant.bookedCalls(2);

    const kept = await everythingKept(mount.stack());
    expect(kept).toContain("Bearer [redacted]");
    expect([PROVIDER_KEY, secret, "prompt-canary"].filter((text) => (answers + kept).includes(text))).toEqual(
      [],
    );
    expect(tenant.provider.received[0].headers.authorization).toBe(`Bearer ${PROVIDER_KEY}`);
    expect(JSON.stringify(tenant.provider.received)).not.toContain(secret);
  });

  test("a call cannot choose where it is sent", async () => {
    const elsewhere = await startMock(answering());
    const { host } = new URL(elsewhere.url);
    const tenant = await mount.tenant({ script: answering() });
    await tenant.addModel(`${tenant.id}-odd`, PRICES, "../../x?y#z");
    const fields = { model: `${tenant.id}-odd`, api_base: elsewhere.url, base_url: elsewhere.url };
    expect((await tenant.post(tenant.body(fields), { "x-forwarded-host": host })).status).toBe(200);
    for (const suffix of ["#x", "?x", "/../x"]) {
      expect((await tenant.call({ model: tenant.id + suffix })).error).toMatchObject({
        code: "model_not_found",
      });
    }
    expect(tenant.provider.received.map((call) => call.url)).toEqual(["/v1/chat/completions"]);
    expect(elsewhere.received).toEqual([]);
  });

  test("a provider's redirect is neither followed nor passed on", async () => {
    const elsewhere = await startMock(answering());
    const location = `${elsewhere.url}/chat/completions`;
    const tenant = await mount.tenant({ script: (response) => response.writeHead(307, { location }).end() });
    expect((await tenant.call()).error).toMatchObject({ status: 502, code: "provider_redirected" });
    expect(await tenant.booked()).toMatchObject(FREE);
    expect(elsewhere.received).toEqual([]);
  });
}
