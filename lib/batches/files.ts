import { SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { cleanText } from "@/lib/core/text";
import { sealBytes, unsealBytes } from "@/lib/stores/encryption";
import type { BatchFile, Prisma } from "@/lib/stores/generated/client";
import { filesTransaction, type Transaction } from "@/lib/stores/postgres";
import { beyond, type Place } from "@/lib/tenants/object-lists";
import { checkRoom, checkSize, keepMs, UPLOAD_LEASE_MS } from "./bounds";
import { notePassed } from "./garbage";

const PURPOSE = "batch files";
const CHUNK_BYTES = 256 * 1024;
const LONGEST_NAME = 255;
/** No provider's file has such an id. */
const BATCH_FILE_ID = /^file-batch_[\w-]{1,64}$/;

/** Whose files and batches. With an end user, only those that its tokens made. */
export interface Owner {
  tenantId: string;
  endUser?: string;
}

export interface FileDetails {
  name: string;
  /** Heeded if it is shorter than the retention. */
  keepSeconds?: number;
}

export interface StoredFile extends Place {
  name: string;
  purpose: string;
  /** Set for a file of results, which `readResults` reads. */
  batchId: string | null;
  bytes: number;
  expiresAt: Date;
}

interface FileQuery {
  purpose?: string;
  descending: boolean;
  after?: Place;
  limit: number;
}

export function fileNotFound(id: string, field = "file_id"): SluiceError {
  return new SluiceError("not_found", `No file with the id "${cleanText(id, 256)}" was found.`, field);
}

function fileOf({ id, name, purpose, batchId, bytes, createdAt, expiresAt }: BatchFile): StoredFile {
  const shown = name
    ? unsealBytes(PURPOSE, `${id}/name`, name).toString()
    : `${id.slice("file-".length)}.jsonl`;
  return { id, name: shown, purpose, batchId, bytes: Number(bytes), createdAt, expiresAt };
}

/** Each is good only until the next is asked for. */
async function* inChunks(source: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let filled = 0;
  for await (const piece of source) {
    for (let at = 0; at < piece.length;) {
      const part = piece.subarray(at, at + CHUNK_BYTES - filled);
      chunk.set(part, filled);
      at += part.length;
      filled = (filled + part.length) % CHUNK_BYTES;
      if (filled === 0) yield chunk;
    }
  }
  if (filled > 0) yield chunk.subarray(0, filled);
}

async function storeChunks(id: string, source: AsyncIterable<Uint8Array>, room: number): Promise<number> {
  let bytes = 0;
  for await (const chunk of inChunks(source)) {
    const number = bytes / CHUNK_BYTES;
    checkSize((bytes += chunk.length), room);
    notePassed(chunk.length);
    const stored = await filesTransaction(
      (tx) => tx.$queryRaw<unknown[]>`
        WITH file AS (
          UPDATE batch_files SET bytes = ${bytes}, expires_at = ${new Date(Date.now() + UPLOAD_LEASE_MS)}
          WHERE id = ${id} AND purged_at IS NULL RETURNING id, tenant_id)
        INSERT INTO batch_file_chunks (file_id, number, tenant_id, sealed)
        SELECT id, ${number}, tenant_id, ${sealBytes(PURPOSE, `${id}/${number}`, chunk)} FROM file RETURNING 1`,
    );
    if (stored.length === 0) throw new SluiceError("invalid_request", "The upload stalled. Send it again.");
  }
  if (bytes === 0) throw new SluiceError("invalid_request", "The file is empty.", "file");
  return bytes;
}

/** Keeps nothing if it throws. `details` is asked once `source` has ended, as a form may give them after the file. */
export async function storeFile(
  { tenantId, endUser }: Owner,
  source: AsyncIterable<Uint8Array>,
  details: () => FileDetails | Promise<FileDetails>,
): Promise<StoredFile> {
  const id = newId("file-batch");
  const createdAt = new Date();
  const room = await filesTransaction(async (tx) => {
    const room = await checkRoom(tx, tenantId, { upload: true });
    await tx.$executeRaw`
      INSERT INTO batch_files (id, tenant_id, end_user, purpose, created_at, expires_at)
      VALUES (${id}, ${tenantId}, ${endUser ?? null}, 'batch', ${createdAt}, ${new Date(Date.now() + UPLOAD_LEASE_MS)})`;
    return room;
  });
  try {
    const bytes = await storeChunks(id, source, room);
    const stated = await details();
    const name = cleanText(stated.name, LONGEST_NAME);
    const expiresAt = new Date(createdAt.getTime() + keepMs(stated.keepSeconds));
    await filesTransaction(async (tx) => {
      // Other uploads may have taken the room meanwhile.
      checkSize(0, await checkRoom(tx, tenantId, {}));
      const kept = await tx.$queryRaw<unknown[]>`
        UPDATE batch_files
        SET whole = true, name = ${sealBytes(PURPOSE, `${id}/name`, Buffer.from(name))}, expires_at = ${expiresAt}
        WHERE id = ${id} AND purged_at IS NULL RETURNING 1`;
      if (kept.length === 0) throw new SluiceError("invalid_request", "The upload stalled. Send it again.");
    });
    return { id, name, purpose: "batch", batchId: null, bytes, createdAt, expiresAt };
  } catch (error) {
    // If this fails too, the file goes when its lease ends.
    await filesTransaction((tx) => tx.$executeRaw`DELETE FROM batch_files WHERE id = ${id}`).catch(() => {});
    throw error;
  }
}

/** An upload's bytes. It asks no one's right to them: `findFile` does. */
export async function* readFile({ id, bytes }: Pick<StoredFile, "id" | "bytes">): AsyncGenerator<Buffer> {
  for (let number = 0; number * CHUNK_BYTES < bytes; number++) {
    const [chunk] = await filesTransaction(
      (tx) => tx.$queryRaw<{ sealed: Buffer }[]>`
        SELECT sealed FROM batch_file_chunks WHERE file_id = ${id} AND number = ${number}`,
    );
    if (!chunk) throw fileNotFound(id);
    notePassed(chunk.sealed.length);
    yield unsealBytes(PURPOSE, `${id}/${number}`, chunk.sealed);
  }
}

function keptBy({ tenantId, endUser }: Owner): Prisma.BatchFileWhereInput {
  return { tenantId, endUser, whole: true, expiresAt: { gt: new Date() } };
}

/** Throws `not_found` alike for another's file and for none. */
export async function findFile(
  tx: Transaction,
  owner: Owner,
  id: string,
  field?: string,
): Promise<StoredFile> {
  const row = BATCH_FILE_ID.test(id) && (await tx.batchFile.findFirst({ where: { id, ...keptBy(owner) } }));
  if (!row) throw fileNotFound(id, field);
  return fileOf(row);
}

export async function requireUpload(
  tx: Transaction,
  owner: Owner,
  id: string,
  field: string,
): Promise<StoredFile> {
  const file = await findFile(tx, owner, id, field);
  if (!file.batchId) return file;
  throw new SluiceError("invalid_request", "This file holds a batch's results, not requests.", field);
}

/** Also of a file that was deleted lately. */
export async function findFilePlace(tx: Transaction, owner: Owner, id: string): Promise<Place | undefined> {
  if (!BATCH_FILE_ID.test(id)) return undefined;
  const where = { id, tenantId: owner.tenantId, endUser: owner.endUser };
  return (await tx.batchFile.findFirst({ where, select: { id: true, createdAt: true } })) ?? undefined;
}

export async function listFiles(tx: Transaction, owner: Owner, query: FileQuery): Promise<StoredFile[]> {
  const { purpose, descending, after, limit } = query;
  const order = descending ? "desc" : "asc";
  const rows = await tx.batchFile.findMany({
    where: { ...keptBy(owner), purpose, ...(after && beyond(after, descending)) },
    orderBy: [{ createdAt: order }, { id: order }],
    take: limit,
  });
  return rows.map(fileOf);
}

/** It is out of reach at once, and a worker removes its bytes. A batch's lines go with its last file of results. */
export async function deleteFile(tx: Transaction, owner: Owner, id: string): Promise<StoredFile> {
  const file = await findFile(tx, owner, id);
  const { batchId } = file;
  if (batchId) await tx.$executeRaw`SELECT FROM batches WHERE id = ${batchId} FOR UPDATE`;
  await tx.batchFile.update({ where: { id }, data: { expiresAt: file.createdAt } });
  if (batchId && !(await tx.batchFile.findFirst({ where: { batchId, ...keptBy(owner) } })))
    await tx.batch.update({ where: { id: batchId }, data: { purgeAt: file.createdAt } });
  return file;
}
