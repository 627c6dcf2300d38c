import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { constants, createGzip, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import * as claude from "./anthropic";
import * as gemini from "./gemini";
import { JSON_TYPE, newGate, SSE_TYPE } from "./mock";
import { micros, PROVIDER_KEY, type Mount } from "./mounts";

const TEXT = "ñ€🦊";
const GZIP = { "content-encoding": "gzip" };

const claudeError = (type, message, code?) => ({
  type: "error",
  error: { type, message, details: { error_code: code } },
});
const geminiError = (code, message, details = []) => ({
  error: { code, message, status: "UNAVAILABLE", details },
});

/** The same story in each protocol: 1,000 tokens in, and one token out for each text. */
const PROTOCOLS = {
  Anthropic: {
    newTenant: claude.anthropicTenant,
    charge: (output) => micros(4000 + 20 * output),
    opening: claude.opening(claude.tokens(1000, 1)) + claude.event("ping"),
    text: claude.textEvent,
    closing: (output) => claude.closing({ output_tokens: output }),
    whole: (output) => claude.message(claude.tokens(1000, output)),
    failures: [claude.event("error", claudeError("overloaded_error", "Overloaded"))],
    totals:
      claude.opening({ ...claude.tokens(100, 1), cache_read_input_tokens: 1000 }) +
      claude.event("message_delta", { delta: {}, usage: { output_tokens: 20 } }) +
      claude.closing({ ...claude.tokens(100, 50), cache_read_input_tokens: 1000 }),
    totalsCharge: micros(1800),
    echo: (text) => claudeError("invalid_request_error", text),
    busy: [429, claudeError("rate_limit_error", "Slow down"), { "retry-after": "17" }],
    exhausted: [429, claudeError("rate_limit_error", "Spent", "enforced_spend_limit_reached")],
    signedOut: [401, claudeError("authentication_error", "invalid x-api-key")],
  },
  Gemini: {
    newTenant: gemini.geminiTenant,
    charge: (output) => micros(1000 + 10 * output),
    opening: "",
    text: (text) => gemini.event(gemini.chunk(text, { promptTokenCount: 1000 })),
    closing: (output) => gemini.event(gemini.chunk("", gemini.tokens(1000, output), gemini.STOP)),
    whole: (output) => gemini.chunk("Hello", gemini.tokens(1000, output), gemini.STOP),
    failures: [
      gemini.event(JSON.stringify(geminiError(503, "Overloaded"))),
      JSON.stringify(geminiError(503, "Overloaded"), null, 2),
    ],
    totals: [10, 25, 40]
      .map((output) =>
        gemini.event(gemini.chunk("a", gemini.tokens(100, output), output === 40 ? gemini.STOP : {})),
      )
      .join(""),
    totalsCharge: micros(500),
    echo: (text) => geminiError(400, text),
    busy: [429, geminiError(429, "Check your plan and billing details", [{ retryDelay: "17s" }])],
    exhausted: [429, geminiError(429, "Spent", [{ violations: [{ quotaId: "RequestsPerDayPerProject" }] }])],
    signedOut: [400, geminiError(400, "API key not valid", [{ reason: "API_KEY_INVALID" }])],
  },
};

/** Answers each call with the next of `scripts`. */
function inTurn(scripts) {
  const left = [...scripts];
  return (response, received) => left.shift()(response, received);
}

const streaming = (text) => (response) => response.writeHead(200, SSE_TYPE).end(text);
const refusing =
  ([status, body, headers]) =>
  (response) =>
    response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify(body));

