import { Prisma, type Month } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { EVERYONE, startOfGrain } from "@/lib/usage/rollup-sql";
import { inTurn } from "../statements/months";
import { bookedIn } from "./booked";

const { sql } = Prisma;

/** Each month's whole UTC days that have ended. */
const STRETCHES = sql`(
  SELECT id AS month, ${startOfGrain("day", "starts_at + interval '1 day' - interval '1 ms'")} AS since,
    ${startOfGrain("day", "least(ends_at, now())")} AS until
  FROM months) AS stretch`;

/** Folding adds to a tenant's rollups and to everyone's at once, so everyone's show whether any sum is out of date. */
const IS_CURRENT = sql`(kept.calls, kept.charge, kept.cost) = (
  SELECT sum(calls), sum(charge), sum(cost) FROM rollups
  WHERE (tenant_id, dimension, value, grain) = (${EVERYONE}, 'total', '', 'day') AND start >= since AND start < kept.until)`;

function sumMonth(tx: Transaction, month: string, since: Date, until: Date): Promise<number> {
  // A late call changes one tenant's sum, so only what differs is written.
  return tx.$executeRaw`
    INSERT INTO margin_sums (month, tenant_id, until, calls, charge, cost)
    SELECT ${month}::text, tenant_id, ${until}::timestamptz, sum(calls), sum(charge), sum(cost) FROM rollups
    WHERE dimension = 'total' AND grain = 'day' AND start >= ${since} AND start < ${until} GROUP BY tenant_id
    EXCEPT SELECT month, tenant_id, until, calls, charge, cost FROM margin_sums WHERE month = ${month}
    ON CONFLICT (month, tenant_id) DO UPDATE SET
      until = excluded.until, calls = excluded.calls, charge = excluded.charge, cost = excluded.cost`;
}

/** Sums each month again in which a day has ended, or to which a late call has been folded. */
export async function sumMargins(signal?: AbortSignal): Promise<void> {
  const stale = await db().$queryRaw<{ month: string; since: Date; until: Date }[]>`
    SELECT * FROM ${STRETCHES}
    WHERE EXISTS (
        SELECT FROM rollups WHERE (tenant_id, dimension, value, grain) = (${EVERYONE}, 'total', '', 'day')
          AND start >= since AND start < until)
      AND NOT EXISTS (
        SELECT FROM margin_sums AS kept
        WHERE (month, tenant_id, until) = (stretch.month, ${EVERYONE}, stretch.until) AND ${IS_CURRENT})`;
  for (const { month, since, until } of stale) {
    if (!signal?.aborted) await inTurn((tx) => sumMonth(tx, month, since, until));
  }
}

/**
 * A subquery with each tenant's `calls`, `charge`, `adjusted` and `cost` in a month, still to be added up. It takes
 * what it can from the kept sums, so it must run in the same snapshot as this.
 */
export async function bookedByTenant(tx: Transaction, month: Month): Promise<Prisma.Sql> {
  const period = { fromMs: month.startsAt.getTime(), toMs: month.endsAt.getTime() };
  const [kept] = await tx.$queryRaw<{ since: Date; until: Date }[]>`
    SELECT since, kept.until FROM margin_sums AS kept JOIN ${STRETCHES} USING (month)
    WHERE (month, tenant_id) = (${month.id}, ${EVERYONE}) AND ${IS_CURRENT}`;
  if (!kept) return bookedIn(period, "total");
  const summed = { fromMs: kept.since.getTime(), toMs: kept.until.getTime() };
  return sql`(
    SELECT tenant_id, calls, charge, adjusted, cost FROM ${bookedIn(period, "total", { without: summed })}
    UNION ALL
    SELECT tenant_id, calls, charge, 0, cost FROM margin_sums WHERE month = ${month.id} AND tenant_id <> ${EVERYONE}
    UNION ALL
    SELECT tenant_id, calls, charge, 0, cost FROM rollup_changes
    WHERE minute >= ${new Date(summed.fromMs)} AND minute < ${kept.until}) AS booked`;
}
