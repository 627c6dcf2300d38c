import { inTurn } from "../statements/months";

/** Each has up to a thousand calls to look up. */
const ROWS_PER_ROUND = 50;

/** Splits new refunds and corrections by model. */
export async function sumAdjustments(signal?: AbortSignal): Promise<void> {
  for (let added = 1; added > 0 && !signal?.aborted;) {
    added = await inTurn(
      (tx) => tx.$executeRaw`
        WITH fresh AS (
          SELECT * FROM adjustments AS next WHERE NOT EXISTS (
            SELECT FROM adjustment_sums
            WHERE (tenant_id, entry_seq, first_call) = (next.tenant_id, next.entry_seq, next.first_call))
          LIMIT ${ROWS_PER_ROUND})
        INSERT INTO adjustment_sums (tenant_id, entry_seq, first_call, model, amount, effective_at)
        SELECT *, (SELECT effective_at FROM entries WHERE (tenant_id, seq) = (sums.tenant_id, entry_seq)) FROM (
          SELECT tenant_id, entry_seq, first_call, coalesce((SELECT model FROM calls WHERE id = call_id), ''), sum(amount)
          FROM fresh, unnest(call_ids, amounts) AS adjusted(call_id, amount) GROUP BY 1, 2, 3, 4) AS sums`,
    );
  }
}
