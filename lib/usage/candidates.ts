import type { UsageRanking } from "@/lib/contracts/usage";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { GRAIN_MS, GRAINS, roundDown, roundUp, startsOf, type Grain, type Period } from "./grains";
import { changesBy, COLUMNS, EVERYONE, startOfGrain, type Dimension } from "./rollup-sql";
import type { Slice } from "./series";
import { MISHAP_WEIGHT, SPEND_WEIGHT, WEIGHED, weightsOf } from "./size";
import { eachSum } from "./sums";

const { sql, raw } = Prisma;

/** The slices to rank: those of one tenant, those of EVERYONE, or with null those of each tenant. */
export interface Field {
  tenantId: string | null;
  dimension: Dimension;
  ranking: UsageRanking;
}

interface Candidate extends Slice {
  /** No period's size is above it. */
  ceiling: bigint;
}

/** Which rows to read, and the greatest size that any other can have. */
interface Cutoff {
  condition: Prisma.Sql;
  mostUnread: bigint;
}

const EVERY_ROW: Cutoff = { condition: sql`true`, mostUnread: 0n };

/** The days and weeks of each tenant and key have these indexed columns. A magnitude of n stands for less than 4^n. */
const MAGNITUDE_BASE = 4;
const MAGNITUDES: Record<UsageRanking, { column: Prisma.Sql; weight: bigint }> = {
  charge: { column: raw("spend_magnitude"), weight: SPEND_WEIGHT },
  errors: { column: raw("error_magnitude"), weight: MISHAP_WEIGHT },
  "429s": { column: raw("refusal_magnitude"), weight: MISHAP_WEIGHT },
  wouldBeRefusals: { column: raw("would_be_magnitude"), weight: MISHAP_WEIGHT },
};

function coarseGrainFor({ fromMs, toMs }: Period): Grain {
  return GRAINS.find((grain) => grain !== "minute" && GRAIN_MS[grain] <= 2 * (toMs - fromMs)) ?? "quarter";
}

/** Leaves at most `reach` rows of each start by each magnitude. Any cutoff is safe, so rows may change meanwhile. */
async function readCutoff(
  tx: Transaction,
  { tenantId, dimension, ranking }: Field,
  grain: Grain,
  starts: string[],
  reach: number,
): Promise<Cutoff> {
  // Any other field has few values, or a cap on them.
  if (tenantId !== null || grain === "quarter") return EVERY_ROW;
  const magnitudes = [...new Set([MAGNITUDES.charge, MAGNITUDES[ranking]])];
  const cuts = magnitudes.map(
    ({ column }) => sql`max((
      SELECT ${column} FROM rollups
      WHERE (dimension, grain, start) = (${dimension}, ${grain}, since) AND ${column} IS NOT NULL
      ORDER BY 1 DESC OFFSET ${reach} LIMIT 1))`,
  );
  const [{ found }] = await tx.$queryRaw<[{ found: (number | null)[] }]>`
    SELECT ARRAY[${Prisma.join(cuts)}] AS found FROM unnest(${starts}::timestamptz[]) AS since`;
  if (found[0] === null) return EVERY_ROW;
  // The thousandth is room for calls, and for the rounding of Postgres's logarithm.
  const most = (cut?: number | null): bigint => (cut ? BigInt(Math.ceil(MAGNITUDE_BASE ** cut * 1.001)) : 0n);
  const above = magnitudes.map(({ column }, index) => sql`${column} > ${found[index] ?? 0}`);
  return {
    condition: Prisma.join(above, " OR ", "(", ")"),
    mostUnread: magnitudes.reduce((size, { weight }, index) => size + most(found[index]) * weight, 0n),
  };
}

/**
 * The `reach` slices that may be largest in one of `periods`, highest ceiling first, and a ceiling for
 * all others. It sums whole coarse rows around each period: few to read, and never less than the truth.
 */
export async function readCandidates(
  tx: Transaction,
  field: Field,
  periods: Period[],
  reach: number,
): Promise<{ candidates: Candidate[]; others: bigint }> {
  const { tenantId, dimension, ranking } = field;
  const grain = coarseGrainFor(periods.at(-1)!);
  const around = periods.map(({ fromMs, toMs }) =>
    startsOf({ grain, fromMs: roundDown(fromMs, grain), toMs: roundUp(toMs, grain) }),
  );
  const starts = [...new Set(around.flat())];
  const { condition, mostUnread } = await readCutoff(tx, field, grain, starts, reach);
  const sizes = around.map((own) => {
    const within = sql`FILTER (WHERE start BETWEEN ${own[0]}::timestamptz AND ${own.at(-1)}::timestamptz)`;
    const terms = weightsOf(ranking).map(
      ([name, weight]) => sql`sum(${raw(COLUMNS[name])}) ${within} * ${String(weight)}::numeric`,
    );
    // Each folded row that is read takes the place of an unread one.
    return sql`${Prisma.join(terms, " + ")} - sum(folded) ${within} * ${String(mostUnread)}::numeric`;
  });
  const rows = await tx.$queryRaw<{ tenantId: string; value: string; size: string }[]>`
    SELECT "tenantId", value, size::text FROM (
      SELECT tenant_id AS "tenantId", value, greatest(0, ${Prisma.join(sizes)}) AS size FROM (
        SELECT 1 AS folded, tenant_id, value, start, ${eachSum(WEIGHED)} FROM rollups
        WHERE dimension = ${dimension} AND grain = ${grain} AND ${condition}
        UNION ALL
        SELECT 0, ${raw(tenantId === EVERYONE ? "''" : "tenant_id")}, value, ${startOfGrain(grain, "minute")}, ${eachSum(WEIGHED)}
        FROM (${changesBy(dimension)}) AS unfolded) AS booked
      WHERE start = ANY (${starts}::timestamptz[]) AND ${tenantId === null ? sql`tenant_id <> ''` : sql`tenant_id = ${tenantId}`}
      GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT ${reach + 1}) AS largest`;
  const unread = mostUnread * BigInt(Math.max(...around.map((own) => own.length)));
  const found = rows.map(({ size, ...slice }) => ({ ...slice, dimension, ceiling: BigInt(size) + unread }));
  return { candidates: found.slice(0, reach), others: found[reach]?.ceiling ?? unread };
}
