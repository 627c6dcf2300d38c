import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { iso, termsOf, type Period } from "./grains";
import { changesBy, EVERYONE, HISTOGRAM_COLUMNS, sumOf, type Dimension } from "./rollup-sql";
import { eachSum, NOTHING, parseSums, type SumName, type Sums } from "./sums";

/** The calls of one tenant, or of EVERYONE, that have one value for a dimension. */
export interface Slice {
  tenantId: string;
  dimension: Dimension;
  value: string;
}

export function allOf(tenantId: string): Slice {
  return { tenantId, dimension: "total", value: "" };
}

function sumIn(column: string): string {
  const isHistogram = Object.values<string>(HISTOGRAM_COLUMNS).includes(column);
  return isHistogram ? `${sumOf(column)} FILTER (WHERE slice = 1)` : sumOf(column);
}

/** What one point takes off, the next adds, so each span is read once. Each is one probe of the index for each slice. */
function foldedRows(periods: Period[], names: readonly SumName[]): Prisma.Sql {
  const terms = periods.flatMap((period, point) => termsOf(period).map((term) => ({ ...term, point })));
  return Prisma.sql`
    SELECT slice, point, ${eachSum(names, (column) => `sign * ${column} AS ${column}`)}
    FROM slices, (
        SELECT grain, since, until, array_agg(point) AS points, array_agg(sign) AS signs
        FROM unnest(
          ${terms.map(({ grain }) => grain)}::text[], ${terms.map(({ fromMs }) => iso(fromMs))}::timestamptz[],
          ${terms.map(({ toMs }) => iso(toMs))}::timestamptz[], ${terms.map(({ point }) => point)}::int[],
          ${terms.map(({ sign }) => sign)}::int[]) AS term(grain, since, until, point, sign)
        GROUP BY 1, 2, 3) AS span,
      LATERAL (
        SELECT ${eachSum(names, (column) => `${sumIn(column)} AS ${column}`)} FROM rollups
        WHERE (tenant_id, dimension, value, grain) = (slices.tenant_id, slices.dimension, slices.value, span.grain)
          AND start >= since AND start < until HAVING count(*) > 0) AS folded,
      unnest(points, signs) AS use(point, sign)`;
}

function unfoldedRows(slices: Slice[], periods: Period[], names: readonly SumName[]): Prisma.Sql[] {
  const edges = periods.flatMap(({ fromMs, toMs }) => [iso(fromMs), iso(toMs)]);
  // Odd within a period, and even between two.
  const bucket = Prisma.sql`width_bucket(minute, ${edges}::timestamptz[])`;
  const kinds = new Map(slices.map((slice) => [`${slice.dimension} ${slice.tenantId === EVERYONE}`, slice]));
  return [...kinds.values()].map(
    ({ dimension, tenantId }) => Prisma.sql`
      SELECT slice, ${bucket} / 2, ${eachSum(names)}
      FROM (${changesBy(dimension)}) AS unfolded JOIN slices USING (value)
      WHERE dimension = ${dimension} AND slices.tenant_id = ${Prisma.raw(tenantId === EVERYONE ? "''" : "unfolded.tenant_id")}
        AND ${bucket} % 2 = 1`,
  );
}

/**
 * For each slice, these sums in each of `periods`, which are in order; histograms for the first slice only. It is one
 * statement, so the slices agree with each other while calls are being booked and folded.
 */
export async function readSeries<Name extends SumName>(
  tx: Transaction,
  slices: Slice[],
  periods: Period[],
  names: readonly Name[],
): Promise<Pick<Sums, Name>[][]> {
  const parts = [foldedRows(periods, names), ...unfoldedRows(slices, periods, names)];
  const rows = await tx.$queryRaw<{ slice: number; point: number; sums: string }[]>`
    WITH slices AS (
      SELECT * FROM unnest(
        ${slices.map(({ tenantId }) => tenantId)}::text[], ${slices.map(({ dimension }) => dimension)}::text[],
        ${slices.map(({ value }) => value)}::text[]) WITH ORDINALITY AS slices(tenant_id, dimension, value, slice))
    SELECT slice::int - 1 AS slice, point, concat_ws(' ', ${eachSum(names, sumIn)}) AS sums
    FROM (${Prisma.join(parts, " UNION ALL ")}) AS booked GROUP BY booked.slice, point`;
  const series = slices.map(() => periods.map((): Pick<Sums, Name> => NOTHING));
  for (const { slice, point, sums } of rows) series[slice]![point] = parseSums(names, sums);
  return series;
}
