import type { Change } from "@/lib/audit/change";
import type { Batch, BatchFile, BatchInput } from "@/lib/contracts/batches";
import { DASHBOARD_KEY } from "@/lib/contracts/documents";
import type { Deleted } from "@/lib/contracts/fields";
import { SluiceError } from "@/lib/core/errors";
import { withTenant, type Transaction } from "@/lib/stores/postgres";
import { cancelBatch } from "../cancel";
import { createBatchFromFile } from "../create";
import { deleteFile, readFile, requireUpload, type StoredFile } from "../files";
import { isProblem } from "../input";
import { OPENAI_BATCH_PATHS, readJsonl } from "../jsonl";
import { getBatch } from "./views";

export function findUpload(tenantId: string, id: string): Promise<StoredFile> {
  return withTenant(tenantId, (tx) => requireUpload(tx, { tenantId }, id, "file"));
}

/** That of its first good line. A file without one fails under any. */
export async function endpointOfFile(tenantId: string, id: string): Promise<string> {
  for await (const read of readJsonl(readFile(await findUpload(tenantId, id))))
    if (!isProblem(read)) return read.path;
  return OPENAI_BATCH_PATHS[0];
}

function changeOf<T>(
  tenantId: string,
  path: string,
  result: T,
  before: object | null,
  after: object | null,
): Change<T> {
  return { result, subject: `tenants/${tenantId}/${path}`, tenantId, before, after, documents: [] };
}

export function uploaded(tenantId: string, { id, name, bytes }: StoredFile): Change<BatchFile> {
  return changeOf(tenantId, `batch-files/${id}`, { id, name, bytes }, null, { bytes });
}

export async function deleteUpload(tx: Transaction, tenantId: string, id: string): Promise<Change<Deleted>> {
  const { bytes } = await requireUpload(tx, { tenantId }, id, "file");
  await deleteFile(tx, { tenantId }, id);
  return changeOf(tenantId, `batch-files/${id}`, { id, deleted: true } as const, { bytes }, null);
}

export async function startBatch(
  tx: Transaction,
  tenantId: string,
  { file, name, sooner }: BatchInput,
  path: string,
): Promise<Change<Batch>> {
  const metadata = name ? { name } : undefined;
  const { id } = await createBatchFromFile(
    tx,
    { tenantId, keyId: DASHBOARD_KEY, origin: { headers: {} }, protocol: "openai", path, sooner, metadata },
    file,
  );
  return changeOf(tenantId, `batches/${id}`, await getBatch(tx, tenantId, id), null, { file, sooner });
}

/** Safe to repeat. */
export async function stopBatch(tx: Transaction, tenantId: string, id: string): Promise<Change<Batch>> {
  const { status } = await getBatch(tx, tenantId, id);
  const changed = await cancelBatch(tx, tenantId, id);
  const batch = await getBatch(tx, tenantId, id);
  if (batch.endedAt && batch.status !== "cancelled")
    throw new SluiceError("conflict", "This batch has ended already.");
  return changeOf(
    tenantId,
    `batches/${id}`,
    batch,
    { status },
    changed ? { status: batch.status } : { status },
  );
}

export function downloaded(tenantId: string, id: string, file: string): Change<null> {
  return changeOf(tenantId, `batches/${id}`, null, null, { file });
}
