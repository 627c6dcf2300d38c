import type { Transaction } from "@/lib/stores/postgres";
import { GRAIN_MS, iso } from "./grains";
import { changesBy, EVERYONE, startOfGrain } from "./rollup-sql";
import type { Slice } from "./series";

/** A cursor can name any time, and Postgres does not read later years as JavaScript writes them. */
const LATEST_MS = Date.UTC(9999, 0);

/** Where the last quarter of an hour ends that began by `byMs` and has calls of this slice. Null if there is none. */
export async function endOfLastQuarter(
  tx: Transaction,
  { tenantId, dimension, value }: Slice,
  byMs: number,
): Promise<number | null> {
  const by = byMs > LATEST_MS ? "infinity" : iso(Math.max(0, byMs));
  const [{ start }] = await tx.$queryRaw<[{ start: Date | null }]>`
    SELECT max(start) AS start FROM (
      (SELECT start FROM rollups
        WHERE (tenant_id, dimension, value, grain) = (${tenantId}, ${dimension}, ${value}, 'quarter')
          AND start <= ${by}::text::timestamptz ORDER BY start DESC LIMIT 1)
      UNION ALL
      SELECT ${startOfGrain("quarter", "minute")} FROM (${changesBy(dimension)}) AS unfolded
      WHERE (${tenantId === EVERYONE} OR tenant_id = ${tenantId}) AND value = ${value}) AS booked
    WHERE start <= ${by}::text::timestamptz`;
  return start && start.getTime() + GRAIN_MS.quarter;
}
