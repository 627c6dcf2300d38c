import type { Transaction } from "@/lib/stores/postgres";
import { readCandidates, type Field } from "./candidates";
import type { Period } from "./grains";
import { readSeries, type Slice } from "./series";
import { WEIGHED, type Weighed } from "./size";

/** From a slice's sums in each period. It may never exceed the largest `sizeOf` among them. */
type Score = (sums: Weighed[]) => bigint;

const FIRST_REACH = 128;
const FIRST_BATCH = 24;
const GROWTH = 8;

const nameOf = ({ tenantId, value }: Slice): string => `${tenantId} ${value}`;

/**
 * For each score, the `count` slices that have the most of it over `periods`. Only the
 * candidates with the highest ceilings are summed exactly, until no other could be among them.
 */
export async function rank(
  tx: Transaction,
  field: Field,
  periods: Period[],
  count: number,
  scores: Score[],
): Promise<Slice[][]> {
  const summed = new Set<string>();
  let leaders = scores.map((): { slice: Slice; score: bigint }[] => []);
  const couldLead = (ceiling: bigint): boolean =>
    leaders.some((own) => ceiling > (own[count - 1]?.score ?? 0n));

  async function sumUp(slices: Slice[]): Promise<void> {
    const series = await readSeries(tx, slices, periods, WEIGHED);
    for (const slice of slices) summed.add(nameOf(slice));
    leaders = scores.map((scoreOf, which) =>
      [...leaders[which]!, ...slices.map((slice, index) => ({ slice, score: scoreOf(series[index]!) }))]
        .filter(({ score }) => score > 0n)
        .sort((a, b) => Number(b.score - a.score))
        .slice(0, count),
    );
  }

  for (let reach = FIRST_REACH; ; reach *= GROWTH) {
    const { candidates, others } = await readCandidates(tx, field, periods, reach);
    for (let batch = FIRST_BATCH; ; batch *= GROWTH) {
      const open = candidates.filter((each) => couldLead(each.ceiling) && !summed.has(nameOf(each)));
      if (open.length > 0) await sumUp(open.slice(0, batch));
      // A wider reach has lower ceilings, which spare most of these their sums.
      if (couldLead(others)) break;
      if (open.length <= batch) return leaders.map((own) => own.map(({ slice }) => slice));
    }
  }
}
