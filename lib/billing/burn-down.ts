import { DateTime } from "luxon";
import type { BurnDown } from "@/lib/contracts/billing";
import { formatDecimal, least, parseDecimal, type Nanos } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import type { Account } from "@/lib/ledger/account";
import { readAccounts } from "@/lib/ledger/accounts";
import { reportsDb, withTenant, type Statements } from "@/lib/stores/postgres";
import { getTenant } from "@/lib/tenants/tenants";
import { daysLeft, readBurnRate } from "./forecast";
import { readMonthlyTerms, renew, type MonthlyTerms } from "./monthly";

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

interface Outlook {
  monthly: MonthlyTerms;
  creditLimit: Nanos;
  /** A day. */
  burnRate: Nanos;
}

/** Plays a stretch of the future on `account` by the ledger's own rules. Its entries are never posted. */
function playForward(
  account: Account,
  { monthly, creditLimit, burnRate }: Outlook,
  fromMs: number,
  toMs: number,
): { granted: Nanos; expired: Nanos } {
  for (let atMs = fromMs; ;) {
    renew(account, monthly, atMs);
    for (const { grantId, untilMs } of account.remainders) if (untilMs <= atMs) account.expire(grantId);
    // A day's last moment is its close, so what happens at midnight belongs to the next.
    const nextMs = Math.min(toMs, account.published.changes[0]?.[0] ?? toMs);
    const charge = least((burnRate * BigInt(nextMs - atMs)) / BigInt(DAY_MS), account.balance + creditLimit);
    if (charge > 0n) account.charge(charge, atMs, atMs);
    if (nextMs === toMs) break;
    atMs = nextMs;
  }
  const entries = account.takeEntries();
  const sumOf = (kind: string): Nanos =>
    entries.reduce((sum, each) => (each.kind === kind ? sum + each.amount : sum), 0n);
  return { granted: sumOf("grant"), expired: sumOf("expiry") };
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
  const runsOutMs =
    nowMs + (daysLeft(account.published, creditLimit, outlook.burnRate, nowMs) ?? Infinity) * DAY_MS;
  const days = starts.slice(0, -1).map((startMs, day) => {
    const ahead =
      day >= DAYS_EACH_WAY && playForward(account, outlook, Math.max(startMs, nowMs), starts[day + 1]!);
    return {
      start: new Date(startMs).toISOString(),
      balance: day <= DAYS_EACH_WAY ? formatDecimal(closes[day]!) : null,
      forecast: ahead ? formatDecimal(account.balance) : null,
      granted: formatDecimal(ahead ? ahead.granted : 0n),
      expiring: formatDecimal(ahead ? ahead.expired : 0n),
    };
  });
  const runsOutAt = runsOutMs < starts.at(-1)! ? new Date(runsOutMs).toISOString() : null;
  return { timeZone, days, dailyBurn: formatDecimal(outlook.burnRate), runsOutAt };
}
