import { rest } from "@/lib/core/waiting";
import { Prisma } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { db } from "@/lib/stores/postgres";
import { GRAINS, oldestMinuteMs } from "./grains";
import { ALL_COLUMNS, ALL_SUMS, changesBy, DIMENSIONS, eachColumn, startOfGrain } from "./rollup-sql";

/** How many end users, tags and sets of tags get rollups of their own in one UTC day. */
export const MOST_LABELS = { tenant: 1000, overall: 5000 };
const LABELS = Prisma.raw("('endUser', 'tags', 'tag')");

const CHANGES_PER_FOLD = 2000;
const ROWS_PER_PRUNING = 50_000;
/** Folding takes at most a quarter of the time. The longer it rests, the more changes share a row. */
const REST_PER_WORK = 3;

/** The rows of `table`, less those with a label for which its day has no room. The dearest get in first. */
function withinCap(table: string, most: number): Prisma.Sql {
  const [rows, day] = [Prisma.raw(table), startOfGrain("day", "minute")];
  return Prisma.sql`
    WITH labels AS (
      SELECT tenant_id, dimension, value, day, charge, (
        SELECT true FROM rollups
        WHERE (tenant_id, dimension, value, grain, start) = (seen.tenant_id, seen.dimension, seen.value, 'day', day)) AS known
      FROM (
        SELECT tenant_id, dimension, value, ${day} AS day, sum(charge) AS charge
        FROM ${rows} WHERE dimension IN ${LABELS} GROUP BY 1, 2, 3, 4) AS seen),
    newcomers AS (
      SELECT tenant_id, dimension, day, array_agg(value ORDER BY charge DESC, value) AS names
      FROM labels WHERE known IS NULL GROUP BY 1, 2, 3),
    surplus AS (
      SELECT tenant_id, dimension, day, unnest(names[1 + ${most}::int - (
        SELECT count(*)::int FROM rollups
        WHERE (tenant_id, dimension, grain, start) = (newcomers.tenant_id, newcomers.dimension, 'day', day)):]) AS value
      FROM newcomers)
    SELECT * FROM ${rows} AS facet WHERE NOT EXISTS (
      SELECT FROM surplus WHERE (tenant_id, dimension, value, day) = (facet.tenant_id, facet.dimension, facet.value, ${day}))`;
}

function unionOf(parts: Prisma.Sql[]): Prisma.Sql {
  return Prisma.join(parts, " UNION ALL ");
}

interface Cursor {
  tenantId: string;
  id: bigint;
}

/** One statement takes the changes and adds them, so each counts exactly once. Gives the last, if more may follow. */
export function foldAfter({ tenantId, id }: Cursor, most = CHANGES_PER_FOLD): Prisma.Sql {
  const facets = DIMENSIONS.map(
    (dimension) => Prisma.sql`
      SELECT tenant_id, ${dimension}::text COLLATE "C" AS dimension, value, minute, ${ALL_SUMS}
      FROM (${changesBy(dimension, "cells")}) AS cells GROUP BY tenant_id, value, minute`,
  );
  const grains = GRAINS.map(
    (grain) => Prisma.sql`
      SELECT tenant_id, dimension, value, ${grain}::text, ${startOfGrain(grain, "minute")}, ${ALL_SUMS}
      FROM kept WHERE minute >= ${new Date(grain === "minute" ? oldestMinuteMs() : 0)} GROUP BY 2, 1, 3, 5`,
  );
  return Prisma.sql`
    WITH taken AS (
      DELETE FROM rollup_changes WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM rollup_changes WHERE (tenant_id, id) > (${tenantId}, ${id})
        ORDER BY tenant_id, id LIMIT ${most}))
      RETURNING *),
    cells AS (
      SELECT tenant_id, minute, model, key_id, provider, end_user, tags, basis, ${ALL_SUMS}
      FROM taken GROUP BY 1, 2, 3, 4, 5, 6, 7, 8),
    facets AS (${unionOf(facets)}),
    own AS (${withinCap("facets", MOST_LABELS.tenant)}),
    together AS (
      SELECT '' COLLATE "C" AS tenant_id, dimension, value, minute, ${ALL_SUMS}
      FROM own WHERE dimension NOT IN ('key', 'basis') GROUP BY 2, 3, 4),
    kept AS (SELECT * FROM own UNION ALL (${withinCap("together", MOST_LABELS.overall)})),
    folded AS (
      INSERT INTO rollups (tenant_id, dimension, value, grain, start, ${ALL_COLUMNS}) ${unionOf(grains)}
      ON CONFLICT (tenant_id, dimension, value, grain, start)
      DO UPDATE SET ${eachColumn((column) => `${column} = rollups.${column} + excluded.${column}`)})
    SELECT tenant_id AS "tenantId", id FROM taken ORDER BY 1, 2 OFFSET ${most - 1}`;
}

/** Moves booked changes into the rollups, tenant by tenant, so that a tenant's rows are written once a pass. */
export async function foldRollups(signal?: AbortSignal, restPerWork = 0): Promise<void> {
  if (!(await db().rollupChange.findFirst({ select: { id: true } }))) return;
  let cursor: Cursor | undefined = { tenantId: "", id: 0n };
  while (cursor && !signal?.aborted) {
    const fold = foldAfter(cursor);
    const startMs = performance.now();
    [cursor] = await db().$transaction(async (tx): Promise<Cursor[]> => {
      // Two at once could deadlock, and together pass the cap.
      await lockAlone(tx, "rollups");
      // The queue's statistics are always stale, and a nested loop over a full one would take minutes.
      await tx.$executeRaw`SELECT set_config('enable_nestloop', 'off', true), set_config('work_mem', '64MB', true)`;
      return tx.$queryRaw(fold);
    });
    await rest(restPerWork * (performance.now() - startMs), signal);
  }
}

/** It rests after each statement, so that a long pass never takes the store from booking for seconds on end. */
export const foldAndRest = (signal: AbortSignal): Promise<void> => foldRollups(signal, REST_PER_WORK);

/** Says whether there is more to drop. */
export async function pruneMinutes(): Promise<boolean> {
  const dropped = await db().$executeRaw`
    DELETE FROM rollups WHERE grain = 'minute' AND ctid = ANY (ARRAY(
      SELECT ctid FROM rollups
      WHERE grain = 'minute' AND dimension = ANY (${DIMENSIONS}::text[]) AND start < ${new Date(oldestMinuteMs())}
      LIMIT ${ROWS_PER_PRUNING}))`;
  return dropped === ROWS_PER_PRUNING;
}
