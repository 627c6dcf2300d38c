import { setImmediate as nextTurn } from "node:timers/promises";
import { brotliCompressSync, constants, createGzip, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { completion, counts, delta, DONE, ENDING, FINISH, JSON_TYPE, newGate, SSE_TYPE } from "./mock";
import { micros, type Mount } from "./mounts";

const EXACT = { status: "ok", charge: micros(600), estimated: false };
const TEXT = "ñ€🦊";

/** Sends a stream in separate writes, each of which has left before the next is made. */
async function sendPieces(response, pieces) {
  response.writeHead(200, SSE_TYPE);
  for (const piece of pieces) {
    await new Promise((resolve) => response.write(piece, resolve));
    await nextTurn();
  }
  response.end();
}

const byteByByte = (text) => [...Buffer.from(text)].map((byte) => Buffer.of(byte));

export function streamCases(mount: Mount) {
  test("every stream is metered, and only a client that asked sees the usage chunk", async () => {
    const tenant = await mount.tenant();
    const usageChunks = [];
    for (const options of [undefined, { include_usage: false }, { include_usage: true }]) {
      const { chunks } = await tenant.call({
        stream: true,
        stream_options: options,
        simulate: { usage: counts(100, 50) },
      });
      usageChunks.push(chunks.filter((chunk) => chunk.choices.length === 0).map((chunk) => chunk.usage));
    }
    expect(usageChunks).toEqual([[], [], [{ ...counts(100, 50), total_tokens: 150 }]]);
    expect(await tenant.bookedCalls(3)).toMatchObject([EXACT, EXACT, EXACT]);
  });

  test("a provider that rejects the usage option is not sent it", async () => {
    const tenant = await mount.tenant({ providerOptions: { streamUsage: false } });
    await tenant.call({ stream: true });
    expect(tenant.provider.received[0]).not.toHaveProperty("stream_options");
    expect(await tenant.booked()).toMatchObject({ status: "ok", estimated: true, usage: { output: 16 } });
  });

  test("a stream cut at any byte gives the same text and charge", async () => {
    const bytes = Buffer.from(
      `data: {"choices":[{"delta":{"content":"${TEXT}"}}],"usage":${JSON.stringify(counts(100, 50))}}\r\n\r\n${DONE}`,
    );
    const tenant = await mount.tenant({
      script: (response, received) => {
        const { cut } = JSON.parse(received.text);
        sendPieces(response, [bytes.subarray(0, cut), bytes.subarray(cut)]);
      },
    });
    for (let cut = 1; cut < bytes.length; cut++) {
      expect((await tenant.post(tenant.body({ stream: true, cut }))).text).toBe(bytes.toString());
    }
    const left = micros(10_000_000 - 600 * (bytes.length - 1));
    await expect.poll(tenant.balance, { timeout: 20_000 }).toMatchObject({ balance: left, held: "0" });
  });

  test.each([
    ["LF", (text) => text],
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["CR", (text) => text.replaceAll("\n", "\r")],
    ["no space after the colon", (text) => text.replaceAll("data: ", "data:")],
    ["comments", (text) => text.replaceAll("data: ", ": ping\n\n: note\ndata: ")],
    ["data on several lines", (text) => text.replaceAll('"usage":', '"usage":\ndata: ')],
  ])("a stream with %s, sent byte by byte, is read and charged alike", async (_, spell) => {
    const pieces = byteByByte(spell(delta(TEXT) + ENDING));
    const tenant = await mount.tenant({ script: (response) => sendPieces(response, pieces) });
    expect(await tenant.call({ stream: true })).toMatchObject({ text: TEXT, error: undefined });
    expect(await tenant.booked()).toMatchObject(EXACT);
  });

  test("an event of 2 MB passes whole", async () => {
    const text = TEXT.repeat(240_000);
    const tenant = await mount.tenant({ script: (response) => sendPieces(response, [delta(text), ENDING]) });
    expect((await tenant.call({ stream: true })).text === text).toBe(true);
    expect(await tenant.booked()).toMatchObject(EXACT);
  });

  test("an event that never ends fails the call", async () => {
    const pieces = [delta("Hello"), `data: ${"x".repeat(17 * 2 ** 20)}`];
    const tenant = await mount.tenant({
      script: (response) => response.writeHead(200, SSE_TYPE).write(pieces.join("")),
    });
    expect(await tenant.call({ stream: true })).toMatchObject({
      text: "Hello",
      error: { type: "server_error" },
    });
    expect(await tenant.booked()).toMatchObject({ status: "failed", estimated: true });
    await expect.poll(tenant.provider.open, { timeout: 20_000 }).toBe(0);
  });

  test.each(["identity", "gzip"])("each event arrives before the next is sent (%s)", async (encoding) => {
    const seen = newGate();
    const tenant = await mount.tenant({
      async script(response) {
        response.writeHead(200, { ...SSE_TYPE, "content-encoding": encoding });
        const out = encoding === "gzip" ? createGzip({ flush: constants.Z_SYNC_FLUSH }) : response;
        if (out !== response) out.pipe(response);
        out.write(delta("one"));
        await seen.opened;
        out.end(delta("two") + ENDING);
      },
    });
    const { data, response } = await tenant.chat({ stream: true }).withResponse();
    const texts = [];
    for await (const chunk of data) {
      texts.push(chunk.choices[0].delta.content);
      seen.open();
    }
    expect(texts).toEqual(["one", "two", undefined]);
    expect(response.headers.get("x-accel-buffering")).toBe("no");
    expect(response.headers.get("content-encoding")).toBeNull();
    expect(await tenant.booked()).toMatchObject(EXACT);
  });

  test.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["br", brotliCompressSync],
  ])("an answer or an error compressed unasked with %s is read", async (encoding, compress) => {
    const error = JSON.stringify({ error: { message: "Too hot", code: "bad_temperature" } });
    const tenant = await mount.tenant({
      script(response, received) {
        const fails = "temperature" in JSON.parse(received.text);
        const body = compress(fails ? error : completion());
        const headers = { ...JSON_TYPE, "content-encoding": encoding, "content-length": body.length };
        response.writeHead(fails ? 400 : 200, headers).end(body);
      },
    });
    expect((await tenant.call()).text).toBe("Hello");
    expect(await tenant.booked()).toMatchObject(EXACT);
    expect((await tenant.call({ temperature: 9 })).error).toMatchObject({
      status: 400,
      code: "bad_temperature",
    });
  });

  test("a stream is over at [DONE], even if the provider leaves its connection open", async () => {
    const tenant = await mount.tenant({
      script: (response) => response.writeHead(200, SSE_TYPE).write(delta("Hello") + ENDING),
    });
    expect((await tenant.post(tenant.body({ stream: true }))).text).toBe(delta("Hello") + FINISH + DONE);
    expect(await tenant.booked()).toMatchObject(EXACT);
  });
}
