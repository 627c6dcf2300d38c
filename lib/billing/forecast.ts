import type { EntryKind } from "@/lib/core/entries";
import { least, type Nanos } from "@/lib/core/money";
import { DAY_MS, startOfSpan } from "@/lib/core/time";
import type { Account } from "@/lib/ledger/account";
import { Prisma } from "@/lib/stores/generated/client";
import type { Statements } from "@/lib/stores/postgres";
import { renew, type MonthlyTerms } from "./monthly";

const BURN_DAYS = 7;
const HORIZON_MS = 366 * DAY_MS;

/**
 * A subquery for what the tenant in the column `tenantId` is charged a day: its mean since the first UTC day with
 * calls among today and the seven before. Less than a day of calls counts as a whole day.
 */
export function burnRateOf(tenantId: string, nowMs: number): Prisma.Sql {
  return Prisma.sql`(
    SELECT coalesce(round(sum(charge) / greatest(1, (${nowMs}::bigint - extract(epoch FROM min(start)) * 1000) / ${DAY_MS}::int)), 0)::bigint
    FROM rollups AS days
    WHERE (days.tenant_id, dimension, value, grain) = (${Prisma.raw(tenantId)}, 'total', '', 'day')
      AND start >= ${new Date(startOfSpan(nowMs, DAY_MS) - BURN_DAYS * DAY_MS)})`;
}

export async function readBurnRate(tx: Statements, tenantId: string, nowMs: number): Promise<Nanos> {
  const [row] = await tx.$queryRaw<{ rate: bigint }[]>`
    SELECT ${burnRateOf("asked.id", nowMs)} AS rate FROM (SELECT ${tenantId}::text AS id) AS asked`;
  return row!.rate;
}

interface Outlook {
  monthly: MonthlyTerms;
  creditLimit: Nanos;
  /** A day. */
  burnRate: Nanos;
}

interface Stretch {
  granted: Nanos;
  expired: Nanos;
  /** When calls would first be refused in it. */
  runsOutMs: number | null;
}

/** Plays a stretch of the future on `account` by the ledger's own rules. Its entries are never posted. */
export function playForward(
  account: Account,
  { monthly, creditLimit, burnRate }: Outlook,
  fromMs: number,
  toMs: number,
): Stretch {
  let runsOutMs: number | null = null;
  for (let atMs = fromMs; atMs < toMs;) {
    renew(account, monthly, atMs);
    for (const { grantId, untilMs } of account.remainders) if (untilMs <= atMs) account.expire(grantId);
    // A day's last moment is its close, so what happens at midnight belongs to the next.
    const nextMs = Math.min(toMs, account.published.changes[0]?.[0] ?? toMs);
    const wanted = (burnRate * BigInt(nextMs - atMs)) / BigInt(DAY_MS);
    const credit = account.balance + creditLimit;
    const charge = credit > 0n ? least(wanted, credit) : 0n;
    if (charge > 0n) account.charge(charge, atMs, atMs);
    if (charge < wanted) runsOutMs ??= atMs + Number((charge * BigInt(DAY_MS)) / burnRate);
    atMs = nextMs;
  }
  const entries = account.takeEntries();
  const sumOf = (kind: EntryKind): Nanos =>
    entries.reduce((sum, each) => (each.kind === kind ? sum + each.amount : sum), 0n);
  return { granted: sumOf("grant"), expired: sumOf("expiry"), runsOutMs };
}

/** How long the credit lasts, or null if for a year. It plays that year on `account`. */
export function daysLeft(account: Account, outlook: Outlook, nowMs: number): number | null {
  const { runsOutMs } = playForward(account, outlook, nowMs, nowMs + HORIZON_MS);
  return runsOutMs === null ? null : (runsOutMs - nowMs) / DAY_MS;
}
