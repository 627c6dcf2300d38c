import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { HOUR_MS, SECOND_MS } from "@/lib/core/time";
import { keepInCredit } from "./credit";
import { Dice } from "./dice";
import type { Stage } from "./stage";
import { reshape, STORIES } from "./stories/all";
import type { Live } from "./story";
import { callsPerHour, planCall, type PlannedCall } from "./traffic";
import { requestOf } from "./wire";

const CREDIT_CHECK_MS = 20 * SECOND_MS;

/** At the pace of the history, so that the charts go on without a step. */
async function usualTraffic({ stage, send, pause }: Live): Promise<void> {
  for (const dice = new Dice(Date.now()); ; await pause(SECOND_MS)) {
    const nowMs = Date.now();
    for (const tenant of stage.tenants) {
      if (!dice.chance((callsPerHour(stage, tenant, nowMs) * SECOND_MS) / HOUR_MS)) continue;
      const call = planCall(tenant, nowMs, dice);
      if (reshape(stage, call, dice)) void send(call);
    }
  }
}

async function payingTenants({ stage, pause }: Live): Promise<void> {
  for (; ; await pause(CREDIT_CHECK_MS)) {
    await keepInCredit(stage, new Map(stage.tenants.map(({ id }) => [id, 0n])), new Date());
  }
}

/** Starts the traffic and the stories, and returns the way to stop them. */
export function playLive(stage: Stage, url: string): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const report = (error: unknown): void => {
    if (!signal.aborted) log.warn({ cause: messageOf(error) }, "Part of the demo's traffic failed");
  };
  async function send(call: PlannedCall): Promise<void> {
    const key = stage.state.keys.findLast(({ tenant, name }) => tenant === call.tenant && name === call.key)!;
    const headers = {
      authorization: `Bearer ${key.secret}`,
      "content-type": "application/json",
      "x-sluice-tags": call.tags.join(),
      "x-sluice-end-user": call.endUser,
    };
    const { path, body } = requestOf(call);
    await (await request(url + path, { method: "POST", headers, body, signal })).body.text();
  }
  const live: Live = {
    stage,
    send: (call) => send(call).catch(report),
    pause: (ms) => sleep(ms, undefined, { signal }),
  };
  const strands = [usualTraffic, payingTenants, ...STORIES.flatMap((story) => story.live ?? [])];
  const playing = strands.map((play) => play(live).catch(report));
  return async () => {
    stopping.abort();
    await Promise.all(playing);
  };
}
