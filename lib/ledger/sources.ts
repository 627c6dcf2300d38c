import { Prisma } from "@/lib/stores/generated/client";
import type { Account } from "./account";
import { adjustmentsOf, type CallSet } from "./adjustments";

/**
 * Selects what had paid for the amounts in `given`, whose rows are calls with `id`, `entry_seq`, `charge` and `amount`.
 * Each row has an `amount`, its `paid` part, and its grant's `expires_at` or that it was `written_off`. What is still
 * owed may have no row.
 *
 * A call counts as its entries do, and an entry as the grants that it drew on. What it left as debt counts as whatever
 * cleared that, the oldest debt first. Refunds and corrections take debt out of the queue, and so clear nobody's.
 */
export function sourcesOfGiven(account: Account, calls: CallSet): Prisma.Sql {
  const { tenantId, debt, seq } = account;
  return Prisma.sql`
    WITH added AS (SELECT * FROM (${adjustmentsOf(tenantId, calls)}) AS changes WHERE amount > 0 AND kind = 'correction_charge'),
    drawn AS (
      SELECT id, entry_seq, charge AS amount, amount AS back FROM given WHERE charge > 0
      UNION ALL SELECT id, entry_seq, amount, 0 FROM added),
    shares AS (
      SELECT entry_seq AS seq, sum(share) AS share
      FROM (SELECT entry_seq, amount::numeric(31, 12) * max(back) OVER call / sum(amount) OVER call AS share
        FROM drawn WINDOW call AS (PARTITION BY id)) AS parts
      GROUP BY 1),
    charges AS MATERIALIZED (
      SELECT seq, share, amount, grant_ids, moved, balance_after,
        amount + (SELECT coalesce(sum(by), 0) FROM unnest(moved) AS by) AS owed
      FROM shares JOIN entries USING (seq) WHERE tenant_id = ${tenantId}),
    since AS (SELECT min(seq) AS seq FROM charges WHERE owed > 0),
    clearings AS MATERIALIZED (
      SELECT *, sum(amount) OVER (ORDER BY seq) AS upto FROM (
        SELECT seq, entries.amount - coalesce(moved[1], 0) AS amount, id, false AS written_off
        FROM grants JOIN entries ON (entries.tenant_id, seq) = (grants.tenant_id, entry_seq)
        WHERE grants.tenant_id = ${tenantId} AND entry_seq > (SELECT seq FROM since) AND grants.kind NOT IN ('refund', 'correction')
        UNION ALL
        SELECT seq, amount, NULL, true FROM entries
        WHERE tenant_id = ${tenantId} AND kind = 'write_off' AND seq > (SELECT seq FROM since)
        UNION ALL SELECT ${seq + 1n}::bigint, ${debt}::bigint, NULL, false) AS later
      WHERE amount > 0),
    -- Each debt's stretch of all that was cleared. It waited behind what the balance shows to have been owed already.
    debts AS MATERIALIZED (
      SELECT share * owed / amount AS share, greatest(before, high - owed) AS low, high
      FROM charges, LATERAL (
        SELECT coalesce(max(upto) FILTER (WHERE clearings.seq < charges.seq), 0) AS before, max(upto) AS total FROM clearings) AS cleared,
        LATERAL (SELECT least(before + greatest(owed, -balance_after), total) AS high) AS placed
      WHERE owed > 0),
    parts AS (
      SELECT id, false AS written_off, share * -by / amount AS amount FROM charges, unnest(grant_ids, moved) AS move(id, by)
      UNION ALL
      SELECT id, written_off, share * (least(high, upto) - greatest(low, upto - amount)) / (high - low)
      FROM debts JOIN clearings ON least(high, upto) > greatest(low, upto - amount))
    SELECT sums.amount, coalesce(sums.amount * paid / grants.amount, 0) AS paid, expires_at, written_off
    FROM (SELECT id, written_off, sum(amount) AS amount FROM parts GROUP BY 1, 2) AS sums LEFT JOIN grants USING (id)`;
}
