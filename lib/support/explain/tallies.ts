import { DateTime } from "luxon";
import type { Compared } from "@/lib/contracts/explain";
import { abs, formatDecimal, type Nanos } from "@/lib/core/money";
import { HOUR_MS } from "@/lib/core/time";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { GRAIN_MS, roundDown, spansOf, type Period } from "@/lib/usage/grains";
import { changesBy, SUM_COLUMNS, type Dimension } from "@/lib/usage/rollup-sql";
import { NOTHING, spendOf, sumsOf, type Sums } from "@/lib/usage/sums";
import { mapPair, SIDES, type Pair, type Periods } from "./periods";

const { sql, raw } = Prisma;
const COLUMNS = raw(Object.values(SUM_COLUMNS).join());
const SUMS = raw(`concat_ws(' ', ${Object.values(SUM_COLUMNS).map((column) => `sum(${column})`)})`);

const iso = (timeMs: number): string => new Date(timeMs).toISOString();

function parseSums(text: string): Sums {
  const values = text.split(" ");
  return sumsOf((_name, index) => BigInt(values[index] ?? 0));
}

function unfolded(tenantId: string, dimension: Dimension, { fromMs, toMs }: Period): Prisma.Sql {
  return sql`
    SELECT value, minute, ${COLUMNS} FROM (${changesBy(dimension)}) AS unfolded
    WHERE tenant_id = ${tenantId} AND minute >= ${iso(fromMs)}::timestamptz AND minute < ${iso(toMs)}::timestamptz`;
}

/** The rows of every value, the coarsest that fit. OFFSET keeps it to one index probe for each start. */
function rowsIn(tenantId: string, dimension: Dimension, period: Period): Prisma.Sql {
  const steps = spansOf(period).flatMap(({ grain, fromMs, toMs }) =>
    Array.from({ length: (toMs - fromMs) / GRAIN_MS[grain] }, (_, index) => ({
      grain,
      start: iso(fromMs + index * GRAIN_MS[grain]),
    })),
  );
  return sql`(
    SELECT value, start, ${COLUMNS}
    FROM unnest(${steps.map(({ grain }) => grain)}::text[], ${steps.map(({ start }) => start)}::timestamptz[]) AS step(size, since),
      LATERAL (
        SELECT * FROM rollups
        WHERE (dimension, start, tenant_id, grain) = (${dimension}, since, ${tenantId}, size) OFFSET 0) AS folded
    UNION ALL ${unfolded(tenantId, dimension, period)}) AS booked`;
}

/** By value. It is one statement, so all agree with each other while calls are being booked and folded. */
export async function readTallies(
  tx: Transaction,
  tenantId: string,
  dimension: Dimension,
  periods: Pair<Period>,
): Promise<Map<string, Pair<Sums>>> {
  const sides = SIDES.map(
    (side) => sql`
      SELECT ${side}::text AS side, value, ${SUMS} AS sums FROM ${rowsIn(tenantId, dimension, periods[side])}
      GROUP BY value HAVING sum(calls) > 0`,
  );
  const rows = await tx.$queryRaw<{ side: keyof Pair<Sums>; value: string; sums: string }[]>(
    Prisma.join(sides, " UNION ALL "),
  );
  const tallies = new Map<string, Pair<Sums>>();
  for (const { side, value, sums } of rows)
    tallies.set(value, { before: NOTHING, now: NOTHING, ...tallies.get(value), [side]: parseSums(sums) });
  return tallies;
}

export interface Hour extends Period {
  sums: Sums;
  /** The start of its quarter or minute with the most calls. */
  busiestMs: number;
}

