import type { Redis } from "ioredis";
import { timeOfCall } from "@/lib/core/ids";
import { settings } from "@/lib/core/settings";
import { SECOND_MS } from "@/lib/core/time";
import { waitFor } from "@/lib/core/waiting";
import type { SettledCall } from "@/lib/usage/settled-call";
import { redisNowMs } from "./clock";
import { lostCall, type StoredHold } from "./holds";
import { pulse } from "./leases";
import { KEY_PREFIX } from "./scripts";

const BOOKING_PATIENCE_MS = 3 * SECOND_MS;

/** The calls that have a hold, one tenant's or everyone's, with what is known of each so far. */
export async function readHeldCalls(redis: Redis, tenantId?: string): Promise<SettledCall[]> {
  const holds: string[][] = [];
  // Those without a lease last, since a gateway places such a hold before it frees its own.
  for (const holder of [...(await redis.zrange(`${KEY_PREFIX}leases`, 0, "-1")), "durable"]) {
    holds.push(await redis.hvals(`${KEY_PREFIX}holds:${holder}`));
  }
  // Searching the text spares the gateway's thread from parsing the other tenants' holds.
  return holds
    .flat()
    .filter((hold) => !tenantId || hold.includes(`"${tenantId}"`))
    .map((hold) => lostCall(JSON.parse(hold) as StoredHold))
    .filter((call) => !tenantId || call.tenantId === tenantId);
}

interface Backlog {
  /** On Redis's clock. */
  nowMs: number;
  /** By tenant: when its oldest running call began. Every other call admitted before `nowMs` is booked. */
  oldestCallMs: Map<string, number>;
}

/** Null while Redis is being restored or booking is behind. */
export async function readBacklog(redis: Redis): Promise<Backlog | null> {
  const before = await pulse(redis, settings().SLUICE_LEASE_MS);
  if (!before.open) return null;
  const nowMs = await redisNowMs(redis);
  const oldestCallMs = new Map<string, number>();
  for (const { id, tenantId } of await readHeldCalls(redis)) {
    oldestCallMs.set(tenantId, Math.min(timeOfCall(id), oldestCallMs.get(tenantId) ?? Infinity));
  }
  // Read after the holds: a call that had left them is in the journal by now, or booked.
  const journal = `${KEY_PREFIX}journal`;
  const last = (await redis.xrevrange(journal, "+", "-", "COUNT", 1))[0]?.[0];
  const isBooked = async (): Promise<boolean> =>
    !last || (await redis.xrange(journal, "-", last, "COUNT", 1)).length === 0;
  if (!(await waitFor(isBooked, BOOKING_PATIENCE_MS))) return null;
  if ((await pulse(redis, settings().SLUICE_LEASE_MS)).epoch !== before.epoch) return null;
  return { nowMs, oldestCallMs };
}