export function nativeStreamCases(mount: Mount) {
  describe.each(Object.entries(PROTOCOLS))("%s", (_, protocol) => {
    const { opening, text, closing } = protocol;
    const exact = (output) => ({ status: "ok", charge: protocol.charge(output), estimated: false });
    const newTenant = (scripts, plan?) => protocol.newTenant(mount, { script: inTurn(scripts), plan });

    test("a stream gives the same text and charge however it is cut, spelt or compressed", async () => {
      const frames = [opening + text(TEXT), closing(50)];
      const stream = frames.join("").replaceAll("\r\n", "\n");
      async function byteByByte(response) {
        response.writeHead(200, SSE_TYPE);
        for (const byte of Buffer.from(stream)) {
          await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
          await nextTurn();
        }
        response.end();
      }
      function gzipped(response) {
        const gzip = createGzip({ flush: constants.Z_SYNC_FLUSH });
        gzip.pipe(response.writeHead(200, { ...SSE_TYPE, ...GZIP }));
        for (const frame of frames) gzip.write(frame);
        gzip.end();
      }
      const spellings = ["\r\n", "\r"].map((ending) => stream.replaceAll("\n", ending));
      const scripts = [byteByByte, gzipped, ...[...spellings, stream.replaceAll(": ", ":")].map(streaming)];
      const big = "x".repeat(2 ** 21);
      const tenant = await newTenant([
        ...scripts,
        streaming(opening + text(big) + closing(50)),
        (response) => response.writeHead(200, { ...JSON_TYPE, ...GZIP }).end(gzipSync(protocol.whole(50))),
      ]);
      for (let call = 0; call < scripts.length; call++) expect(await tenant.say(true)).toBe(TEXT);
      expect((await tenant.say(true)) === big).toBe(true);
      expect(await tenant.say(false)).toBe("Hello");
      expect(await tenant.bookedCalls(7)).toMatchObject(Array(7).fill(exact(50)));
    });

    test("running totals are not summed", async () => {
      const tenant = await newTenant([streaming(protocol.totals)]);
      await tenant.say(true);
      expect(await tenant.booked()).toMatchObject({ charge: protocol.totalsCharge, estimated: false });
    });

    test.each([
      ["finish", exact(300)],
      ["stop", { status: "stopped", charge: protocol.charge(40), estimated: true }],
    ])("frames arrive at once, and a client that leaves is charged (%s)", async (onClientLeave, booked) => {
      const gate = newGate();
      async function slowly(response) {
        response.writeHead(200, SSE_TYPE).write(opening + text("word").repeat(40));
        await gate.opened;
        response.end(text("word").repeat(260) + closing(300));
      }
      const tenant = await newTenant([slowly], { onClientLeave });
      const call = tenant.openStream("word".repeat(1000));
      await once(await call.response(), "data");
      call.leave();
      if (onClientLeave === "finish") gate.open();
      expect(await tenant.booked()).toMatchObject(booked);
    });

    test("a failure in mid-stream makes the SDK throw, and the work so far is charged", async () => {
      const begun = opening + text("word") + text("word");
      const cut = (response) => response.writeHead(200, SSE_TYPE).write(begun, () => response.destroy());
      const stated = protocol.failures.map((failure) => streaming(begun + failure));
      const tenant = await newTenant([...stated, streaming(begun), cut]);
      const messages = [...stated.map(() => "Overloaded"), "broke off", "broke off"];
      for (const message of messages) await expect(tenant.say(true)).rejects.toThrow(message);
      const failed = { status: "failed", charge: protocol.charge(2), estimated: true };
      expect(await tenant.bookedCalls(messages.length)).toMatchObject(messages.map(() => failed));
    });

    test("the provider's refusals are told apart, show no key and cost nothing", async () => {
      const echo = (response, { url, headers }) =>
        refusing([400, protocol.echo(JSON.stringify({ url, headers }))])(response);
      const tenant = await newTenant([
        echo,
        ...[protocol.exhausted, protocol.signedOut, protocol.busy].map(refusing),
      ]);
      const failure = () => tenant.say(false).catch((error) => error);

      const echoed = await failure();
      expect(echoed).toMatchObject({ status: 400, message: expect.stringContaining("[redacted]") });
      expect(echoed.message).not.toMatch(new RegExp(`${PROVIDER_KEY}|${tenant.key.secret}`));
      expect(await failure()).toMatchObject({
        status: 503,
        message: expect.stringContaining("provider_exhausted"),
      });
      expect(await failure()).toMatchObject({
        status: 502,
        message: expect.stringContaining("credential_refused"),
      });
      expect((await tenant.openStream("Hello").response()).headers["retry-after"]).toBe("17");
      expect(await tenant.bookedCalls(4)).toMatchObject(Array(4).fill({ status: "failed", charge: "0" }));
    });
  });
}
