import type { Nanos } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import type { Account, RefundPart } from "./account";
import { postEntries } from "./accounts";
import { adjustmentsOf, isAmong, requireCalls, type CallSet } from "./adjustments";
import { sourcesOfGiven } from "./sources";

export interface Refunding {
  /** The id of the case. */
  source: string;
  note: string;
  calls: CallSet;
  amount: Nanos;
}

const CALLS_PER_ROW = 1000;
/** Credit that has expired since, or is about to, comes back with time to use it. */
const LEAST_LIFE_MS = 30 * DAY_MS;

/**
 * Shares an amount among calls in proportion to what stands of each. Rounding the running total, `upto`, and not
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
    SELECT id, entry_seq, charge, div(running * back, total) AS upto,
      (div(running * back, total) - div((running - standing) * back, total))::bigint AS amount
    FROM summed`;
}

/**
 * Cuts all of `given` into stretches from `since` to `upto`, one for each way that it comes back. The first never
 * expires, so that it is the one to cancel what is still owed, and takes whatever the others leave.
 */
function partsOfGiven(account: Account, calls: CallSet, atMs: number): Prisma.Sql {
  return Prisma.sql`
    WITH ways AS (
      SELECT written_off, CASE WHEN expires_at IS NOT NULL THEN greatest(expires_at, ${new Date(atMs + LEAST_LIFE_MS)}::timestamptz) END AS expires_at,
        sum(amount) AS amount, sum(paid) AS paid
      FROM (SELECT * FROM (${sourcesOfGiven(account, calls)}) AS sources UNION ALL SELECT 0, 0, NULL, false) AS sources
      GROUP BY 1, 2),
    ends AS (
      SELECT *, greatest(0, (SELECT max(upto) FROM given) - round(coalesce(sum(amount) OVER later, 0))) AS upto FROM ways
      WINDOW later AS (ORDER BY written_off, expires_at NULLS FIRST ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING))
    SELECT *, ${account.seq}::bigint + row_number() OVER (ORDER BY upto) AS seq
    FROM (SELECT *, lag(upto, 1, 0) OVER (ORDER BY written_off, expires_at NULLS FIRST) AS since FROM ends) AS stretches
    WHERE upto > since`;
}

/**
 * Gives charges back as what had paid for them, with an entry for each part, and records each call's share. No more
 * comes back than still stands. The account must be locked, with nothing left to post. The caller publishes the
 * tenant's document.
 */
export async function refundCharges(
  tx: Transaction,
  account: Account,
  { source, note, calls, amount }: Refunding,
  atMs: number = Date.now(),
): Promise<(RefundPart & { seq: bigint })[]> {
  const { tenantId } = account;
  await requireCalls(tx, calls);
  const parts = await tx.$queryRaw<(RefundPart & { seq: bigint })[]>`
    WITH given AS MATERIALIZED (SELECT * FROM (${sharesOf(tenantId, calls, amount)}) AS shares WHERE amount > 0),
    parts AS MATERIALIZED (${partsOfGiven(account, calls, atMs)}),
    shares AS (
      SELECT seq, id, (least(given.upto, parts.upto) - greatest(given.upto - given.amount, since))::bigint AS amount,
        (row_number() OVER (PARTITION BY seq ORDER BY id) - 1) / ${CALLS_PER_ROW}::int AS page
      FROM parts JOIN given ON given.upto > since AND given.upto - given.amount < parts.upto),
    recorded AS (
      INSERT INTO adjustments (tenant_id, entry_seq, kind, source, first_call, last_call, call_ids, amounts)
      SELECT ${tenantId}, seq, 'refund', ${source}, ids[1], ids[cardinality(ids)], ids, amounts
      FROM (
        SELECT seq, array_agg(id ORDER BY id) AS ids, array_agg(-amount ORDER BY id) AS amounts
        FROM shares GROUP BY seq, page) AS pages)
    SELECT seq, (upto - since)::bigint AS amount, least(round(paid), upto - since)::bigint AS paid, written_off AS "writtenOff",
      (extract(epoch FROM expires_at) * 1000)::float8 AS "expiresMs"
    FROM parts ORDER BY seq`;
  for (const part of parts) account.refund(part, atMs, note);
  await postEntries(tx, [account], new Date(atMs));
  return parts;
}
