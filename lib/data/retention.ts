import { writeAuditRows } from "@/lib/audit/rows";
import { sumAdjustments } from "@/lib/billing/reports/adjustment-sums";
import { advanceSummary } from "@/lib/billing/statements/summary";
import { checkCalls } from "@/lib/booking/books/calls";
import { sealTotals } from "@/lib/booking/books/retired";
import { readPreferences } from "@/lib/catalog/preferences";
import type { Retention } from "@/lib/contracts/data";
import { messageOf } from "@/lib/core/errors";
import { firstCallIdAt, timeOfCall } from "@/lib/core/ids";
import { addMonths, monthAt, monthIn } from "@/lib/core/months";
import { DAY_MS, startOfSpan } from "@/lib/core/time";
import type { RetiredMonth } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { booksDb, db, type Transaction } from "@/lib/stores/postgres";
import { partitionOf } from "@/lib/usage/partitions";
import { retiredBefore, RETIRING } from "@/lib/usage/retired";

/** Booking queues behind a drop that waits for its lock, so the drop gives up at once and tries again later. */
const DROP_PATIENCE = "100ms";

const monthOf = (row: RetiredMonth): string => monthAt(row.startsAt.getTime(), "UTC");

async function firstCallFrom(tx: Transaction, fromMs: number): Promise<number> {
  const [call] = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM calls WHERE id >= ${firstCallIdAt(fromMs)}::uuid ORDER BY id LIMIT 1`;
  return call ? timeOfCall(call.id) : Infinity;
}

/** The oldest month with calls, if the setting no longer keeps it. */
async function dueMonth(tx: Transaction): Promise<string | undefined> {
  const { months } = await readPreferences(tx, "retention");
  if (months === null) return undefined;
  const firstMs = await firstCallFrom(tx, await retiredBefore(tx));
  // By both clocks, so that one machine with a wrong date deletes nothing.
  const [{ now }] = await tx.$queryRaw<[{ now: Date }]>`SELECT now() AS now`;
  const present = monthAt(Math.min(Date.now(), now.getTime()), "UTC");
  const { startMs } = monthIn(addMonths(present, -months), "UTC");
  return firstMs < startMs ? monthAt(firstMs, "UTC") : undefined;
}

/** The first thing that still needs calls from before `endMs`. */
async function whatNeeds(tx: Transaction, endMs: number): Promise<string | undefined> {
  const [end, endId] = [new Date(endMs), firstCallIdAt(endMs)];
  const [found] = await tx.$queryRaw<{ what: string }[]>`
    SELECT format('The case %s is not resolved.', id) AS what FROM cases
    WHERE status <> 'resolved' AND ("from" < ${end} OR ${endId}::uuid > ANY (call_ids))
    UNION ALL SELECT format('The correction %s is being worked on.', id) FROM corrections
    WHERE status IN ('previewing', 'posting') AND starts_at < ${end}
    UNION ALL SELECT format('The background call %s has not ended.', id) FROM background_calls WHERE id < ${endId}::uuid
    UNION ALL SELECT format('The batch %s has not ended.', id) FROM batches WHERE ended_at IS NULL AND created_at < ${end}
    UNION ALL SELECT 'The books have a problem among these calls.' FROM proofs
    WHERE kind = 'calls' AND first < ${endMs}::bigint AND findings <> '[]'
    LIMIT 1`;
  return found?.what;
}

export async function readRetention(tx: Transaction): Promise<Retention> {
  const rows = await tx.retiredMonth.findMany({ orderBy: { startsAt: "desc" } });
  const next = rows[0] && !rows[0].droppedAt ? monthOf(rows[0]) : await dueMonth(tx);
  return {
    ...(await readPreferences(tx, "retention")),
    waitingFor: (next && (await whatNeeds(tx, monthIn(next, "UTC").endMs))) ?? null,
    retired: rows.map((row) => ({
      month: monthOf(row),
      calls: Number(row.calls),
      droppedAt: row.droppedAt?.toISOString() ?? null,
    })),
  };
}

/** From here on nothing is booked into the month, and nothing new relies on its calls. */
function closeNextMonth(): Promise<boolean> {
  return db().$transaction(async (tx) => {
    const month = await dueMonth(tx);
    if (!month) return false;
    // Not waited for, or a late booking would queue behind us and whoever we wait for.
    const [{ alone }] = await tx.$queryRaw<[{ alone: boolean }]>`
      SELECT pg_try_advisory_xact_lock(hashtextextended(${RETIRING}, 0)) AS alone`;
    const { startMs, endMs } = monthIn(month, "UTC");
    if (!alone || (await tx.retiredMonth.count({ where: { droppedAt: null } })) > 0) return false;
    if (await whatNeeds(tx, endMs)) return false;
    const startsAt = new Date(startMs);
    const data = { startsAt, endsAt: new Date(endMs), sealedTo: startsAt };
    await tx.retiredMonth.createMany({ data, skipDuplicates: true });
    return true;
  });
}

/** Only a day that proves is sealed: its calls are all that could explain a difference. */
function sealNextDay(startsAt: Date): Promise<boolean> {
  return booksDb().$transaction(async (tx) => {
    await lockAlone(tx, "books");
    const { sealedTo, endsAt } = await tx.retiredMonth.findUniqueOrThrow({ where: { startsAt } });
    const fromMs = sealedTo.getTime();
    const firstMs = Math.min(await firstCallFrom(tx, fromMs), endsAt.getTime() - 1);
    const period = { fromMs, toMs: startOfSpan(firstMs, DAY_MS) + DAY_MS };
    if ((await checkCalls(tx, period)).length > 0) return false;
    const data = { sealedTo: new Date(period.toMs), calls: { increment: await sealTotals(tx, period) } };
    await tx.retiredMonth.update({ where: { startsAt }, data });
    return true;
  });
}

async function drop(row: RetiredMonth, signal: AbortSignal): Promise<boolean> {
  // Statements and reports split entries by model, which only the calls can tell them.
  await advanceSummary(signal);
  await sumAdjustments(signal);
  if (signal.aborted) return false;
  const month = monthOf(row);
  const dropping = db().$transaction(async (tx) => {
    const where = { startsAt: row.startsAt, droppedAt: null };
    if ((await tx.retiredMonth.updateMany({ where, data: { droppedAt: new Date() } })).count === 0)
      return true;
    const after = { month, calls: Number(row.calls) };
    await writeAuditRows(tx, { actor: "system", action: "calls.retire" }, [
      { subject: "retention", before: null, after },
    ]);
    await tx.$executeRaw`SELECT set_config('lock_timeout', ${DROP_PATIENCE}, true)`;
    await tx.$executeRawUnsafe(`DROP TABLE ${partitionOf(month)}`);
    return true;
  });
  return dropping.catch((error: unknown) => {
    if (messageOf(error).includes("55P03")) return false;
    throw error;
  });
}

/** One step of retiring the oldest month that is due: close it, seal a day of it, or drop it. Says whether to go on. */
export async function retireCalls(signal: AbortSignal): Promise<boolean> {
  const row = await db().retiredMonth.findFirst({ where: { droppedAt: null } });
  if (!row) return closeNextMonth();
  return row.sealedTo < row.endsAt ? sealNextDay(row.startsAt) : drop(row, signal);
}
