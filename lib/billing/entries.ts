import type { EntriesQuery, Entry } from "@/lib/contracts/billing";
import { belowCursor, toPage, type Page } from "@/lib/contracts/pages";
import type { EntryKind, GrantKind } from "@/lib/core/entries";
import { formatDecimal } from "@/lib/core/money";
import type { Entry as EntryRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";

async function viewsOf(tx: Transaction, rows: EntryRow[]): Promise<Entry[]> {
  const moved = await tx.grant.findMany({
    where: { id: { in: [...new Set(rows.flatMap((row) => row.grantIds))] } },
    select: { id: true, kind: true, entrySeq: true },
  });
  const grants = new Map(
    moved.map(({ id, kind, entrySeq }) => [id, { id, kind: kind as GrantKind, entry: Number(entrySeq) }]),
  );
  const refunded = rows.filter(({ kind }) => kind === "refund");
  const refunds = await tx.adjustment.groupBy({
    by: ["entrySeq", "source"],
    where: { OR: refunded.map(({ tenantId, seq }) => ({ tenantId, entrySeq: seq })) },
  });
  return rows.map((row) => ({
    seq: Number(row.seq),
    kind: row.kind as EntryKind,
    debit: row.debit,
    credit: row.credit,
    amount: formatDecimal(row.amount),
    balanceAfter: formatDecimal(row.balanceAfter),
    grants: row.grantIds.map((id, index) => ({
      ...grants.get(id)!,
      amount: formatDecimal(row.moved[index]!),
    })),
    note: row.note,
    case: refunds.find(({ entrySeq }) => entrySeq === row.seq)?.source ?? null,
    reason: row.kind.startsWith("correction_") ? row.note : null,
    effectiveAt: row.effectiveAt.toISOString(),
    createdAt: row.createdAt.toISOString(),
  }));
}

export async function listEntries(
  tx: Transaction,
  tenantId: string,
  query: EntriesQuery,
): Promise<Page<Entry>> {
  const rows = await tx.entry.findMany({
    where: { tenantId, kind: query.kind, seq: belowCursor(query.cursor) },
    orderBy: { seq: "desc" },
    take: query.limit + 1,
  });
  return toPage(await viewsOf(tx, rows), query.limit, (entry) => entry.seq);
}

export async function readEntry(tx: Transaction, tenantId: string, seq: bigint): Promise<Entry> {
  return (await viewsOf(tx, [await tx.entry.findFirstOrThrow({ where: { tenantId, seq } })]))[0]!;
}
