import { isDeepStrictEqual } from "node:util";
import { spendsDocument, tenantDocument } from "@/lib/contracts/documents";
import type { Account } from "@/lib/ledger/account";
import { lockAccounts, postEntries, readAccounts, saveArrangements } from "@/lib/ledger/accounts";
import { markPending } from "@/lib/publishing/outbox";
import { lockAlone } from "@/lib/stores/locks";
import { booksDb, type Transaction } from "@/lib/stores/postgres";
import { readBudgetsToEnforce } from "@/lib/tenants/budgets";
import { beginRecount, finishRecount, type Recount } from "@/lib/usage/recount";
import { prorate, readMonthlyTerms, renew } from "./monthly";

/** Booking waits for these tenants meanwhile, so a change to a large plan goes a page at a time. */
const PER_ROUND = 200;

const idsOf = (accounts: Account[]): string[] => accounts.map(({ tenantId }) => tenantId);

/** Returns the accounts that changed. */
async function followPlans(
  tx: Transaction,
  accounts: Account[],
  changedAt: Map<string, Date>,
): Promise<Account[]> {
  const terms = await readMonthlyTerms(tx, idsOf(accounts));
  const changed = accounts.filter(
    ({ tenantId, month }) => terms.get(tenantId)!.amount !== (month?.amount ?? 0n),
  );
  for (const account of changed)
    renew(account, terms.get(account.tenantId)!, changedAt.get(account.tenantId)!.getTime());
  await postEntries(tx, changed);
  const grants = await tx.grant.findMany({
    where: {
      kind: "monthly",
      id: { in: changed.flatMap(({ remainders }) => remainders.map(({ grantId }) => grantId)) },
    },
    orderBy: { entrySeq: "desc" },
  });
  for (const account of changed) {
    const { tenantId, month } = account;
    const ofThisMonth = grants.filter(
      (each) => each.tenantId === tenantId && month && each.startsAt.getTime() >= month.startMs,
    );
    prorate(
      account,
      terms.get(tenantId)!,
      changedAt.get(tenantId)!.getTime(),
      ofThisMonth.map(({ id }) => id),
    );
  }
  await postEntries(tx, changed);
  return changed;
}

/** Of the tenants whose budgets have changed. Only a rearrangement changes an account's, so no lock is needed. */
async function findRecounts(tx: Transaction, tenantIds: string[]): Promise<Recount[]> {
  const wanted = await readBudgetsToEnforce(tx, tenantIds);
  return (await readAccounts(tx, tenantIds))
    .map(({ tenantId, seq, budgets }) => ({ tenantId, seq, before: budgets, budgets: wanted.get(tenantId)! }))
    .filter(({ before, budgets }) => !isDeepStrictEqual(before, budgets));
}

/** Returns the accounts that changed. */
async function followBudgets(tx: Transaction, accounts: Account[], recounts: Recount[]): Promise<Account[]> {
  if (recounts.length === 0) return [];
  const wanted = new Map(recounts.map(({ tenantId, budgets }) => [tenantId, budgets]));
  const changed = accounts.filter(({ tenantId }) => wanted.has(tenantId));
  for (const account of changed) account.budgets = wanted.get(account.tenantId)!;
  await finishRecount(tx, recounts);
  await markPending(tx, idsOf(changed).map(spendsDocument));
  return changed;
}

async function rearrangePage(tx: Transaction): Promise<number> {
  // One at a time, so that whoever finds the queue empty knows that its work has committed.
  await lockAlone(tx, "rearrangements");
  // A locked row belongs to a change that has not committed, and which comes here itself afterwards.
  const queued = await tx.$queryRaw<{ tenantId: string; queuedAt: Date }[]>`
    DELETE FROM rearrangements
    WHERE tenant_id = ANY (ARRAY(SELECT tenant_id FROM rearrangements LIMIT ${PER_ROUND} FOR UPDATE SKIP LOCKED))
    RETURNING tenant_id AS "tenantId", queued_at AS "queuedAt"`;
  const changedAt = new Map(queued.map(({ tenantId, queuedAt }) => [tenantId, queuedAt]));
  const recounts = await findRecounts(tx, [...changedAt.keys()]);
  await beginRecount(tx, recounts);
  const accounts = await lockAccounts(tx, [...changedAt.keys()]);
  const changed = [
    ...new Set([
      ...(await followPlans(tx, accounts, changedAt)),
      ...(await followBudgets(tx, accounts, recounts)),
    ]),
  ];
  await saveArrangements(tx, changed);
  await markPending(tx, idsOf(changed).map(tenantDocument));
  return queued.length;
}

/** Brings accounts in step with every committed change of a plan, a tenant or a budget. */
export async function rearrangeAccounts(): Promise<void> {
  while ((await booksDb().$transaction(rearrangePage)) === PER_ROUND);
}
