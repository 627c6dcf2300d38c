import { DateTime } from "luxon";
import type { Compared } from "@/lib/contracts/explain";
import { abs, formatDecimal, type Nanos } from "@/lib/core/money";
import { HOUR_MS } from "@/lib/core/time";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { GRAIN_MS, iso, roundDown, spansOf, startsOf, termsOf, type Period } from "@/lib/usage/grains";
import { changesBy, INPUT_TOKENS, type Dimension } from "@/lib/usage/rollup-sql";
import { readSeries, type Slice } from "@/lib/usage/series";
import {
  eachSum,
  NOTHING,
  parseSums,
  SPENDING,
  spendOf,
  type Spending,
  type SumName,
  type Sums,
} from "@/lib/usage/sums";
import { PROMPT } from "./causes";
import { mapPair, SIDES, type Pair, type Periods } from "./periods";

const { sql, raw } = Prisma;

function unfolded(tenantId: string, dimension: Dimension, { fromMs, toMs }: Period): Prisma.Sql {
  return sql`(${changesBy(dimension)}) AS unfolded
    WHERE tenant_id = ${tenantId} AND minute >= ${iso(fromMs)}::timestamptz AND minute < ${iso(toMs)}::timestamptz`;
}

/** A subquery with the rows of both periods, each of which is to be added to its `side` with its `sign`. */
function bothSides(
  { tenantId, dimension }: Omit<Slice, "value">,
  periods: Pair<Period>,
  names: readonly SumName[],
): Prisma.Sql {
  const steps = SIDES.flatMap((side) =>
    termsOf(periods[side]).flatMap((term) => startsOf(term).map((start) => ({ ...term, side, start }))),
  );
  const waiting = SIDES.map(
    (side) =>
      sql`SELECT ${side}, 1, value, ${eachSum(names)} FROM ${unfolded(tenantId, dimension, periods[side])}`,
  );
  // OFFSET keeps it to one index probe for each start.
  return sql`(
      SELECT side, sign, folded.* FROM unnest(
          ${steps.map(({ side }) => side)}::text[], ${steps.map(({ sign }) => sign)}::int[],
          ${steps.map(({ grain }) => grain)}::text[], ${steps.map(({ start }) => start)}::timestamptz[]
        ) AS step(side, sign, size, since),
        LATERAL (
          SELECT value, ${eachSum(names)} FROM rollups
          WHERE (dimension, start, tenant_id, grain) = (${dimension}, since, ${tenantId}, size) OFFSET 0) AS folded
      UNION ALL ${Prisma.join(waiting, " UNION ALL ")}) AS booked`;
}

const MOVEMENT = raw("abs(sum(CASE side WHEN 'now' THEN sign ELSE -sign END * (charge + observed_charge)))");

/**
 * Every value, from the one whose spend changed most. `names` include those of SPENDING. It is one statement, so all
 * agree with each other while calls are being booked and folded.
 */
export async function readTallies<Name extends SumName>(
  tx: Transaction,
  field: Omit<Slice, "value">,
  periods: Pair<Period>,
  names: readonly Name[],
): Promise<Map<string, Pair<Pick<Sums, Name>>>> {
  const sumsIn = (side: string): Prisma.Sql =>
    eachSum(names, (column) => `coalesce(sum(sign * ${column}) FILTER (WHERE side = '${side}'), 0)`);
  const rows = await tx.$queryRaw<({ value: string } & Pair<string>)[]>`
    SELECT value, concat_ws(' ', ${sumsIn("before")}) AS before, concat_ws(' ', ${sumsIn("now")}) AS now
    FROM ${bothSides(field, periods, names)}
    GROUP BY value HAVING sum(sign * calls) > 0 ORDER BY ${MOVEMENT} DESC, value`;
  return new Map(rows.map((row) => [row.value, mapPair(row, (text) => parseSums(names, text))]));
}

/** The `most` values whose spend changed most. Of the thousands of others, only the change is summed. */
export async function readMovers(
  tx: Transaction,
  field: Omit<Slice, "value">,
  periods: Pair<Period>,
  most: number,
): Promise<Map<string, Pair<Spending>>> {
  const rows = await tx.$queryRaw<{ value: string }[]>`
    SELECT value FROM ${bothSides(field, periods, ["charge", "observedCharge"])}
    GROUP BY value ORDER BY ${MOVEMENT} DESC, value LIMIT ${most}`;
  const slices = rows.map(({ value }) => ({ ...field, value }));
  const series = await readSeries(tx, slices, [periods.before, periods.now], SPENDING);
  return new Map(series.map(([before, now], index) => [rows[index]!.value, { before: before!, now: now! }]));
}

