import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until } from "../support/until";
import {
  answering,
  completion,
  counts,
  delta,
  DONE,
  ENDING,
  FINISH,
  JSON_TYPE,
  newGate,
  SSE_TYPE,
  usageFrame,
} from "./mock";
import { micros, onBothMounts } from "./mounts";

const STALLED_READER_MS = 4000;
const PROMPT = { messages: [{ role: "user", content: "word".repeat(1000) }] };
const LEFT = expect.arrayContaining(["client_left"]);

/** Sends 40 of 300 tokens, or nothing of an answer that is not streamed, and the rest once the gate opens. */
const slowAnswer = (gate) => async (response, received) => {
  const { stream } = JSON.parse(received.text);
  if (stream) response.writeHead(200, SSE_TYPE).write(delta("word").repeat(40));
  await gate.opened;
  if (stream) response.end(delta("word").repeat(260) + FINISH + usageFrame(counts(1000, 300)) + DONE);
  else response.writeHead(200, JSON_TYPE).end(completion({ usage: counts(1000, 300) }));
};

async function leaveMidway(tenant, stream) {
  const call = tenant.open({ ...PROMPT, stream });
  if (stream) await once(await call.response(), "data");
  else await until(() => tenant.provider.received.length === 1);
  call.leave();
}

/** A stream far larger than the sockets' buffers, which heeds back-pressure. */
function flood() {
  const piece = delta("x".repeat(2 ** 16));
  const progress = { pieces: 800, sent: 0, lastSentAtMs: Infinity, bytes: 800 * piece.length };
  async function script(response) {
    response.writeHead(200, SSE_TYPE);
    for (; progress.sent < progress.pieces; progress.sent++) {
      progress.lastSentAtMs = Date.now();
      if (!response.write(piece)) await new Promise((resolve) => response.once("drain", resolve));
    }
    response.end(ENDING);
  }
  return { script, progress, blocked: () => Date.now() - progress.lastSentAtMs > 500 };
}

onBothMounts(
  (mount) => {
    test.each([true, false])(
      "a call whose client left is read on and charged exactly (stream: %s)",
      async (stream) => {
        const gate = newGate();
        const tenant = await mount.tenant({ script: slowAnswer(gate) });
        await leaveMidway(tenant, stream);
        await sleep(300);
        expect(tenant.provider.open()).toBe(1);
        gate.open();
        const call = await tenant.booked();
        expect(call).toMatchObject({ status: "ok", charge: micros(4400), estimated: false });
        const { leftMs } = await mount.stack().ok("GET", `/calls/${call.id}`);
        expect(leftMs).toBeGreaterThan(0);
        expect(leftMs).toBeLessThanOrEqual(call.latencyMs);
      },
    );

    test.each([
      [true, 40],
      [false, 0],
    ])("a plan may stop the provider and charge an estimate (stream: %s)", async (stream, output) => {
      const tenant = await mount.tenant({ script: slowAnswer(newGate()), plan: { onClientLeave: "stop" } });
      await leaveMidway(tenant, stream);
      await until(() => tenant.provider.open() === 0);
      const call = await tenant.booked();
      expect(call).toMatchObject({ status: "stopped", estimated: true, flags: LEFT, usage: { output } });
      expect(call.usage.input).toBeGreaterThanOrEqual(1000);
      expect(call.usage.input).toBeLessThan(1100);
      expect(call.charge).toBe(micros(call.usage.input * 2 + output * 8));
    });

    test.each(["finish", "stop"])(
      "abandoned streams leave no hold, slot or connection (%s)",
      async (onClientLeave) => {
        const tenant = await mount.tenant({
          plan: { onClientLeave, limits: { concurrency: 10 } },
          script(response, received) {
            if (!JSON.parse(received.text).stream) return answering()(response, received);
            response.writeHead(200, SSE_TYPE).write(delta("word"));
            if (onClientLeave === "finish") setTimeout(() => response.end(ENDING), 50);
          },
        });
        for (let round = 0; round < 5; round++) {
          await Promise.all(Array.from({ length: 10 }, () => leaveMidway(tenant, true)));
        }
        await tenant.bookedCalls(50);
        await until(() => tenant.provider.open() === 0);

        await mount.stack().ok("PUT", `/tenants/${tenant.id}`, { limits: { concurrency: 1 }, maxWaitMs: 0 });
        expect(await tenant.call()).toMatchObject({ text: "Hello", error: undefined });
      },
    );

    test("a slow reader slows the provider, and still gets every byte", async () => {
      const { script, progress, blocked } = flood();
      const tenant = await mount.tenant({ script });
      const response = await tenant.open({ stream: true }).response();
      await until(blocked);
      expect(progress.sent).toBeLessThan(progress.pieces);

      let bytes = 0;
      for await (const chunk of response) bytes += chunk.length;
      expect(bytes).toBe(progress.bytes + FINISH.length + DONE.length);
      expect(await tenant.booked()).toMatchObject({ status: "ok", charge: micros(600), flags: [] });
    });

    test("a provider may close its connection while the reader holds it back", async () => {
      const text = "x".repeat(12 * 2 ** 20);
      const tenant = await mount.tenant({
        script(response) {
          // Without a length or chunks, the end of the connection is the end of the answer.
          response.removeHeader("transfer-encoding");
          response
            .writeHead(200, { ...SSE_TYPE, connection: "close" })
            .end(delta(text, counts(100, 50)) + FINISH);
        },
      });
      const response = await tenant.open({ stream: true }).response();
      await until(() => tenant.provider.open() === 0);
      await sleep(500);
      expect(
        Buffer.concat(await response.toArray())
          .toString()
          .endsWith(FINISH),
      ).toBe(true);
      expect(await tenant.booked()).toMatchObject({ status: "ok", charge: micros(600), estimated: false });
    });

    test("a reader that stays stalled is dropped, and its call read on and charged", async () => {
      const tenant = await mount.tenant({ script: flood().script });
      const response = await tenant.open({ stream: true }).response();
      const call = await tenant.booked();
      expect(call).toMatchObject({ status: "ok", charge: micros(600), estimated: false, flags: LEFT });
      expect(call.latencyMs).toBeGreaterThanOrEqual(STALLED_READER_MS);
      await expect(response.toArray()).rejects.toThrow("aborted");
    });
  },
  { SLUICE_STALLED_READER_MS: String(STALLED_READER_MS) },
);
