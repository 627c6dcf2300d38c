import type { Redis } from "ioredis";
import type { StoredHold } from "./holds";
import { runScript } from "./scripts";

/** Often enough to restore a gateway's holds well before a new epoch opens. */
export function pulseIntervalMs(leaseMs: number): number {
  return Math.min(500, leaseMs / 16);
}

interface Pulse {
  epoch: string;
  published: boolean;
  open: boolean;
  journalCalls: number;
  /** The gateway's last turn; zero when Redis does not know the gateway. */
  turn: number;
  /** Its parcels up to this one are in Postgres. */
  bookedParcel: number;
}

export async function pulse(redis: Redis, leaseMs: number, gatewayId = ""): Promise<Pulse> {
  const [epoch, published, open, journalCalls, turn, bookedParcel] = await runScript<
    [string, number, number, number, number, number]
  >(redis, "sluicePulse", [leaseMs, gatewayId]);
  return { epoch, published: published === 1, open: open === 1, journalCalls, turn, bookedParcel };
}

interface Joined {
  epoch: string;
  lastParcel: number;
  /** Holds in Redis that the gateway did not list. */
  unclaimed: StoredHold[];
}

export async function join(
  redis: Redis,
  gateway: { gatewayId: string; turn: number; leaseMs: number; holds: string[] },
): Promise<Joined> {
  const [epoch, lastParcel, unclaimed] = await runScript<[string, number, string[]]>(redis, "sluiceJoin", [
    gateway.gatewayId,
    gateway.turn,
    gateway.leaseMs,
    JSON.stringify(gateway.holds),
  ]);
  return { epoch, lastParcel, unclaimed: unclaimed.map((hold) => JSON.parse(hold) as StoredHold) };
}

/** Ends the leases that ran out, or that of the one gateway named. Returns how many calls were lost. */
export function reap(redis: Redis, leaseMs: number, leavingGatewayId = ""): Promise<number> {
  return runScript<number>(redis, "sluiceReap", [leaseMs, leavingGatewayId]);
}

/** The three day buckets of one scope: requests, input tokens, output tokens. */
export interface DayBuckets {
  scope: string;
  limits: number[];
  used: number[];
}

/** Says that everything is published. Does nothing if yet another epoch has begun. */
export async function reopen(redis: Redis, epoch: string, days: DayBuckets[]): Promise<void> {
  await runScript(redis, "sluiceReopen", [epoch, JSON.stringify(days)]);
}
