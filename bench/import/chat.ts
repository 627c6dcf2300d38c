import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "undici";
import { quantile } from "../load";

const CHAT_CALLS_PER_SECOND = 100;
/** Quicker than any real model, so that what Sluice adds shows. */
const PROVIDER_DELAY_MS = 200;
const LONGEST_MS = 15 * 60_000;

export interface Chat {
  calls: number;
  errors: number;
  medianMs: number;
  p99Ms: number;
}

/** Open loop: the keys take turns at a fixed rate until `work` has ended. */
export async function chatDuring(origin: string, keys: string[], work: Promise<unknown>): Promise<Chat> {
  const agent = new Agent();
  const body = JSON.stringify({
    model: "chat",
    max_tokens: 100,
    messages: [{ role: "user", content: "word ".repeat(200) }],
    simulate: { firstByteMs: PROVIDER_DELAY_MS },
  });
  const send = async (key: string): Promise<number> => {
    const sentAt = performance.now();
    const headers = { authorization: `Bearer ${key}` };
    const answer = await agent.request({
      origin,
      path: "/v1/chat/completions",
      method: "POST",
      headers,
      body,
    });
    await answer.body.dump();
    return answer.statusCode === 200 ? performance.now() - sentAt : NaN;
  };

  let working = true;
  const ended = work.finally(() => (working = false));
  ended.catch(() => {});
  const sending: Promise<number>[] = [];
  for (const start = performance.now(); working && performance.now() - start < LONGEST_MS;) {
    sending.push(send(keys[sending.length % keys.length]!).catch(() => NaN));
    await sleep(Math.max(0, start + (sending.length * 1000) / CHAT_CALLS_PER_SECOND - performance.now()));
  }
  await ended;
  const latencies = (await Promise.all(sending)).filter((ms) => ms > 0);
  await agent.close();
  return {
    calls: sending.length,
    errors: sending.length - latencies.length,
    medianMs: quantile(latencies, 0.5),
    p99Ms: quantile(latencies, 0.99),
  };
}
