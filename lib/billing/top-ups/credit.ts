import { divideHalfUp, least, type Nanos } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import { lockAccount, postEntries } from "@/lib/ledger/accounts";
import type { TopUp as TopUpRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { openGrant } from "../grants";

/** Grants `amount` of a top-up's credit, and returns all of its grants. */
export async function grantCredit(
  tx: Transaction,
  row: TopUpRow,
  amount: Nanos,
  nowMs: number,
): Promise<string[]> {
  const { result } = await openGrant(tx, row.tenantId, {
    kind: "bought",
    amount,
    paid: divideHalfUp(row.paid * amount, row.credit),
    startsMs: nowMs,
    expiresMs: row.expiryDays && nowMs + row.expiryDays * DAY_MS,
    note: `${row.grantIds.length > 0 ? "Restored credit of top-up" : "Top-up"} ${row.id}`,
    idempotencyKey: `${row.id}/${row.grantIds.length}`,
  });
  return [...row.grantIds, result.id];
}

async function expiredUnused(tx: Transaction, { tenantId, grantIds }: TopUpRow): Promise<Nanos> {
  const first = await tx.grant.findFirst({ where: { id: grantIds[0], expiresAt: { lte: new Date() } } });
  if (!first) return 0n;
  const where = { tenantId, seq: { gt: first.entrySeq }, kind: "expiry", grantIds: { hasSome: grantIds } };
  return (await tx.entry.aggregate({ where, _sum: { amount: true } }))._sum.amount ?? 0n;
}

/**
 * Takes or restores credit until the share that is reversed is the share of the price that has gone back.
 * Credit that expired unused counts as taken, so that a refund of it leaves no debt.
 */
export async function followReturns(
  tx: Transaction,
  row: TopUpRow,
  nowMs: number,
): Promise<Pick<TopUpRow, "reversed" | "lapsed" | "grantIds">> {
  const { lapsed, grantIds } = row;
  const reversed = divideHalfUp(row.credit * least(row.refunded + row.disputed, row.price), row.price);
  if (reversed <= row.reversed) {
    const less = row.reversed - reversed;
    const restored = less - least(less, lapsed);
    return {
      reversed,
      lapsed: lapsed - least(less, lapsed),
      grantIds: restored > 0n ? await grantCredit(tx, row, restored, nowMs) : grantIds,
    };
  }
  const more = reversed - row.reversed;
  const spared = least(more, (await expiredUnused(tx, row)) - lapsed);
  if (more > spared) {
    const account = await lockAccount(tx, row.tenantId);
    const own = grantIds.find((id) => account.leftOf(id) > 0n) ?? grantIds[0]!;
    const note = `${row.disputed > 0n ? "Chargeback" : "Refund"} of top-up ${row.id}`;
    account.reverse(own, more - spared, nowMs, note);
    await postEntries(tx, [account], new Date(nowMs));
  }
  return { reversed, lapsed: lapsed + spared, grantIds };
}