/** A subquery with the `start` and sums of a period's quarters, and of minutes where quarters will not do. */
function finestRows(
  { tenantId, dimension, value }: Slice,
  period: Period,
  names: readonly SumName[],
): Prisma.Sql {
  const folded = spansOf(period, ["quarter", "minute"]).map(
    ({ grain, fromMs, toMs }) => sql`
      SELECT start, ${eachSum(names)} FROM rollups
      WHERE (tenant_id, dimension, value, grain) = (${tenantId}, ${dimension}, ${value}, ${grain})
        AND start >= ${iso(fromMs)}::timestamptz AND start < ${iso(toMs)}::timestamptz`,
  );
  const waiting = sql`SELECT minute, ${eachSum(names)} FROM ${unfolded(tenantId, dimension, period)} AND value = ${value}`;
  return sql`(${Prisma.join([...folded, waiting], " UNION ALL ")}) AS booked(start)`;
}

/** Whether the cache served less than `share` of the prompts in any quarter or minute. If not, it did in no hour. */
export async function hitsFallBelow(
  tx: Transaction,
  slice: Slice,
  period: Period,
  share: number,
): Promise<boolean> {
  const rows = await tx.$queryRaw<unknown[]>`
    SELECT 1 FROM ${finestRows(slice, period, PROMPT)} WHERE cache_read < (${INPUT_TOKENS}) * ${share}::float8 LIMIT 1`;
  return rows.length > 0;
}

export interface Hour<Some> extends Period {
  sums: Some;
  /** The start of its quarter or minute with the most calls. */
  busiestMs: number;
}

/** Every hour of one side. Those of the period before begin as far into it as those of this one do. */
export async function readHours<Name extends SumName>(
  tx: Transaction,
  slice: Slice,
  periods: Periods,
  side: keyof Pair<Period>,
  names: readonly Name[],
): Promise<Hour<Pick<Sums, Name>>[]> {
  const { zone, now, [side]: period } = periods;
  const intoHourMs = now.fromMs - DateTime.fromMillis(now.fromMs, { zone }).startOf("hour").toMillis();
  const originMs = period.fromMs - intoHourMs;
  const rows = await tx.$queryRaw<{ busiestMs: number; sums: string }[]>`
    SELECT (min(ARRAY[-calls, date_part('epoch', start)]))[2] * 1000 AS "busiestMs",
      concat_ws(' ', ${eachSum(names, (column) => `sum(${column})`)}) AS sums
    FROM ${finestRows(slice, period, names)}
    GROUP BY date_bin('1 hour', start, ${iso(originMs)}::timestamptz)`;
  const byHour = new Map(rows.map((row) => [Math.floor((row.busiestMs - originMs) / HOUR_MS), row]));
  return Array.from({ length: Math.ceil((period.toMs - originMs) / HOUR_MS) }, (_, hour) => {
    const row = byHour.get(hour);
    const fromMs = Math.max(period.fromMs, originMs + hour * HOUR_MS);
    return {
      fromMs,
      toMs: Math.min(period.toMs, originMs + (hour + 1) * HOUR_MS),
      sums: row ? parseSums(names, row.sums) : NOTHING,
      busiestMs: row?.busiestMs ?? fromMs,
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
      SELECT value, minute FROM ${unfolded(tenantId, dimension, period)} AND value = ANY (${values}::text[])
    ) AS seen WHERE start IS NOT NULL GROUP BY value`;
  const quarterOf = (time: Date): number => roundDown(time.getTime(), "quarter");
  return new Map(
    rows.map(({ value, first, last }) => [
      value,
      { fromMs: quarterOf(first), toMs: quarterOf(last) + GRAIN_MS.quarter },
    ]),
  );
}

export const changeIn = ({ before, now }: Pair<Spending>): Nanos => spendOf(now) - spendOf(before);

export function byMovement<T>(items: T[], sumsIn: (item: T) => Pair<Spending>): T[] {
  return items
    .map((item) => ({ item, movement: abs(changeIn(sumsIn(item))) }))
    .sort((a, b) => Number(b.movement - a.movement))
    .map(({ item }) => item);
}

export function comparedView(sums: Pair<Spending>): Compared {
  return {
    ...mapPair(sums, (side) => ({ calls: Number(side.calls), spend: formatDecimal(spendOf(side)) })),
    change: formatDecimal(changeIn(sums)),
  };
}
