import { tenantDocument } from "@/lib/contracts/documents";
import type { Account } from "@/lib/ledger/account";
import { lockAccounts, postEntries, saveArrangements } from "@/lib/ledger/accounts";
import { markPending } from "@/lib/publishing/outbox";
import { db, type Statements } from "@/lib/stores/postgres";
import { isDue, readMonthlyTerms, renew } from "./monthly";

const PER_ROUND = 200;

/** Of these locked accounts, renews those whose month has ended. The caller posts their entries. */
export async function renewAccounts(tx: Statements, accounts: Account[], nowMs: number): Promise<void> {
  const due = accounts.filter((account) => isDue(account, nowMs));
  if (due.length === 0) return;
  const terms = await readMonthlyTerms(
    tx,
    due.map(({ tenantId }) => tenantId),
  );
  for (const account of due) renew(account, terms.get(account.tenantId)!, nowMs);
  await saveArrangements(tx, due);
}

/** For tenants without calls to book. Says whether more may be due. */
export async function renewDue(nowMs: number): Promise<boolean> {
  const due = await db().account.findMany({
    where: { renewsAt: { lte: new Date(nowMs) } },
    select: { tenantId: true },
    take: PER_ROUND,
  });
  if (due.length === 0) return false;
  const tenantIds = due.map(({ tenantId }) => tenantId);
  await db().$transaction(async (tx) => {
    const accounts = await lockAccounts(tx, tenantIds);
    await renewAccounts(tx, accounts, nowMs);
    await postEntries(tx, accounts);
    await markPending(tx, tenantIds.map(tenantDocument));
  });
  return due.length === PER_ROUND;
}
