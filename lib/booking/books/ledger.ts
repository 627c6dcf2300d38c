import { GRANT_KINDS } from "@/lib/core/entries";
import { ADJUSTMENT_KINDS } from "@/lib/ledger/adjustments";
import type { Transaction } from "@/lib/stores/postgres";
import { MOST_FINDINGS, type Finding, type Part } from "./parts";

/**
 * Checks blocks of entries against the entry before, their grants, adjustments and seals, and each tenant's account
 * against its last entry. Remainders are checked once every block of the tenant has been added up.
 */
export function checkLedger(tx: Transaction, parts: Part[]): Promise<Finding[]> {
  return tx.$queryRaw<Finding[]>`
    WITH blocks AS (
      SELECT "tenantId" AS tenant_id, block.first, next, coalesce(count, 0) AS sealed_count, hash AS sealed_hash
      FROM json_to_recordset(${JSON.stringify(parts)}::json) AS block("tenantId" text, first bigint, next bigint)
      LEFT JOIN seals ON (kind, seals.first, tenant_id) = ('ledger', block.first, "tenantId")),
    -- Each block begins with the last entry of the one before.
    lines AS MATERIALIZED (
      SELECT first, sealed_count, line.* FROM blocks, LATERAL (
        SELECT tenant_id, seq, entries.kind, credit, entries.amount, balance_after, grant_ids, moved, granted.amount AS granted,
          lag(seq, 1, 0) OVER ledger AS last_seq, lag(balance_after, 1, 0) OVER ledger AS last_balance,
          hash_record_extended(ROW(
            seq, entries.kind, debit, credit, entries.amount, grant_ids, moved, entries.note, effective_at, entries.created_at,
            id, granted.kind, paid, starts_at, expires_at), 0) AS hash
        FROM entries LEFT JOIN (
          SELECT entry_seq, id, kind, amount, paid, starts_at, expires_at FROM grants
          WHERE tenant_id = blocks.tenant_id AND entry_seq >= first AND entry_seq < next) AS granted ON entry_seq = seq
        WHERE tenant_id = blocks.tenant_id AND seq >= first - 1 AND seq < next WINDOW ledger AS (ORDER BY seq)) AS line
      WHERE seq >= first),
    moves AS (
      SELECT tenant_id, first, jsonb_object_agg(id, total) AS moves
      FROM (SELECT tenant_id, first, id, sum(by) AS total FROM lines, unnest(grant_ids, moved) AS move(id, by) GROUP BY 1, 2, 3) AS sums
      GROUP BY 1, 2),
    fresh AS MATERIALIZED (
      SELECT tenant_id, first, sealed_count, coalesce(count, 0) AS count, hash, moves, sealed_hash IS NOT DISTINCT FROM earlier_hash AS intact
      FROM blocks LEFT JOIN moves USING (tenant_id, first) LEFT JOIN (
        SELECT tenant_id, first, count(*), bit_xor(hash) AS hash, bit_xor(hash) FILTER (WHERE seq < first + sealed_count) AS earlier_hash
        FROM lines GROUP BY 1, 2) AS hashed USING (tenant_id, first)),
    resealed AS (
      INSERT INTO seals (kind, first, tenant_id, count, hash, moves)
      SELECT 'ledger', first, tenant_id, count, hash, moves FROM fresh WHERE intact AND count > sealed_count
      ON CONFLICT (kind, first, tenant_id) DO UPDATE SET count = excluded.count, hash = excluded.hash, moves = excluded.moves),
    -- The accounts whose last block is among these.
    ending AS MATERIALIZED (
      SELECT tenant_id, first, seq, balance, remainders FROM accounts JOIN blocks USING (tenant_id)
      WHERE greatest(seq, 1) >= first AND seq < next),
    every_block AS MATERIALIZED (
      SELECT tenant_id, count, moves FROM fresh
      UNION ALL
      SELECT tenant_id, count, moves FROM seals WHERE kind = 'ledger' AND tenant_id IN (SELECT tenant_id FROM ending)
        AND NOT EXISTS (SELECT FROM blocks WHERE (blocks.tenant_id, blocks.first) = (seals.tenant_id, seals.first))),
    complete AS (
      SELECT tenant_id, first FROM ending JOIN every_block USING (tenant_id) GROUP BY tenant_id, first, seq HAVING sum(count) = seq)
    SELECT problem, tenant_id AS "tenantId", first::float8 AS at, NULL::int AS "spanMs" FROM (
      SELECT format('entry %s does not follow from the one before', seq) AS problem, tenant_id, first FROM lines
      WHERE seq <> last_seq + 1 OR balance_after <> last_balance + CASE credit WHEN 'tenant' THEN amount ELSE -amount END
      UNION ALL
      SELECT format('entry %s does not equal its grant', seq), tenant_id, first FROM lines
      WHERE granted IS DISTINCT FROM CASE WHEN kind = ANY (${Object.values(GRANT_KINDS)}::text[]) THEN amount END
      UNION ALL
      SELECT format('entry %s does not equal what it refunded or corrected of each call', seq), tenant_id, first FROM lines
      WHERE CASE WHEN kind = ANY (${ADJUSTMENT_KINDS}::text[]) THEN
        CASE credit WHEN 'tenant' THEN -amount ELSE amount END IS DISTINCT FROM (
          SELECT sum(part) FROM adjustments, unnest(amounts) AS part WHERE (adjustments.tenant_id, entry_seq) = (lines.tenant_id, seq)) END
      UNION ALL
      SELECT format('one of the entries %s to %s, or its grant, was edited or removed after it was checked', first, first + sealed_count - 1), tenant_id, first
      FROM fresh WHERE NOT intact
      UNION ALL
      SELECT 'the balance is not that of its last entry', tenant_id, first FROM ending LEFT JOIN LATERAL (
        SELECT seq, balance_after FROM entries WHERE tenant_id = ending.tenant_id ORDER BY seq DESC LIMIT 1) AS last ON true
      WHERE (ending.seq, balance) <> (coalesce(last.seq, 0), coalesce(balance_after, 0))
      UNION ALL
      SELECT format('what is left of grant %s is not what its entries leave', key), tenant_id, first
      FROM complete JOIN (
        SELECT tenant_id, key, value::numeric AS amount FROM every_block, jsonb_each(moves)
        UNION ALL SELECT tenant_id, key, -(value ->> 0)::numeric FROM ending, jsonb_each(remainders)) AS sides USING (tenant_id)
      GROUP BY tenant_id, first, key HAVING sum(amount) <> 0) AS found
    LIMIT ${MOST_FINDINGS}`;
}
