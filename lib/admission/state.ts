import type { Redis } from "ioredis";
import type { Nanos } from "@/lib/core/money";
import { KEY_PREFIX, runScript, tenantScope } from "./scripts";

export interface TenantState {
  held: Nanos;
  /** Settled, but not yet booked. */
  unbooked: Nanos;
  running: number;
}

interface BookedState {
  /** -1 when Redis has no balance for the tenant. */
  seq: bigint;
  booked: Nanos;
}

/** As of one moment. */
export async function readTenantState(redis: Redis, tenantId: string): Promise<BookedState & TenantState> {
  const key = `${KEY_PREFIX}state:${tenantScope(tenantId)}`;
  const [seq, booked, held, unbooked, slots] = await redis.hmget(
    key,
    "seq",
    "booked",
    "held",
    "unbooked",
    "slots",
  );
  return {
    seq: BigInt(seq ?? -1),
    booked: BigInt(booked ?? 0),
    held: BigInt(held ?? 0),
    unbooked: BigInt(unbooked ?? 0),
    running: Number(slots),
  };
}

/** Of budgets' spends, by their names. What is spent includes what is not booked yet. */
export async function readSpends(redis: Redis, names: string[]): Promise<{ spent: Nanos; held: Nanos }[]> {
  const rows = await runScript<[number, number][]>(redis, "sluiceReadSpends", [JSON.stringify(names)]);
  return rows.map(([spent, held]) => ({ spent: BigInt(spent), held: BigInt(held) }));
}

export interface Inspection extends BookedState {
  tenantId: string;
  /** What admission goes by. */
  totals: TenantState;
  /** The same, added up from the open holds and the journal. */
  sums: TenantState;
}

type InspectionRow = [string, string, number, number, number, number, number, number];

/** Null while Redis is being restored. */
export async function inspectTenants(redis: Redis, tenantIds: string[]): Promise<Inspection[] | null> {
  const scopes = JSON.stringify(tenantIds.map(tenantScope));
  const rows = await runScript<InspectionRow[] | null>(redis, "sluiceInspect", [scopes]);
  if (!rows) return null;
  return rows.map(([seq, booked, held, heldSum, slots, slotSum, unbooked, unbookedSum], index) => ({
    tenantId: tenantIds[index]!,
    seq: BigInt(seq),
    booked: BigInt(booked),
    totals: { held: BigInt(held), unbooked: BigInt(unbooked), running: slots },
    sums: { held: BigInt(heldSum), unbooked: BigInt(unbookedSum), running: slotSum },
  }));
}
