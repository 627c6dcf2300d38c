import type { Nanos } from "@/lib/core/money";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { BATCH_MARK } from "./basis";
import { roundDown, roundUp } from "./grains";
import { booked, LIVE_INPUT_TOKENS, LIVE_OUTPUT_TOKENS, startOfGrain } from "./rollup-sql";

/** What limits count, so no lines of batches. Input takes in the cache's tokens, and output those of reasoning. */
export interface Traffic {
  requests: number;
  input: number;
  output: number;
}

export interface TrafficMinute extends Traffic {
  minuteMs: number;
}

/** The busiest minute and UTC day, measure by measure. */
export interface TrafficPeaks {
  minute: Traffic;
  day: Traffic;
}

/** Selects `tenant_id`, `start` and the Traffic of each minute with calls. The weeks name the bases of lines, for the index. */
function liveMinutes(tenantIds: string[], fromMs: number): Prisma.Sql {
  const theirs = Prisma.sql`tenant_id = ANY (${tenantIds}::text[])`;
  const sums = Prisma.sql`tenant_id, start, calls, ${LIVE_INPUT_TOKENS} AS input, ${LIVE_OUTPUT_TOKENS} AS output`;
  return Prisma.sql`
    SELECT tenant_id, start, sum(sign * calls::float8) AS requests, sum(sign * input::float8) AS input,
      sum(sign * output::float8) AS output
    FROM (
      SELECT 1 AS sign, ${sums} FROM ${booked("total", "minute")} WHERE ${theirs} AND value = ''
      UNION ALL
      SELECT -1, ${sums} FROM ${booked("basis", "minute")} WHERE ${theirs} AND value = ANY (ARRAY(
        SELECT DISTINCT value FROM ${booked("basis", "week")}
        WHERE ${theirs} AND start >= ${new Date(roundDown(fromMs, "week"))} AND value LIKE ${`%${BATCH_MARK}`}))) AS parts
    WHERE start >= ${new Date(fromMs)} GROUP BY 1, 2 HAVING sum(sign * calls::float8) > 0`;
}

/** The minutes with calls, oldest first. They reach a week back. */
export function readMinutes(tx: Transaction, tenantId: string, fromMs: number): Promise<TrafficMinute[]> {
  return tx.$queryRaw`
    SELECT date_part('epoch', start) * 1000 AS "minuteMs", requests, input, output
    FROM (${liveMinutes([tenantId], fromMs)}) AS minutes ORDER BY start`;
}

/** By tenant. One without calls is left out. */
export async function readPeaks(
  tx: Transaction,
  tenantIds: string[],
  fromMs: number,
): Promise<Map<string, TrafficPeaks>> {
  const rows = await tx.$queryRaw<({ id: string } & TrafficPeaks)[]>`
    WITH minutes AS (${liveMinutes(tenantIds, fromMs)}),
    days AS (
      SELECT tenant_id, sum(requests) AS requests, sum(input) AS input, sum(output) AS output,
        max(requests) AS most_requests, max(input) AS most_input, max(output) AS most_output
      FROM minutes GROUP BY tenant_id, ${startOfGrain("day", "start")})
    SELECT tenant_id AS id,
      json_build_object('requests', max(most_requests), 'input', max(most_input), 'output', max(most_output)) AS minute,
      json_build_object('requests', max(requests), 'input', max(input), 'output', max(output)) AS day
    FROM days GROUP BY 1`;
  return new Map(rows.map(({ id, ...peaks }) => [id, peaks]));
}

/** Selects the `id` and `charge` of these tenants or of all, from the start of the UTC day of `fromMs`. */
export function recentCharges(fromMs: number, tenantIds?: string[]): Prisma.Sql {
  const [day, week] = [roundDown(fromMs, "day"), roundUp(roundDown(fromMs, "day"), "week")].map(
    (timeMs) => new Date(timeMs),
  );
  return Prisma.sql`
    SELECT tenant_id AS id, sum(charge) AS charge FROM (
      SELECT tenant_id, value, charge FROM ${booked("total", "day")} WHERE start >= ${day} AND start < ${week}
      UNION ALL
      SELECT tenant_id, value, charge FROM ${booked("total", "week")} WHERE start >= ${week}) AS recent
    ${tenantIds ? Prisma.sql`WHERE tenant_id = ANY (${tenantIds}::text[]) AND value = ''` : Prisma.empty}
    GROUP BY 1`;
}

/** The same by tenant. One without calls is left out. */
export async function readRecentCharges(
  tx: Transaction,
  fromMs: number,
  tenantIds: string[],
): Promise<Map<string, Nanos>> {
  const rows = await tx.$queryRaw<{ id: string; charge: string }[]>`
    SELECT id, charge::text FROM (${recentCharges(fromMs, tenantIds)}) AS recent`;
  return new Map(rows.map(({ id, charge }) => [id, BigInt(charge)]));
}
