import { isDeepStrictEqual } from "node:util";
import type { AuditQuery, AuditRow } from "@/lib/contracts/audit";
import { belowCursor, toPage, type Page } from "@/lib/contracts/pages";
import type { Transaction } from "@/lib/stores/postgres";
import type { Author, Change } from "./change";

/** A request that changed nothing, such as a repeated grant, leaves no row. */
export async function writeAuditRows(
  tx: Transaction,
  author: Author,
  changes: Change<unknown>[],
): Promise<void> {
  const data = changes
    .filter(({ before, after }) => !isDeepStrictEqual(before, after))
    .map(({ subject, tenantId, before, after }) => ({
      ...author,
      subject,
      tenantId,
      before: before ?? undefined,
      after: after ?? undefined,
    }));
  if (data.length > 0) await tx.auditRow.createMany({ data });
}

export async function listAuditRows(tx: Transaction, query: AuditQuery): Promise<Page<AuditRow>> {
  const rows = await tx.auditRow.findMany({
    where: { tenantId: query.tenant, id: belowCursor(query.cursor) },
    orderBy: { id: "desc" },
    take: query.limit + 1,
  });
  const items = rows.map(({ id, tenantId, createdAt, ...row }) => ({
    ...row,
    id: String(id),
    tenant: tenantId,
    createdAt: createdAt.toISOString(),
  }));
  return toPage(items, query.limit, (row) => row.id);
}
