import type { Nanos } from "@/lib/core/money";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import type { Account } from "./account";
import { adjustmentsOf, isAmong, requireCalls, type CallSet } from "./adjustments";
import { giveBack, type PostedPart } from "./give-back";
import { givenOf } from "./parts";
import { readSources } from "./sources";

export interface Refunding {
  /** The id of the case. */
  source: string;
  note: string;
  calls: CallSet;
  amount: Nanos;
}

const CALLS_PER_ROW = 1000;

/**
 * Shares an amount among calls in proportion to what stands of each. Rounding the running total and not
 * each share makes the shares sum to the amount with none above its call's standing charge.
 */
function sharesOf(tenantId: string, calls: CallSet, amount: Nanos): Prisma.Sql {
  // Grouped rather than joined: the planner cannot tell how many calls the arrays hold.
  return Prisma.sql`
    WITH standing AS MATERIALIZED (
      SELECT id, max(entry_seq) AS entry_seq, sum(charge)::bigint AS charge, sum(standing) AS standing
      FROM (
        SELECT id, entry_seq, charge, charge AS standing FROM calls WHERE tenant_id = ${tenantId} AND ${isAmong(calls)}
        UNION ALL SELECT id, NULL, 0, amount FROM (${adjustmentsOf(tenantId, calls)}) AS changes) AS parts
      GROUP BY id HAVING sum(standing) > 0),
    summed AS (
      SELECT *, sum(standing) OVER (ORDER BY id) AS running, (SELECT sum(standing) FROM standing) AS total,
        (SELECT least(sum(standing), ${amount}::bigint) FROM standing) AS back
      FROM standing)
    SELECT * FROM (
      SELECT id, entry_seq, charge, (div(running * back, total) - div((running - standing) * back, total))::bigint AS amount
      FROM summed) AS shares
    WHERE amount > 0`;
}

/** As `giveBack`. No more comes back than still stands. */
export async function refundCharges(
  tx: Transaction,
  account: Account,
  { source, note, calls, amount }: Refunding,
  atMs: number = Date.now(),
): Promise<PostedPart[]> {
  await requireCalls(tx, calls);
  const shares = sharesOf(account.tenantId, calls, amount);
  const sources = await readSources(tx, account, calls, shares);
  const changes = Prisma.sql`
    SELECT array_agg(id ORDER BY id) AS call_ids, array_agg(-amount ORDER BY id) AS amounts
    FROM (SELECT *, (row_number() OVER (ORDER BY id) - 1) / ${CALLS_PER_ROW}::int AS page FROM (${shares}) AS shares) AS paged
    GROUP BY page`;
  return giveBack(
    tx,
    account,
    { kind: "refund", source, note, amount: givenOf(sources), sources, changes },
    atMs,
  );
}
