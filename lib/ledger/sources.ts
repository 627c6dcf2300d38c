import type { EntryKind } from "@/lib/core/entries";
import type { Nanos } from "@/lib/core/money";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import type { Account } from "./account";
import { adjustmentsOf, type CallSet } from "./adjustments";
import { FRACTIONS, type Source } from "./parts";

interface SourceRow extends Record<"before" | "after", string> {
  id: string | null;
  amount: Nanos;
  paid: Nanos;
  expiresAt: Date | null;
  writtenOff: boolean;
}

/**
 * A call counts as its entries do, and an entry as the grants that it drew on. What it left as debt counts as whatever
 * cleared that, the oldest debt first. Refunds and corrections take debt out of the queue, and so clear nobody's.
 * A debt never counts as what came after the tenant had owed nothing.
 */
function sourcesOf(account: Account, calls: CallSet, given: Prisma.Sql): Prisma.Sql {
  const { tenantId, debt, seq } = account;
  return Prisma.sql`
    WITH given AS MATERIALIZED (${given}),
    drawn AS (
      SELECT id, entry_seq, charge AS amount, amount AS back, 0 AS earlier FROM given
      UNION ALL
      SELECT id, entry_seq, CASE kind WHEN 'correction_charge' THEN greatest(amount, 0) ELSE 0 END, 0, greatest(-amount, 0)
      FROM (${adjustmentsOf(tenantId, calls)}) AS changes),
    shares AS (
      SELECT entry_seq AS seq, sum(amount * earlier / whole) AS share_before, sum(amount * (earlier + back) / whole) AS share_after
      FROM (
        SELECT entry_seq, amount::numeric(31, 12), max(back) OVER call AS back, sum(earlier) OVER call AS earlier, sum(amount) OVER call AS whole
        FROM drawn WINDOW call AS (PARTITION BY id)) AS parts
      WHERE amount > 0 AND back > 0
      GROUP BY 1),
    charges AS MATERIALIZED (
      SELECT seq, share_before, share_after, amount, grant_ids, moved, balance_after,
        amount + (SELECT coalesce(sum(by), 0) FROM unnest(moved) AS by) AS owed
      FROM shares JOIN entries USING (seq) WHERE tenant_id = ${tenantId}),
    since AS (SELECT min(seq) AS seq FROM charges WHERE owed > 0),
    -- Nothing was owed after one that "settles".
    clearings AS MATERIALIZED (
      SELECT *, sum(amount) OVER (ORDER BY seq) AS upto FROM (
        SELECT seq, CASE WHEN grants.kind IN ('refund', 'correction') THEN 0 ELSE entries.amount - coalesce(moved[1], 0) END AS amount,
          id, false AS written_off, moved[1] IS NOT NULL OR balance_after = 0 AS settles
        FROM grants JOIN entries ON (entries.tenant_id, seq) = (grants.tenant_id, entry_seq)
        WHERE grants.tenant_id = ${tenantId} AND entry_seq > (SELECT seq FROM since) AND entries.amount > coalesce(moved[1], 0)
        UNION ALL
        SELECT seq, amount, NULL, true, balance_after = 0 FROM entries
        WHERE tenant_id = ${tenantId} AND kind = 'write_off' AND seq > (SELECT seq FROM since)
        UNION ALL SELECT ${seq + 1n}::bigint, ${debt}::bigint, NULL, false, true) AS later),
    -- Each debt's stretch of all that was cleared. It waited behind what the balance shows to have been owed already.
    debts AS MATERIALIZED (
      SELECT share_before * owed / amount AS share_before, share_after * owed / amount AS share_after,
        greatest(before, high - owed) AS low, high
      FROM charges, LATERAL (
        SELECT coalesce(max(upto) FILTER (WHERE clearings.seq < charges.seq), 0) AS before,
          min(upto) FILTER (WHERE settles AND clearings.seq > charges.seq) AS total FROM clearings) AS cleared,
        LATERAL (SELECT least(before + greatest(owed, -balance_after), total) AS high) AS placed
      WHERE owed > 0),
    parts AS MATERIALIZED (
      SELECT id, false AS written_off, share_before * -by / amount AS before, share_after * -by / amount AS after
      FROM charges, unnest(grant_ids, moved) AS move(id, by)
      UNION ALL
      SELECT id, written_off, share_before * overlap / (high - low), share_after * overlap / (high - low)
      FROM debts, clearings, LATERAL (SELECT least(high, upto) - greatest(low, upto - amount) AS overlap) AS met WHERE overlap > 0),
    -- What has no part is still owed.
    whole AS (
      SELECT * FROM parts UNION ALL
      SELECT NULL, false, 0, greatest(0, (SELECT sum(amount) FROM given) - coalesce(sum(after - before), 0)) FROM parts)
    SELECT id, amount, paid, expires_at AS "expiresAt", written_off AS "writtenOff",
      round(before * ${FRACTIONS}::bigint)::text AS before, round(after * ${FRACTIONS}::bigint)::text AS after
    FROM (SELECT id, written_off, sum(before) AS before, sum(after) AS after FROM whole GROUP BY 1, 2) AS sums LEFT JOIN grants USING (id)`;
}

/** What had paid for the amounts that `given` selects: some of `calls`, with `id`, `entry_seq`, `charge` and `amount`. */
export async function readSources(
  tx: Transaction,
  account: Account,
  calls: CallSet,
  given: Prisma.Sql,
): Promise<Source[]> {
  const rows = await tx.$queryRaw<SourceRow[]>(sourcesOf(account, calls, given));
  return rows.map(({ id, amount, paid, expiresAt, writtenOff, before, after }) => ({
    grant: id === null ? null : { id, amount, paid, expiresMs: expiresAt?.getTime() ?? null },
    writtenOff,
    before: BigInt(before),
    after: BigInt(after),
  }));
}

/** Whether a grant or a write-off has cleared debt since `earlier` was read, which changes what its charges count as. */
export async function isClearedSince(tx: Transaction, earlier: Account): Promise<boolean> {
  const kind = { in: ["grant", "payment", "write_off"] satisfies EntryKind[] };
  const where = { tenantId: earlier.tenantId, seq: { gt: earlier.seq }, kind };
  return earlier.debt > 0n && (await tx.entry.findFirst({ where, select: { seq: true } })) !== null;
}
