import type { Money } from "@/lib/core/amounts";
import { dayOf } from "@/lib/core/bills";
import { GRANT_KINDS } from "@/lib/core/entries";
import { toJson, type Nanos } from "@/lib/core/money";
import type { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import type { Account, ReturnedPart, ReturnKind } from "./account";
import { postEntries } from "./accounts";
import { partsOf, type Source } from "./parts";

interface Giving {
  kind: ReturnKind;
  /** The id of the case or the correction. */
  source: string;
  note: string;
  amount: Nanos;
  sources: Source[];
  /** Selects rows of `call_ids`, in order, and the signed `amounts` to add to their charges, which sum to `-amount`. */
  changes: Prisma.Sql;
}

export type PostedPart = ReturnedPart & { seq: bigint };

/**
 * Each entry gets the changes that lie in its stretch of their running total. Undercharges may lead that total past
 * either end, so the outer stretches are open. A row that begins and ends in one stretch is copied whole.
 */
async function recordChanges(
  tx: Transaction,
  tenantId: string,
  { kind, source, changes }: Giving,
  parts: PostedPart[],
): Promise<void> {
  let total = 0n;
  const stretches = parts.map(({ seq, amount }, index) => ({
    seq,
    low: index > 0 ? total : null,
    high: index < parts.length - 1 ? (total += amount) : null,
  }));
  await tx.$executeRaw`
    WITH pages AS (
      SELECT *, sum(back) OVER running - back AS since, sum(back) OVER running AS upto
      FROM (${changes}) AS changes, LATERAL (SELECT -sum(amount) AS back FROM unnest(amounts) AS amount) AS sums
      WINDOW running AS (ORDER BY call_ids[1])),
    stretches AS (SELECT * FROM json_to_recordset(${toJson(stretches)}::json) AS stretch(seq bigint, low bigint, high bigint)),
    placed AS (
      SELECT *, (SELECT min(seq) FROM stretches WHERE (low > least(since, upto) OR high < greatest(since, upto)) IS NOT TRUE) AS within
      FROM pages),
    cut AS (
      SELECT within AS seq, call_ids AS ids, amounts AS shares FROM placed WHERE within IS NOT NULL
      UNION ALL
      SELECT seq, ids, shares FROM placed, LATERAL (
        SELECT seq, array_agg(id ORDER BY id) AS ids, array_agg(share ORDER BY id) AS shares
        FROM (SELECT *, since - sum(amount) OVER (ORDER BY id) AS reached FROM unnest(call_ids, amounts) AS changed(id, amount)) AS calls,
          stretches,
          LATERAL (SELECT (least(greatest(reached + amount, low), high) - least(greatest(reached, low), high))::bigint AS share) AS own
        WHERE share <> 0 GROUP BY seq) AS shared
      WHERE within IS NULL)
    INSERT INTO adjustments (tenant_id, entry_seq, kind, source, first_call, last_call, call_ids, amounts)
    SELECT ${tenantId}, seq, ${GRANT_KINDS[kind]}, ${source}, ids[1], ids[cardinality(ids)], ids, shares FROM cut`;
}

/**
 * Gives charges back as what had paid for them, with an entry for each part, and records each call's share. The account
 * must be locked, with nothing left to post. The caller publishes the tenant's document.
 */
export async function giveBack(
  tx: Transaction,
  account: Account,
  giving: Giving,
  atMs: number,
): Promise<PostedPart[]> {
  const { kind, note, amount, sources } = giving;
  const parts = partsOf(amount, sources, atMs).map((part) => ({
    ...part,
    seq: account.giveBack(kind, part, atMs, note),
  }));
  await postEntries(tx, [account], new Date(atMs));
  await recordChanges(tx, account.tenantId, giving, parts);
  return parts;
}

/** For the tenant. */
export function wordsFor(parts: ReturnedPart[], { exact }: Money): string {
  const sentences = parts.map(({ amount, expiresMs, writtenOff }) => {
    if (writtenOff) return `${exact(amount)} had been written off, so there is nothing to give back for it.`;
    const expires = expiresMs === null ? "never expires" : `expires on ${dayOf(expiresMs)} (UTC)`;
    return `${exact(amount)} is in your balance, as credit that ${expires}.`;
  });
  return sentences.join(" ");
}
