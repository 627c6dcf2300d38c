import { BATCH_WINDOW_MS, type BatchOrigin } from "@/lib/core/batches";
import { SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import type { Batch, Prisma } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { checkRoom, checkSize, UPLOAD_LEASE_MS } from "./bounds";
import { requireUpload, type Owner } from "./files";
import type { InputLine } from "./input";
import { ClaimLost, LineWriter } from "./line-writer";
import { Pace } from "./pace";

export interface NewBatch extends Owner {
  keyId: string;
  origin: BatchOrigin;
  protocol: "openai" | "anthropic";
  path: string;
  sooner: boolean;
  metadata?: Record<string, string>;
  /** For its results. Heeded if it is shorter than the retention. */
  keepSeconds?: number;
}

function rowOf({ origin, ...batch }: NewBatch): Prisma.BatchCreateInput {
  const createdAt = new Date();
  return {
    ...batch,
    id: newId(batch.protocol === "anthropic" ? "msgbatch" : "batch"),
    origin: origin as unknown as Prisma.InputJsonObject,
    createdAt,
    expiresAt: new Date(createdAt.getTime() + BATCH_WINDOW_MS),
  };
}

/** The batch is validating, until a worker has read the file. */
export async function createBatchFromFile(tx: Transaction, batch: NewBatch, fileId: string): Promise<Batch> {
  const { id, bytes } = await requireUpload(tx, batch, fileId, "input_file_id");
  checkSize(bytes, await checkRoom(tx, batch.tenantId, { batch: true }));
  return tx.batch.create({ data: { ...rowOf(batch), inputFileId: id, bytes } });
}

/** The batch is running once this returns. If `lines` throws, nothing is kept. */
export async function createBatchFromLines(
  batch: NewBatch,
  lines: AsyncIterable<InputLine> | Iterable<InputLine>,
  pace = new Pace(),
): Promise<Batch> {
  const data = { ...rowOf(batch), claim: newId("upload"), dueAt: new Date(Date.now() + UPLOAD_LEASE_MS) };
  const room = await db().$transaction(async (tx) => {
    const room = await checkRoom(tx, batch.tenantId, { upload: true, batch: true });
    await tx.batch.create({ data });
    return room;
  });
  try {
    const writer = new LineWriter({ batchId: data.id, claim: data.claim, leaseMs: UPLOAD_LEASE_MS });
    for await (const line of lines) {
      await pace.run(() => writer.add(line));
      checkSize(writer.bytes, room);
      if (writer.due) await writer.flush();
    }
    await writer.start();
  } catch (error) {
    // If this fails too, a worker removes the batch when its lease ends.
    await db()
      .batch.deleteMany({ where: { id: data.id, startedAt: null } })
      .catch(() => {});
    if (!(error instanceof ClaimLost)) throw error;
    throw new SluiceError(
      "invalid_request",
      "The upload stalled, or its batch was cancelled. Send it again.",
    );
  }
  return db().batch.findUniqueOrThrow({ where: { id: data.id } });
}
