import { renewAccounts } from "@/lib/billing/renewals";
import { messageOf } from "@/lib/core/errors";
import { timeOfCall } from "@/lib/core/ids";
import { log } from "@/lib/core/log";
import type { Account, Balance } from "@/lib/ledger/account";
import { balancesOf, lockAccounts, postEntries } from "@/lib/ledger/accounts";
import { bulkTransaction, db, isAboutTheData, type Statements } from "@/lib/stores/postgres";
import { recordLastUse } from "@/lib/tenants/last-used";
import { recordObjectsOf } from "@/lib/tenants/objects";
import { recordDrift } from "@/lib/usage/drift";
import { recordProviderCosts } from "@/lib/usage/provider-costs";
import { recordAttempts } from "@/lib/usage/provider-rollups";
import { ensurePartitions } from "@/lib/usage/partitions";
import { findBooked, insertCalls, removeLost } from "@/lib/usage/record-calls";
import { RollupChanges } from "@/lib/usage/rollups";
import { isHit, type SettledCall } from "@/lib/usage/settled-call";
import { SpendChanges, type Spend } from "@/lib/usage/spends";
import { whyRetired } from "@/lib/usage/retired";
import { countBooked } from "./metrics";

/** Postgres's codes for a broken foreign key and a broken check. */
const NO_SUCH_ROW = "23503";
const FAILED_CHECK = "23514";

/** A call is booked once. The only second word on it is a settlement that follows its loss. */
function supersedes(call: SettledCall, earlier: { lost: boolean } | undefined): boolean {
  return !earlier || (earlier.lost && call.status !== "lost");
}

const admittedAt = (call: SettledCall): number => call.admittedMs ?? timeOfCall(call.id);

/** Posts the fresh calls' charges and gives each its entry. Returns the spends of all that were journaled. */
async function charge(
  tx: Statements,
  accounts: Account[],
  journaled: SettledCall[],
  fresh: Map<string, SettledCall>,
): Promise<Spend[]> {
  // Admission counts a month's grant from its first moment, which may be before any worker has posted it.
  await renewAccounts(
    tx,
    accounts,
    journaled.reduce((latest, call) => Math.max(latest, admittedAt(call)), 0),
  );
  const byTenant = new Map(accounts.map((account) => [account.tenantId, account]));
  const spends = new SpendChanges();
  for (const call of new Set(journaled)) {
    if (call.charge === "0") continue;
    const account = byTenant.get(call.tenantId);
    if (!account)
      throw Object.assign(new Error(`Tenant ${call.tenantId} has no account`), { code: NO_SUCH_ROW });
    const amount = fresh.get(call.id) === call ? BigInt(call.charge) : 0n;
    if (amount > 0n) call.entrySeq = String(account.charge(amount, timeOfCall(call.id), admittedAt(call)));
    if (account.budgets) spends.add(account.budgets, call, amount);
  }
  await postEntries(tx, accounts);
  return spends.write(tx);
}

/** For a transaction that records more than the calls. `ensurePartitions` comes before it. */
export async function book(tx: Statements, journaled: SettledCall[]): Promise<Balance[]> {
  const oldestMs = journaled.reduce((oldest, call) => Math.min(oldest, timeOfCall(call.id)), Infinity);
  const retired = await whyRetired(tx, oldestMs);
  if (retired)
    throw Object.assign(new Error(`${retired}, so this one may have been charged already`), {
      code: FAILED_CHECK,
    });
  // Also makes two bookings of one call take turns.
  const accounts = await lockAccounts(tx, [...new Set(journaled.map((call) => call.tenantId))]);
  const booked = await findBooked(
    tx,
    journaled.map((call) => call.id),
  );
  const fresh = new Map<string, SettledCall>();
  for (const call of journaled) {
    const rival = fresh.get(call.id);
    if (supersedes(call, rival ? { lost: rival.status === "lost" } : booked.get(call.id)))
      fresh.set(call.id, call);
  }
  const spends = await charge(tx, accounts, journaled, fresh);
  if (fresh.size === 0) return balancesOf(accounts, spends);

  const rollups = new RollupChanges();
  const superseded = [...booked.keys()].filter((id) => fresh.has(id));
  const removed = await removeLost(tx, superseded);
  for (const lost of removed) rollups.removeLost(lost);

  const calls = [...fresh.values()];
  for (const call of calls) rollups.add(call);
  await insertCalls(tx, calls);
  await recordObjectsOf(tx, calls);
  await recordLastUse(tx, calls);
  await rollups.write(tx);
  const live = calls.filter((call) => !isHit(call));
  await recordDrift(tx, live);
  await recordAttempts(tx, live);
  await recordProviderCosts(
    tx,
    live,
    removed.filter((call) => !isHit(call)),
  );
  for (const call of calls) countBooked(call);
  return balancesOf(accounts, spends);
}

/**
 * Writes calls, their ledger entries and their rollups in one transaction, idempotent by call id.
 * Returns the balance of every tenant concerned, whether its calls were new or replayed.
 */
export async function bookCalls(calls: SettledCall[]): Promise<Balance[]> {
  const [first] = calls;
  if (!first) return [];
  await ensurePartitions(calls.map((call) => call.id));
  try {
    return await bulkTransaction((tx) => book(tx, calls));
  } catch (error) {
    if (!isAboutTheData(error)) throw error;
    if (calls.length > 1) {
      const half = calls.length >> 1;
      return [...(await bookCalls(calls.slice(0, half))), ...(await bookCalls(calls.slice(half)))];
    }
    log.error({ callId: first.id, error }, "Postgres refused a call, which is set aside in unbookable_calls");
    const row = { id: first.id, record: JSON.stringify(first), cause: messageOf(error).trim() };
    await db().unbookableCall.createMany({ data: row, skipDuplicates: true });
    return [];
  }
}
