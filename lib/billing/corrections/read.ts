import {
  COUNTS,
  type Correction,
  type CorrectionDetail,
  type Counts,
  type Effect,
  type EffectSums,
} from "@/lib/contracts/corrections";
import type { Page, PageQuery } from "@/lib/contracts/pages";
import { timeOfCall } from "@/lib/core/ids";
import { formatDecimal } from "@/lib/core/money";
import type { Transaction } from "@/lib/stores/postgres";
import { eachSum, type Sums } from "./sums";
import { readRow, viewOf } from "./rows";

function sumsView(sums: Sums): EffectSums {
  return {
    ...(Object.fromEntries(COUNTS.map((name) => [name, Number(sums[name])])) as Counts),
    charged: formatDecimal(sums.charged),
    shouldBe: formatDecimal(sums.charged + sums.difference),
    difference: formatDecimal(sums.difference),
    cost: formatDecimal(sums.cost),
    costShouldBe: formatDecimal(sums.cost + sums.costChange),
  };
}

type Totals = Sums & Record<"over" | "under" | "due" | "done" | "stale", number> & { credit: bigint };

export async function getCorrection(tx: Transaction, id: string): Promise<CorrectionDetail> {
  const row = await readRow(tx, id);
  const [totals] = await tx.$queryRaw<[Totals]>`
    SELECT ${eachSum((column, name) => `coalesce(sum(${column}), 0)::bigint AS "${name}"`)},
      count(*) FILTER (WHERE difference < 0)::int AS "over", count(*) FILTER (WHERE difference > 0)::int AS under,
      coalesce(-sum(least(difference, 0)), 0)::bigint AS credit, count(*) FILTER (WHERE outcome = 'due')::int AS due,
      count(entry_seq)::int AS done, count(*) FILTER (WHERE outcome = 'stale')::int AS stale
    FROM correction_effects WHERE correction_id = ${id}`;
  const [fromMs, toMs] = [row.startsAt.getTime(), row.endsAt.getTime()];
  const posted = totals.due === 0 ? 1 : totals.done / (totals.done + totals.due);
  return {
    ...viewOf(row),
    progress: row.status === "previewing" ? (timeOfCall(row.cursor) - fromMs) / (toMs - fromMs) : posted,
    totals: sumsView(totals),
    overcharged: { tenants: totals.over, amount: formatDecimal(totals.credit) },
    undercharged: { tenants: totals.under, amount: formatDecimal(totals.difference + totals.credit) },
    staleTenants: totals.stale,
  };
}

/** The cursor counts the rows before the page. `read` gets one more than the limit. */
async function pageAt<T>(
  { cursor, limit }: PageQuery,
  read: (skip: number, take: number) => Promise<T[]>,
): Promise<Page<T>> {
  const skip = Math.min(Number(cursor ?? 0), 2 ** 31 - 1);
  const rows = await read(skip, limit + 1);
  return { items: rows.slice(0, limit), nextCursor: rows.length > limit ? String(skip + limit) : null };
}

export function listCorrections(tx: Transaction, query: PageQuery): Promise<Page<Correction>> {
  return pageAt(query, async (skip, take) => {
    const where = { status: { not: "discarded" } };
    return (
      await tx.correction.findMany({ where, orderBy: [{ createdAt: "desc" }, { id: "asc" }], skip, take })
    ).map(viewOf);
  });
}

export async function listEffects(tx: Transaction, id: string, query: PageQuery): Promise<Page<Effect>> {
  await readRow(tx, id);
  return pageAt(query, async (skip, take) => {
    const rows = await tx.$queryRaw<(Sums & Pick<Effect, "tenant" | "name" | "outcome" | "entry">)[]>`
      SELECT ${eachSum((column, name) => `${column} AS "${name}"`)}, tenant_id AS tenant, outcome,
        entry_seq::float8 AS entry, (SELECT name FROM tenants WHERE id = tenant_id)
      FROM correction_effects WHERE correction_id = ${id}
      ORDER BY abs(difference) DESC, tenant_id OFFSET ${skip} LIMIT ${take}`;
    return rows.map(({ tenant, name, outcome, entry, ...sums }) => ({
      tenant,
      name,
      outcome,
      entry,
      ...sumsView(sums),
    }));
  });
}
