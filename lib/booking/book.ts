import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import type { Nanos } from "@/lib/core/money";
import { lockAccounts, postEntries, type Balance } from "@/lib/ledger/entries";
import { bulkTransaction, db, type Statements } from "@/lib/stores/postgres";
import { recordLastUse } from "@/lib/tenants/last-used";
import { recordObjectsOf } from "@/lib/tenants/objects";
import { recordDrift } from "@/lib/usage/drift";
import { recordAttempts } from "@/lib/usage/provider-rollups";
import { ensurePartitions, findBooked, insertCalls, removeLost } from "@/lib/usage/record-calls";
import { RollupChanges } from "@/lib/usage/rollups";
import type { SettledCall } from "@/lib/usage/settled-call";

/** A call is booked once. The only second word on it is a settlement that follows its loss. */
function supersedes(call: SettledCall, earlier: { lost: boolean } | undefined): boolean {
  return !earlier || (earlier.lost && call.status !== "lost");
}

async function book(tx: Statements, journaled: SettledCall[]): Promise<Balance[]> {
  // Also makes two bookings of one call take turns.
  const before = await lockAccounts(tx, [...new Set(journaled.map((call) => call.tenantId))]);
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
  if (fresh.size === 0) return before;

  const rollups = new RollupChanges();
  const superseded = [...booked.keys()].filter((id) => fresh.has(id));
  for (const lost of await removeLost(tx, superseded)) rollups.removeLost(lost);

  const charges = new Map<string, Nanos>();
  for (const call of fresh.values()) {
    rollups.add(call);
    if (call.charge !== "0")
      charges.set(call.tenantId, (charges.get(call.tenantId) ?? 0n) + BigInt(call.charge));
  }
  const after = await postEntries(
    tx,
    [...charges].map(([tenantId, amount]) => ({ tenantId, kind: "charge", amount })),
  );
  const calls = [...fresh.values()];
  await insertCalls(tx, calls, new Map(after.map(({ tenantId, seq }) => [tenantId, seq])));
  await recordObjectsOf(tx, calls);
  await recordLastUse(tx, calls);
  await rollups.write(tx);
  await recordDrift(tx, calls);
  await recordAttempts(tx, calls);
  return [...before.filter(({ tenantId }) => !charges.has(tenantId)), ...after];
}

/** Postgres's classes for a bad value and a broken constraint: the same rows would fail again. */
function isAboutTheData(error: unknown): boolean {
  return /^2[23]/.test((error as { code?: string }).code ?? "");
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
