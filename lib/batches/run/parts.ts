import { changeDurableHolds, correctBulkBuckets, placeDurableHolds } from "@/lib/admission/durable";
import { encodeHold, NO_CORRECTIONS, type Corrections, type Hold, type Release } from "@/lib/admission/holds";
import { newId } from "@/lib/core/ids";
import { DAY_MS } from "@/lib/core/time";
import type { BillingTerms } from "@/lib/gateway/bill";
import type { Batch, BatchPart } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import type { SettledCall } from "@/lib/usage/settled-call";

/** A provider may be out of reach for long. After this, a part is given up. */
export const PART_PATIENCE_MS = 7 * DAY_MS;

/** What admission fixed about a line that goes to a provider's batch API. */
export interface LineTerms extends BillingTerms {
  draft: SettledCall;
  cap: number | null;
}

export interface HeldLine {
  number: number;
  terms: LineTerms;
  hold: Hold;
}

export type Part = Pick<BatchPart, "id" | "provider" | "model" | "lines" | "inputs" | "bytes">;

/** Those that have not ended. */
export function partsOf({ id }: Batch): Promise<BatchPart[]> {
  return db().batchPart.findMany({ where: { batchId: id, discardAt: null }, orderBy: { createdAt: "asc" } });
}

export async function isHandleOfPart(handle: string): Promise<boolean> {
  return (await db().batchPart.count({ where: { handle } })) > 0;
}

/** One for all the lines that the same budgets cover. Naming no scope, it takes no slot. */
function mergedHolds(lines: HeldLine[]): Hold[] {
  const merged = new Map<string, Hold>();
  for (const { hold } of lines) {
    const budgets = JSON.stringify(hold.budgets);
    const sum = merged.get(budgets) ?? { ...hold, callId: newId("hold"), scopes: [], amount: 0n };
    merged.set(budgets, { ...sum, amount: sum.amount + hold.amount });
  }
  return [...merged.values()];
}

async function lockClaimed(tx: Transaction, { id, claim }: Batch): Promise<void> {
  const kept =
    await tx.$executeRaw`SELECT FROM batches WHERE id = ${id} AND claim = ${claim} FOR NO KEY UPDATE`;
  if (kept === 0) throw new Error("Another worker has taken the batch over");
}

/** `part` has these lines counted already. From now on their money is held without a lease. */
export async function addToPart(batch: Batch, part: Part, added: HeldLine[]): Promise<void> {
  const { id: batchId, tenantId } = batch;
  const { id, provider, model, lines, inputs, bytes } = part;
  const holds = mergedHolds(added).map((hold) => ({
    id: hold.callId,
    partId: id,
    tenantId,
    hold: encodeHold(hold),
  }));
  const numbers = added.map(({ number }) => number);
  await db().$transaction(async (tx) => {
    await lockClaimed(tx, batch);
    const counts = { lines, inputs, bytes };
    await tx.batchPart.upsert({
      where: { id },
      create: { id, batchId, tenantId, provider, model, ...counts },
      update: counts,
    });
    await tx.batchHold.createMany({ data: holds });
    await tx.$executeRaw`
      UPDATE batch_lines AS line SET part_id = ${id}, terms = given.terms
      FROM unnest(${numbers}::int[], ${added.map(({ terms }) => JSON.stringify(terms))}::text[]) AS given(number, terms)
      WHERE batch_id = ${batchId} AND line.number = given.number AND line.number = ANY (${numbers}::int[])
        AND outcome IS NULL`;
  });
  await placeDurableHolds(
    await redis(),
    holds.map(({ hold }) => hold),
  );
}

export function notePart(
  batch: Batch,
  id: string,
  data: Partial<Pick<BatchPart, "state" | "handle" | "answered">>,
): Promise<void> {
  return db().$transaction(async (tx) => {
    await lockClaimed(tx, batch);
    await tx.batchPart.update({ where: { id }, data });
  });
}

/**
 * Frees its holds. Its lines that have no answer are open again, and get back what they took from the buckets.
 * If its provider has it, its row stays until `discardParts` has seen to that.
 */
export async function endPart(
  batch: Batch,
  { id, handle }: BatchPart,
  setbacks = batch.setbacks,
): Promise<void> {
  const { holds, unused } = await db().$transaction(async (tx) => {
    await lockClaimed(tx, batch);
    const [taken] = await tx.$queryRaw<{ unused: Corrections }[]>`
      SELECT json_build_array(-count(*),
        -coalesce(sum((terms::json #>> '{draft,estimatedInputTokens}')::bigint), 0),
        -coalesce(sum((terms::json #>> '{draft,estimatedOutputTokens}')::bigint), 0)) AS unused
      FROM batch_lines WHERE batch_id = ${batch.id} AND coalesce(part_id, '') = ${id} AND outcome IS NULL`;
    await tx.$executeRaw`
      UPDATE batch_lines SET part_id = NULL, terms = NULL
      WHERE batch_id = ${batch.id} AND coalesce(part_id, '') = ${id} AND outcome IS NULL`;
    await tx.batch.update({ where: { id: batch.id }, data: { setbacks } });
    const holds = await tx.batchHold.findMany({ where: { partId: id }, select: { id: true } });
    await tx.batchHold.deleteMany({ where: { partId: id } });
    if (handle) await tx.$executeRaw`UPDATE batch_parts SET discard_at = now() WHERE id = ${id}`;
    else await tx.batchPart.delete({ where: { id } });
    return { holds, unused: taken!.unused };
  });
  batch.setbacks = setbacks;
  await changeDurableHolds(
    await redis(),
    [],
    holds.map((hold): Release => [hold.id, ...NO_CORRECTIONS]),
  );
  await correctBulkBuckets(await redis(), batch.tenantId, unused);
}
