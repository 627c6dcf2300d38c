import {
  MOST_OPEN_BATCHES_LISTED,
  type Batch,
  type BatchesQuery,
  type BulkWork,
} from "@/lib/contracts/batches";
import { belowCursor, toPage, type Page } from "@/lib/contracts/pages";
import type { BatchProblem, BatchStatus } from "@/lib/core/batches";
import { SluiceError } from "@/lib/core/errors";
import { totalOf } from "@/lib/core/lists";
import { formatDecimal, sumOf } from "@/lib/core/money";
import type { Batch as BatchRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { keepMs } from "../bounds";

interface AtProvider {
  batchId: string;
  provider: string;
  lines: number;
  answered: number;
  held: bigint;
}

const countOf = (parts: AtProvider[], count: "lines" | "answered"): number =>
  totalOf(parts, (part) => part[count]);
const heldBy = (parts: AtProvider[]): string => formatDecimal(sumOf(parts, ({ held }) => held));
const providersOf = (parts: AtProvider[]): string[] =>
  [...new Set(parts.map((part) => part.provider))].sort();

/** Without `ids`, of all batches. A stored hold has its amount third. */
function readParts(tx: Transaction, ids?: string[]): Promise<AtProvider[]> {
  return tx.$queryRaw`
    SELECT batch_id AS "batchId", provider, lines, answered,
      (SELECT coalesce(sum((hold::json ->> 2)::bigint), 0)::bigint FROM batch_holds WHERE part_id = parts.id) AS held
    FROM batch_parts AS parts WHERE discard_at IS NULL AND (${!ids} OR batch_id = ANY(${ids ?? []}))`;
}

function viewOf(row: BatchRow, allParts: AtProvider[]): Batch {
  const { id, sooner, lines, succeeded, errored, cancelled, expired, endedAt } = row;
  // A worker sets it shortly after the end.
  const purgeAt = row.purgeAt ?? (endedAt && new Date(endedAt.getTime() + keepMs(row.keepSeconds)));
  const parts = allParts.filter(({ batchId }) => batchId === id);
  return {
    ...{ id, sooner, lines, succeeded, errored, cancelled, expired },
    tenant: row.tenantId,
    name: (row.metadata as { name?: string } | null)?.name || null,
    key: row.keyId,
    endpoint: row.path,
    status: row.status as BatchStatus,
    problems: row.problems as unknown as BatchProblem[],
    atProviders: countOf(parts, "lines"),
    answered: countOf(parts, "answered"),
    providers: providersOf(parts),
    charge: formatDecimal(row.charge),
    held: heldBy(parts),
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
    endedAt: endedAt && endedAt.toISOString(),
    deletesAt: purgeAt && purgeAt.toISOString(),
    deleted: purgeAt !== null && purgeAt <= new Date(),
    readAt: new Date().toISOString(),
  };
}

export async function requireBatch(tx: Transaction, tenantId: string, id: string): Promise<BatchRow> {
  const row = await tx.batch.findUnique({ where: { id, tenantId } });
  if (!row) throw new SluiceError("not_found", `There is no batch ${id}.`);
  return row;
}

export async function getBatch(tx: Transaction, tenantId: string, id: string): Promise<Batch> {
  return viewOf(await requireBatch(tx, tenantId, id), await readParts(tx, [id]));
}

export async function listBatches(
  tx: Transaction,
  tenantId: string,
  query: BatchesQuery,
): Promise<Page<Batch>> {
  const rows = await tx.batch.findMany({
    where: { tenantId, serial: belowCursor(query.cursor) },
    orderBy: { serial: "desc" },
    take: query.limit + 1,
  });
  const { items, nextCursor } = toPage(rows, query.limit, ({ serial }) => String(serial));
  const parts = await readParts(
    tx,
    items.map(({ id }) => id),
  );
  return { items: items.map((row) => viewOf(row, parts)), nextCursor };
}

export async function getBulkWork(tx: Transaction): Promise<BulkWork> {
  const [totals] = await tx.$queryRaw<{ open: number; paused: number; left: number; ids: string[] | null }[]>`
    SELECT count(*)::int AS open, (count(*) FILTER (WHERE status = 'paused'))::int AS paused,
      coalesce(sum(lines_left), 0)::float8 AS left,
      (array_agg(id ORDER BY lines_left DESC, serial))[1:${MOST_OPEN_BATCHES_LISTED}] AS ids
    FROM batches, LATERAL (SELECT lines - succeeded - errored - cancelled - expired AS lines_left) AS counted
    WHERE ended_at IS NULL`;
  const { open, paused, left, ids } = totals!;
  // By age, so that rows keep their places while they advance.
  const rows = await tx.batch.findMany({ where: { id: { in: ids ?? [] } }, orderBy: { serial: "asc" } });
  const parts = await readParts(tx);
  return {
    open,
    paused,
    waiting: Math.max(0, left - countOf(parts, "lines")),
    held: heldBy(parts),
    providers: providersOf(parts).map((provider) => {
      const own = parts.filter((part) => part.provider === provider);
      return { provider, lines: countOf(own, "lines"), answered: countOf(own, "answered") };
    }),
    items: rows.map((row) => viewOf(row, parts)),
  };
}