/** Every hour of one side. Those of the period before begin as far into it as those of this one do. */
export async function readHours(
  tx: Transaction,
  tenantId: string,
  { dimension, value }: { dimension: Dimension; value: string },
  periods: Periods,
  side: keyof Pair<Period>,
): Promise<Hour[]> {
  const { zone, now, [side]: period } = periods;
  const intoHourMs = now.fromMs - DateTime.fromMillis(now.fromMs, { zone }).startOf("hour").toMillis();
  const originMs = period.fromMs - intoHourMs;
  const folded = spansOf(period, ["quarter", "minute"]).map(
    ({ grain, fromMs, toMs }) => sql`
      SELECT value, start, ${COLUMNS} FROM rollups
      WHERE (tenant_id, dimension, value, grain) = (${tenantId}, ${dimension}, ${value}, ${grain})
        AND start >= ${iso(fromMs)}::timestamptz AND start < ${iso(toMs)}::timestamptz`,
  );
  const rows = await tx.$queryRaw<{ hour: number; busiest: Date; sums: string }[]>`
    SELECT floor(date_part('epoch', start - ${iso(originMs)}::timestamptz) / 3600)::int AS hour,
      (array_agg(start ORDER BY calls DESC, start))[1] AS busiest, ${SUMS} AS sums
    FROM (${Prisma.join([...folded, unfolded(tenantId, dimension, period)], " UNION ALL ")}) AS booked
    WHERE value = ${value} GROUP BY 1`;
  const byHour = new Map(rows.map((row) => [row.hour, row]));
  return Array.from({ length: Math.ceil((period.toMs - originMs) / HOUR_MS) }, (_, hour) => {
    const row = byHour.get(hour);
    const fromMs = Math.max(period.fromMs, originMs + hour * HOUR_MS);
    return {
      fromMs,
      toMs: Math.min(period.toMs, originMs + (hour + 1) * HOUR_MS),
      sums: row ? parseSums(row.sums) : NOTHING,
      busiestMs: row?.busiest.getTime() ?? fromMs,
    };
  });
}

/** Where the first quarter with calls of each value begins and the last ends. Values without any are absent. */
export async function readUse(
  tx: Transaction,
  tenantId: string,
  dimension: Dimension,
  values: string[],
  { fromMs, toMs }: Period,
): Promise<Map<string, Period>> {
  const period = { fromMs: roundDown(fromMs, "quarter"), toMs };
  const end = (order: string): Prisma.Sql => sql`(
    SELECT start FROM rollups
    WHERE (tenant_id, dimension, value, grain) = (${tenantId}, ${dimension}, wanted.value, 'quarter') AND calls > 0
      AND start >= ${iso(period.fromMs)}::timestamptz AND start < ${iso(toMs)}::timestamptz
    ORDER BY start ${raw(order)} LIMIT 1)`;
  const rows = await tx.$queryRaw<{ value: string; first: Date; last: Date }[]>`
    SELECT value, min(start) AS first, max(start) AS last FROM (
      SELECT value COLLATE "C" AS value, unnest(ARRAY[${end("ASC")}, ${end("DESC")}]) AS start
      FROM unnest(${values}::text[]) AS wanted(value)
      UNION ALL
      SELECT value, minute FROM (${unfolded(tenantId, dimension, period)}) AS waiting WHERE value = ANY (${values}::text[])
    ) AS seen WHERE start IS NOT NULL GROUP BY value`;
  const quarterOf = (time: Date): number => roundDown(time.getTime(), "quarter");
  return new Map(
    rows.map(({ value, first, last }) => [
      value,
      { fromMs: quarterOf(first), toMs: quarterOf(last) + GRAIN_MS.quarter },
    ]),
  );
}

export const changeIn = ({ before, now }: Pair<Sums>): Nanos => spendOf(now) - spendOf(before);

export function byMovement<T>(items: T[], sumsIn: (item: T) => Pair<Sums>): T[] {
  return items
    .map((item) => ({ item, movement: abs(changeIn(sumsIn(item))) }))
    .sort((a, b) => Number(b.movement - a.movement))
    .map(({ item }) => item);
}

export function comparedView(sums: Pair<Sums>): Compared {
  return {
    ...mapPair(sums, (side) => ({ calls: Number(side.calls), spend: formatDecimal(spendOf(side)) })),
    change: formatDecimal(changeIn(sums)),
  };
}
