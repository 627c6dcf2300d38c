import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { spansOf } from "./grains";
import {
  ALL_COLUMNS,
  changesBy,
  eachColumn,
  EVERYONE,
  HISTOGRAM_COLUMNS,
  sumOf,
  type Dimension,
} from "./rollup-sql";
import { NOTHING, sumsOf, type Sums } from "./sums";

/** The calls of one tenant, or of EVERYONE, that have one value for a dimension. */
export interface Slice {
  tenantId: string;
  dimension: Dimension;
  value: string;
}

export function allOf(tenantId: string): Slice {
  return { tenantId, dimension: "total", value: "" };
}

function isoTimes(timesMs: number[]): string[] {
  return timesMs.map((timeMs) => new Date(timeMs).toISOString());
}

function foldedRows(edges: number[]): Prisma.Sql {
  const spans = edges
    .slice(1)
    .flatMap((toMs, point) => spansOf({ fromMs: edges[point]!, toMs }).map((span) => ({ ...span, point })));
  // OFFSET keeps it to one index probe for each span of each slice, whatever the statistics say.
  return Prisma.sql`
    SELECT slice, point, ${ALL_COLUMNS}
    FROM slices, unnest(
        ${spans.map(({ point }) => point)}::int[], ${spans.map(({ grain }) => grain)}::text[],
        ${isoTimes(spans.map(({ fromMs }) => fromMs))}::timestamptz[],
        ${isoTimes(spans.map(({ toMs }) => toMs))}::timestamptz[]) AS span(point, grain, since, until),
      LATERAL (
        SELECT * FROM rollups
        WHERE (tenant_id, dimension, value, grain) = (slices.tenant_id, slices.dimension, slices.value, span.grain)
          AND start >= since AND start < until OFFSET 0) AS rollups`;
}

function unfoldedRows(slices: Slice[], edges: number[]): Prisma.Sql[] {
  const times = isoTimes(edges);
  const kinds = new Map(slices.map((slice) => [`${slice.dimension} ${slice.tenantId === EVERYONE}`, slice]));
  return [...kinds.values()].map(
    ({ dimension, tenantId }) => Prisma.sql`
      SELECT slice, width_bucket(minute, ${times}::timestamptz[]) - 1, ${ALL_COLUMNS}
      FROM (${changesBy(dimension)}) AS unfolded JOIN slices USING (value)
      WHERE dimension = ${dimension} AND slices.tenant_id = ${Prisma.raw(tenantId === EVERYONE ? "''" : "unfolded.tenant_id")}
        AND minute >= ${times[0]}::timestamptz AND minute < ${times.at(-1)}::timestamptz`,
  );
}

/**
 * For each slice, the sums between each two `edges`; histograms for the first slice only. It is one
 * statement, so the slices agree with each other while calls are being booked and folded.
 */
export async function readSeries(tx: Transaction, slices: Slice[], edges: number[]): Promise<Sums[][]> {
  const sums = eachColumn((column) =>
    Object.values<string>(HISTOGRAM_COLUMNS).includes(column)
      ? `${sumOf(column)} FILTER (WHERE slice = 1)`
      : sumOf(column),
  );
  const rows = await tx.$queryRaw<{ slice: number; point: number; sums: string }[]>`
    WITH slices AS (
      SELECT * FROM unnest(
        ${slices.map(({ tenantId }) => tenantId)}::text[], ${slices.map(({ dimension }) => dimension)}::text[],
        ${slices.map(({ value }) => value)}::text[]) WITH ORDINALITY AS slices(tenant_id, dimension, value, slice))
    SELECT slice::int - 1 AS slice, point, concat_ws(' ', ${sums}) AS sums
    FROM (${Prisma.join([foldedRows(edges), ...unfoldedRows(slices, edges)], " UNION ALL ")}) AS booked
    GROUP BY booked.slice, point`;
  const series = slices.map(() => edges.slice(1).map(() => NOTHING));
  for (const row of rows) {
    const values = row.sums.split(" ");
    series[row.slice]![row.point] = sumsOf((_name, index) => BigInt(values[index] ?? 0));
  }
  return series;
}
