import { isDeepStrictEqual } from "node:util";
import type { AuditQuery, AuditRow } from "@/lib/contracts/audit";
import { CURSOR_ERROR } from "@/lib/contracts/fields";
import { toPage, type Page } from "@/lib/contracts/pages";
import { invalidField } from "@/lib/core/errors";
import type { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { insertRows } from "@/lib/stores/rows";
import type { Audited, Author } from "./change";

/** A request that changed nothing, such as a repeated grant, leaves no row. */
export async function writeAuditRows(tx: Transaction, author: Author, changes: Audited[]): Promise<void> {
  const createdAt = new Date();
  const data = changes
    .filter(({ before, after }) => !isDeepStrictEqual(before, after))
    .map(({ subject, tenantId, before, after }) => ({
      ...author,
      subject,
      tenantId,
      before,
      after,
      createdAt,
    }));
  await insertRows(tx, "audit_rows", data);
}

/** The rows that follow the row `cursor`. The first bound is the one that an index can seek to. */
async function after(tx: Transaction, cursor: string): Promise<Prisma.AuditRowWhereInput> {
  const id = BigInt(cursor);
  const row = await tx.auditRow.findUnique({ where: { id }, select: { createdAt: true } });
  if (!row) throw invalidField("cursor", CURSOR_ERROR);
  return {
    createdAt: { lte: row.createdAt },
    OR: [{ createdAt: { lt: row.createdAt } }, { id: { lt: id } }],
  };
}

/** Ordered by time, like the index of each filter, so a range far back costs no more than the newest page. */
export async function listAuditRows(tx: Transaction, query: AuditQuery): Promise<Page<AuditRow>> {
  const { actor, action, tenant, from, to, cursor } = query;
  const rows = await tx.auditRow.findMany({
    where: {
      actor: actor && /^[^:]+@/.test(actor) ? `user:${actor.toLowerCase()}` : actor,
      action,
      tenantId: tenant,
      createdAt: { gte: from, lt: to },
      AND: cursor ? await after(tx, cursor) : undefined,
    },
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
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
