import { DateTime } from "luxon";
import type { BurnDown } from "@/lib/contracts/billing";
import { formatDecimal, parseDecimal, type Nanos } from "@/lib/core/money";
import type { Account } from "@/lib/ledger/account";
import { readAccounts } from "@/lib/ledger/accounts";
import { reportsDb, withTenant, type Statements } from "@/lib/stores/postgres";
import { getTenant } from "@/lib/tenants/tenants";
import { playForward, readBurnRate } from "./forecast";
import { readMonthlyTerms } from "./monthly";

const DAYS_EACH_WAY = 30;

/** Entries are numbered in the order of posting, so halving finds each in some twenty lookups, with no index on time. */
async function readBalancesAt(
  tx: Statements,
  { tenantId, seq }: Account,
  timesMs: number[],
): Promise<Nanos[]> {
  const rows = await tx.$queryRaw<{ balance: bigint }[]>`
    WITH RECURSIVE search(at, low, high) AS (
      SELECT to_timestamp(ms::float8 / 1000), 0::bigint, ${seq}::bigint
      FROM json_array_elements_text(${JSON.stringify(timesMs)}::json) AS ms
      UNION ALL
      SELECT at, CASE WHEN created_at < at THEN seq ELSE low END, CASE WHEN created_at < at THEN high ELSE seq - 1 END
      FROM search, LATERAL (
        SELECT seq, created_at FROM entries WHERE tenant_id = ${tenantId} AND seq = (low + high + 1) / 2 LIMIT 1) AS middle
      WHERE low < high)
    SELECT coalesce((SELECT balance_after FROM entries WHERE tenant_id = ${tenantId} AND seq = low), 0) AS balance
    FROM search WHERE low = high ORDER BY at`;
  return rows.map(({ balance }) => balance);
}

export async function getBurnDown(tenantId: string): Promise<BurnDown> {
  const { timeZone, terms } = await getTenant(tenantId);
  const monthly = (await readMonthlyTerms(reportsDb(), [tenantId])).get(tenantId)!;
  const nowMs = Date.now();
  const today = DateTime.fromMillis(nowMs, { zone: timeZone });
  const starts = Array.from({ length: 2 * DAYS_EACH_WAY + 2 }, (_, day) =>
    today
      .plus({ days: day - DAYS_EACH_WAY })
      .startOf("day")
      .toMillis(),
  );
  const { account, closes, burnRate } = await withTenant(tenantId, async (tx) => {
    const account = (await readAccounts(tx, [tenantId]))[0]!;
    const past = await readBalancesAt(tx, account, starts.slice(1, DAYS_EACH_WAY + 1));
    return { account, closes: [...past, account.balance], burnRate: await readBurnRate(tx, tenantId, nowMs) };
  });
  const creditLimit = parseDecimal(terms.creditLimit);
  // The charges of an observed tenant's past say nothing of its future, which is free.
  const outlook = { monthly, creditLimit, burnRate: terms.observe ? 0n : burnRate };
  let runsOutAt: string | null = null;
  const days = starts.slice(0, -1).map((startMs, day) => {
    const ahead =
      day >= DAYS_EACH_WAY && playForward(account, outlook, Math.max(startMs, nowMs), starts[day + 1]!);
    if (ahead && ahead.runsOutMs !== null) runsOutAt ??= new Date(ahead.runsOutMs).toISOString();
    return {
      start: new Date(startMs).toISOString(),
      balance: day <= DAYS_EACH_WAY ? formatDecimal(closes[day]!) : null,
      forecast: ahead ? formatDecimal(account.balance) : null,
      granted: formatDecimal(ahead ? ahead.granted : 0n),
      expiring: formatDecimal(ahead ? ahead.expired : 0n),
    };
  });
  return { timeZone, days, dailyBurn: formatDecimal(outlook.burnRate), runsOutAt };
}
