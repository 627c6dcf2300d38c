import type { Redis } from "ioredis";
import type { Balance } from "@/lib/ledger/account";
import type { RefusalTally, SettledCall } from "@/lib/usage/settled-call";
import { redisNowMs } from "./clock";
import { lostCall, type StoredHold } from "./holds";
import { encodeBalances, KEY_PREFIX, runScript, tenantScope } from "./scripts";

export interface ParcelBody {
  calls?: SettledCall[];
  refusals?: RefusalTally[];
  lost?: StoredHold[];
}

/** The oldest parcels in the journal. */
interface JournalPage {
  epoch: string;
  ids: string[];
  calls: SettledCall[];
  refusals: RefusalTally[];
  /** There may be more behind it. */
  full: boolean;
}

const PARCELS_PER_READ = 50;
const MOST_PARCELS = 2000;
const ENOUGH_CALLS = 4000;

export async function readJournal(redis: Redis): Promise<JournalPage> {
  const epoch = (await redis.hget(`${KEY_PREFIX}meta`, "epoch")) ?? "";
  const page: JournalPage = { epoch, ids: [], calls: [], refusals: [], full: true };
  while (page.full && page.calls.length < ENOUGH_CALLS && page.ids.length < MOST_PARCELS) {
    const after = page.ids.length > 0 ? `(${page.ids.at(-1)}` : "-";
    const parcels = await redis.xrange(`${KEY_PREFIX}journal`, after, "+", "COUNT", PARCELS_PER_READ);
    for (const [id, [, text = "{}"]] of parcels) {
      const { calls = [], refusals = [], lost = [] } = JSON.parse(text) as ParcelBody;
      page.ids.push(id);
      for (const call of calls) page.calls.push(call);
      for (const hold of lost) page.calls.push(lostCall(hold));
      for (const tally of refusals) page.refusals.push(tally);
    }
    page.full = parcels.length === PARCELS_PER_READ;
  }
  return page;
}

/**
 * Safe to repeat, and safe when two workers booked the same page. Returns the tenants for which
 * Redis has a later entry than these balances, with its sequence number.
 */
export async function acknowledge(
  redis: Redis,
  page: JournalPage,
  balances: Balance[],
): Promise<Pick<Balance, "tenantId" | "seq">[]> {
  const later = await runScript<[string, number][]>(redis, "sluiceAcknowledge", [
    page.epoch,
    JSON.stringify(page.ids),
    encodeBalances(balances),
  ]);
  return later.map(([scope, seq]) => ({ tenantId: scope.slice(tenantScope("").length), seq: BigInt(seq) }));
}

const TURN_MS = 2000;

/** Saves workers from booking the same page side by side. Nothing depends on it for being right. */
export async function takeBookingTurn(redis: Redis, workerId: string): Promise<boolean> {
  const key = `${KEY_PREFIX}booker`;
  // A Redis that is out of memory refuses this, and only booking can make room.
  const holder = await redis.set(key, workerId, "PX", TURN_MS, "NX", "GET").catch(() => null);
  return holder === null || holder === workerId;
}

export async function countUnbookedCalls(redis: Redis): Promise<number> {
  return Number(await redis.hget(`${KEY_PREFIX}meta`, "journalCalls"));
}

/** An entry's id begins with its time on Redis's clock. */
export async function readJournalLag(redis: Redis): Promise<{ calls: number; lagMs: number }> {
  const [calls, [oldest], nowMs] = await Promise.all([
    countUnbookedCalls(redis),
    redis.xrange(`${KEY_PREFIX}journal`, "-", "+", "COUNT", 1),
    redisNowMs(redis),
  ]);
  return { calls, lagMs: oldest ? Math.max(0, nowMs - parseInt(oldest[0])) : 0 };
}
