import { MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import type { BatchPart } from "@/lib/stores/generated/client";
import { releaseBatch } from "./claims";
import { Filler } from "./filler";
import { Lane } from "./lane";
import { openLines } from "./open-lines";
import { partsOf } from "./parts";
import { batchRouteOf } from "./route";
import { tendPart } from "./tend-part";
import type { Turn } from "./turn";

/** A part that limits let fill only slowly is sent after this. */
const LONGEST_FILLING_MS = 5 * MINUTE_MS;
const LONGEST_PAUSED_REST_MS = 10 * SECOND_MS;

/** A tenth of the time that something has taken so far. */
const restAfter = (since: Date, mostMs: number): number =>
  Math.min(mostMs, Math.max(SECOND_MS, (Date.now() - since.getTime()) / 10));

/** Starts the open lines, in order, for as long as the turn allows. True if the parts are worth keeping open. */
async function startLines(turn: Turn, parts: BatchPart[]): Promise<boolean> {
  const lane = new Lane(turn);
  const filler = new Filler(turn, lane, parts);
  try {
    for await (const line of openLines(turn.batch.id)) {
      if (!turn.caller) await turn.signIn();
      if (!turn.mayStart) break;
      const read = await turn.peek(line);
      const quote = read && batchRouteOf(turn.means.host, turn.batch.id, read);
      await (quote ? filler.add({ ...read, quote }) : lane.start(line, read?.order));
    }
    await filler.flush();
  } finally {
    await lane.finish();
  }
  await turn.recordObstacle();
  return filler.limited;
}

function restOf({ batch, paused }: Turn, parts: BatchPart[]): number {
  const rests = parts.map(({ createdAt }) => restAfter(createdAt, MINUTE_MS));
  if (paused) rests.push(restAfter(batch.pausedAt ?? new Date(), LONGEST_PAUSED_REST_MS));
  return rests.length > 0 ? Math.min(...rests) : SECOND_MS / 4;
}

/** All that can be done for a batch now: collect from providers, start lines, send parts, and end it or let it rest. */
export async function takeTurn(turn: Turn): Promise<void> {
  const { batch } = turn;
  const { setbacks } = batch;
  for (const part of await partsOf(batch)) if (part.state !== "filling") await tendPart(turn, part);

  const keepsFilling =
    batch.setbacks <= setbacks && !turn.ending && (await startLines(turn, await partsOf(batch)));
  for (const part of await partsOf(batch)) {
    const early = keepsFilling && Date.now() - part.createdAt.getTime() < LONGEST_FILLING_MS;
    if (part.state === "filling" && !early) await tendPart(turn, part);
  }

  const setbackMs = batch.setbacks > setbacks ? Math.min(MINUTE_MS, 2 ** setbacks * SECOND_MS) : 0;
  await releaseBatch(batch, Math.max(setbackMs, restOf(turn, await partsOf(batch))));
}
