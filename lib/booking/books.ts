import { inspectTenants, type Inspection } from "@/lib/admission/state";
import { tenantDocument } from "@/lib/contracts/documents";
import { db, reportsDb, type Transaction } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { QUARTER_OF_CALL, rollupProblems } from "@/lib/usage/check-rollups";

export interface Books {
  ok: boolean;
  /** The first few disagreements of each kind. */
  problems: string[];
}

const MOST_PROBLEMS = 20;
const TENANTS_PER_PAGE = 1000;

type Problems = { problem: string }[];

/** One pass over the calls, compared with the entries that cover them and with the rollups. */
function checkCalls(tx: Transaction): Promise<Problems> {
  return tx.$queryRaw<Problems>`
    WITH called AS MATERIALIZED (
      SELECT tenant_id, entry_seq, ${QUARTER_OF_CALL} AS quarter,
        count(*) AS calls, sum(cost) AS cost, sum(charge) AS charge,
        sum(input::bigint + cache_read + cache_write + cache_write_long) AS input, sum(output::bigint + reasoning) AS output
      FROM calls GROUP BY 1, 2, 3),
    covered AS (SELECT tenant_id, coalesce(entry_seq, 0) AS seq, sum(charge) AS charge FROM called GROUP BY 1, 2)
    (SELECT format('Tenant %s: entry %s does not equal the charges of the calls that name it', tenant_id, seq) AS problem
      FROM covered FULL JOIN (SELECT * FROM entries WHERE kind = 'charge') AS entries USING (tenant_id, seq)
      WHERE coalesce(charge, 0) <> coalesce(amount, 0) LIMIT ${MOST_PROBLEMS})
    UNION ALL
    (${rollupProblems()} LIMIT ${MOST_PROBLEMS})
    UNION ALL
    (SELECT format('Call %s could not be booked: see the table unbookable_calls', id) FROM unbookable_calls LIMIT ${MOST_PROBLEMS})`;
}

function checkLedger(tx: Transaction): Promise<Problems> {
  return tx.$queryRaw<Problems>`
    (SELECT format('Tenant %s: entry %s does not follow from the one before', tenant_id, seq) AS problem
      FROM (
        SELECT *, lag(seq, 1, 0) OVER ledger AS last_seq, lag(balance_after, 1, 0) OVER ledger AS last_balance
        FROM entries WINDOW ledger AS (PARTITION BY tenant_id ORDER BY seq)) AS entries
      WHERE seq <> last_seq + 1 OR balance_after <> last_balance + CASE credit WHEN 'tenant' THEN amount ELSE -amount END
      LIMIT ${MOST_PROBLEMS})
    UNION ALL
    (SELECT format('Tenant %s: the balance is not that of its last entry', tenant_id)
      FROM accounts LEFT JOIN LATERAL (
        SELECT seq, balance_after FROM entries WHERE tenant_id = accounts.tenant_id ORDER BY seq DESC LIMIT 1) AS last ON true
      WHERE (accounts.seq, balance) <> (coalesce(last.seq, 0), coalesce(balance_after, 0)) LIMIT ${MOST_PROBLEMS})
    UNION ALL
    (SELECT format('Tenant %s: entry %s does not equal its grant', tenant_id, seq)
      FROM (SELECT tenant_id, entry_seq AS seq, amount FROM grants) AS grants
      FULL JOIN (SELECT * FROM entries WHERE kind IN ('grant', 'payment', 'refund', 'correction_credit')) AS entries USING (tenant_id, seq)
      WHERE grants.amount IS DISTINCT FROM entries.amount LIMIT ${MOST_PROBLEMS})
    UNION ALL
    (SELECT format('Tenant %s: what is left of grant %s is not what its entries leave', tenant_id, id)
      FROM (SELECT tenant_id, id, sum(by) AS remaining FROM entries, unnest(grant_ids, moved) AS move(id, by) GROUP BY 1, 2) AS moves
      FULL JOIN (SELECT tenant_id, key AS id, (value ->> 0)::bigint AS kept FROM accounts, jsonb_each(remainders)) AS remainders
        USING (tenant_id, id)
      WHERE coalesce(remaining, 0) <> coalesce(kept, 0) LIMIT ${MOST_PROBLEMS})`;
}

/** Redis may lag behind the ledger, but any balance that it has must be one that the ledger had. */
function checkBookedBalances(inspections: Inspection[]): Promise<Problems> {
  const rows = inspections.map(({ tenantId, seq, booked }) => ({
    tenantId,
    seq: `${seq}`,
    booked: `${booked}`,
  }));
  return db().$queryRaw<Problems>`
    SELECT format('Tenant %s: the balance in Redis is not that of entry %s', "tenantId", redis.seq) AS problem
    FROM json_to_recordset(${JSON.stringify(rows)}::json) AS redis("tenantId" text, seq bigint, booked bigint)
    LEFT JOIN entries ON tenant_id = "tenantId" AND entries.seq = redis.seq
    WHERE booked IS DISTINCT FROM CASE WHEN redis.seq > 0 THEN balance_after ELSE 0 END`;
}

async function checkRedis(): Promise<string[]> {
  // Postgres is read first, so whatever Redis still lacks must be unbooked there or pending here.
  const accounts = await db().$queryRaw<{ tenantId: string; seq: bigint; pending: boolean | null }[]>`
    SELECT tenant_id AS "tenantId", seq,
      pending OR tenant_id IN (SELECT tenant_id FROM background_calls) AS pending
    FROM accounts LEFT JOIN publications ON name = ${tenantDocument("")}::text || tenant_id`;
  const problems: string[] = [];
  for (let from = 0; from === 0 || from < accounts.length; from += TENANTS_PER_PAGE) {
    const page = accounts.slice(from, from + TENANTS_PER_PAGE);
    const tenantIds = page.map((account) => account.tenantId);
    const inspections = await inspectTenants(await redis(), tenantIds).catch(() => null);
    if (!inspections) return ["Redis is away or being restored, so it could not be checked"];
    inspections.forEach(({ tenantId, seq, totals, sums }, index) => {
      const account = page[index]!;
      if (seq < account.seq && sums.unbooked === 0n && !account.pending) {
        problems.push(`Tenant ${tenantId}: Redis lacks the balance of entry ${account.seq}`);
      }
      for (const name of ["held", "unbooked", "running"] as const) {
        if (totals[name] === sums[name]) continue;
        problems.push(
          `Tenant ${tenantId}: Redis counts ${totals[name]} as ${name}, but its records sum to ${sums[name]}`,
        );
      }
    });
    problems.push(...(await checkBookedBalances(inspections)).map((row) => row.problem));
  }
  return problems.slice(0, MOST_PROBLEMS);
}

/** Whether calls, rollups, ledger and Redis agree. It holds under load: calls need not have stopped. */
export async function checkBooks(): Promise<Books> {
  const inPostgres = await reportsDb().$transaction(
    async (tx) => [...(await checkCalls(tx)), ...(await checkLedger(tx))],
    { isolationLevel: "RepeatableRead" },
  );
  const problems = [...inPostgres.map((row) => row.problem), ...(await checkRedis())];
  return { ok: problems.length === 0, problems };
}
