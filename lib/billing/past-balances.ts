import type { Nanos } from "@/lib/core/money";
import type { Statements } from "@/lib/stores/postgres";

/** Before a tenant's first entry, the balance is 0 and the rest is null. */
type PastBalance = { balance: Nanos } & ({ seq: bigint; postedAt: Date } | { seq: null; postedAt: null });

/**
 * The last entry that was posted before each of these times, earliest first. Entries are numbered in the order of
 * posting, so halving finds each in some twenty lookups, with no index on time.
 */
export function readBalancesBefore(
  tx: Statements,
  tenantId: string,
  timesMs: number[],
): Promise<PastBalance[]> {
  return tx.$queryRaw`
    WITH RECURSIVE search(at, low, high) AS (
      SELECT 'epoch'::timestamptz + ms::bigint * interval '1 millisecond', 0::bigint, seq
      FROM json_array_elements_text(${JSON.stringify(timesMs)}::json) AS ms, accounts WHERE tenant_id = ${tenantId}
      UNION ALL
      SELECT at, CASE WHEN created_at < at THEN seq ELSE low END, CASE WHEN created_at < at THEN high ELSE seq - 1 END
      FROM search, LATERAL (
        SELECT seq, created_at FROM entries WHERE tenant_id = ${tenantId} AND seq = (low + high + 1) / 2 LIMIT 1) AS middle
      WHERE low < high)
    SELECT seq, coalesce(balance_after, 0) AS balance, created_at AS "postedAt"
    FROM search LEFT JOIN LATERAL (SELECT * FROM entries WHERE tenant_id = ${tenantId} AND seq = low LIMIT 1) AS last ON true
    WHERE low = high ORDER BY at`;
}
