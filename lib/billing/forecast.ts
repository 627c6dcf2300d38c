import { least, type Nanos } from "@/lib/core/money";
import { DAY_MS, startOfSpan } from "@/lib/core/time";
import type { Balance } from "@/lib/ledger/account";
import { Prisma } from "@/lib/stores/generated/client";
import type { Statements } from "@/lib/stores/postgres";

const BURN_DAYS = 7;
const LONGEST_MONTH_DAYS = 31n;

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

/**
 * How long the credit lasts at `burnRate` a day, with the expiries and the renewal that are coming.
 * Null if nothing is being spent, or the plan's monthly grant keeps up. The balance is an account's `published`.
 */
export function daysLeft(
  { balance, changes }: Pick<Balance, "balance" | "changes">,
  creditLimit: Nanos,
  burnRate: Nanos,
  nowMs: number,
): number | null {
  if (burnRate <= 0n) return null;
  let [left, reachedMs] = [balance + creditLimit, nowMs];
  /** Spent, and not yet put down to a grant that has expired. The soonest to expire is spent first. */
  let drawn = 0n;
  for (const [atMs, amount] of changes) {
    const spent = (burnRate * BigInt(Math.max(0, atMs - reachedMs))) / BigInt(DAY_MS);
    if (spent > left) break;
    if (amount >= burnRate * LONGEST_MONTH_DAYS) return null;
    const used = amount < 0n ? least(drawn + spent, -amount) : 0n;
    left += amount + used - spent;
    drawn += spent - used;
    reachedMs = Math.max(reachedMs, atMs);
  }
  return (reachedMs - nowMs) / DAY_MS + Math.max(0, Number(left) / Number(burnRate));
}
