import type { UsageRanking } from "@/lib/contracts/usage";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { GRAIN_MS, GRAINS, roundDown, roundUp, type Grain, type Period } from "./grains";
import { booked, EVERYONE, SUM_COLUMNS, type Dimension } from "./rollup-sql";
import { readSeries, type Slice } from "./series";
import type { Sums } from "./sums";

/** The slices to rank: those of one tenant, those of EVERYONE, or with null those of each tenant. */
export interface Field {
  tenantId: string | null;
  dimension: Dimension;
  ranking: UsageRanking;
}

export interface Ranked extends Slice {
  /** One for each period. */
  sums: Sums[];
}

/** It may never exceed the largest `sizeOf` among the periods. */
type Score = (sums: Sums[]) => bigint;

/** Puts calls below the smallest difference in spend, to order what is free. */
export const SPEND_WEIGHT = 10n ** 12n;

/** Puts any spend below one error or refusal, to order those that have equally many. */
const MISHAP_WEIGHT = 10n ** 36n;

type Summed = keyof typeof SUM_COLUMNS;

const MISHAPS: Record<UsageRanking, Summed[]> = {
  charge: [],
  errors: ["errors"],
  "429s": ["tenant429s", "capacity429s", "provider429s"],
  wouldBeRefusals: ["wouldBeRefusals"],
};

function weightsOf(ranking: UsageRanking): [Summed, bigint][] {
  return [
    ...MISHAPS[ranking].map((name): [Summed, bigint] => [name, MISHAP_WEIGHT]),
    ["charge", SPEND_WEIGHT],
    ["observedCharge", SPEND_WEIGHT],
    ["calls", 1n],
  ];
}

export function sizeOf(sums: Sums, ranking: UsageRanking): bigint {
  return weightsOf(ranking).reduce((size, [name, weight]) => size + sums[name] * weight, 0n);
}

const FIRST_CANDIDATES = 24;
const GROWTH = 4;
const CANDIDATES_PER_READ = FIRST_CANDIDATES * GROWTH ** 3;

interface Candidate extends Slice {
  /** No period's size is above it. */
  ceiling: string;
}

function coarseGrainFor({ fromMs, toMs }: Period): Grain {
  return GRAINS.find((grain) => grain !== "minute" && GRAIN_MS[grain] <= 2 * (toMs - fromMs)) ?? "quarter";
}

/** Sums whole coarse rows around each period: few to read, and never less than the truth. */
function readCandidates(
  tx: Transaction,
  { tenantId, dimension, ranking }: Field,
  edges: number[],
  limit: number,
): Promise<Candidate[]> {
  const grain = coarseGrainFor({ fromMs: edges.at(-2)!, toMs: edges.at(-1)! });
  const starts: string[] = [];
  for (let startMs = roundDown(edges[0]!, grain); startMs < edges.at(-1)!; startMs += GRAIN_MS[grain])
    starts.push(new Date(startMs).toISOString());
  const sizes = edges.slice(1).map((toMs, index) => {
    const [from, to] = [new Date(roundDown(edges[index]!, grain)), new Date(roundUp(toMs, grain))];
    const within = Prisma.sql`FILTER (WHERE start >= ${from} AND start < ${to})`;
    const terms = weightsOf(ranking).map(
      ([name, weight]) =>
        Prisma.sql`sum(${Prisma.raw(SUM_COLUMNS[name])}) ${within} * ${String(weight)}::numeric`,
    );
    return Prisma.join(terms, " + ");
  });
  return tx.$queryRaw`
    SELECT "tenantId", ${dimension}::text AS dimension, value, size::text AS ceiling FROM (
      SELECT tenant_id AS "tenantId", value, greatest(${Prisma.join(sizes)}) AS size
      FROM ${booked(dimension, grain, tenantId === EVERYONE)}
      WHERE start = ANY (${starts}::timestamptz[]) ${tenantId ? Prisma.sql`AND tenant_id = ${tenantId}` : Prisma.empty}
      GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT ${limit}) AS largest`;
}

/**
 * For each score, the `count` slices that have the most of it over the periods between `edges`. Only the
 * candidates with the highest ceilings are summed exactly, until no other could be among them.
 */
export async function rank(
  tx: Transaction,
  field: Field,
  edges: number[],
  count: number,
  scores: Score[],
): Promise<Ranked[][]> {
  const summed = new Map<string, Ranked>();
  const nameOf = ({ tenantId, value }: Slice): string => `${tenantId} ${value}`;
  let candidates: Candidate[] = [];
  for (let depth = FIRST_CANDIDATES; ; depth *= GROWTH) {
    if (depth === FIRST_CANDIDATES || depth > CANDIDATES_PER_READ)
      candidates = await readCandidates(tx, field, edges, Math.max(depth, CANDIDATES_PER_READ) + 1);
    const fresh = candidates.slice(0, depth).filter((candidate) => !summed.has(nameOf(candidate)));
    const series = await readSeries(tx, fresh, edges);
    fresh.forEach((slice, index) => summed.set(nameOf(slice), { ...slice, sums: series[index]! }));

    const leaders = scores.map((score) =>
      [...summed.values()]
        .filter(({ sums }) => score(sums) > 0n)
        .sort((a, b) => Number(score(b.sums) - score(a.sums)))
        .slice(0, count),
    );
    const ceiling = BigInt(candidates[depth]?.ceiling ?? 0);
    const lowest = scores.map((score, index) => {
      const last = leaders[index]![count - 1];
      return last ? score(last.sums) : 0n;
    });
    if (lowest.every((score) => score >= ceiling)) return leaders;
  }
}
