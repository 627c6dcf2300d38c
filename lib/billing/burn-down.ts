import { DateTime } from "luxon";
import type { BurnDown } from "@/lib/contracts/billing";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import { readAccounts } from "@/lib/ledger/accounts";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { getTenant } from "@/lib/tenants/tenants";
import { playForward, readBurnRate } from "./forecast";
import { readMonthlyTerms } from "./monthly";
import { readBalancesBefore } from "./past-balances";

const DAYS_EACH_WAY = 30;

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
    const past = await readBalancesBefore(tx, tenantId, starts.slice(1, DAYS_EACH_WAY + 1));
    return {
      account,
      closes: [...past, account].map(({ balance }) => balance),
      burnRate: await readBurnRate(tx, tenantId, nowMs),
    };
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
