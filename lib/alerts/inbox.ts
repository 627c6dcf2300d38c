import { changeAt, type Change } from "@/lib/audit/change";
import { MOST_UNREAD, type Alert, type AlertQuery } from "@/lib/contracts/alerts";
import { belowCursor, toPage, type Page } from "@/lib/contracts/pages";
import type { Principal } from "@/lib/contracts/permissions";
import type { Alert as AlertRow, Prisma } from "@/lib/stores/generated/client";
import { reportsDb, type Transaction } from "@/lib/stores/postgres";

/** Whose inbox, and who is reading it. */
export interface Inbox {
  /** Null for the operator's. */
  tenantId: string | null;
  principal: Principal;
}

const STATES: Record<Alert["state"], Prisma.AlertWhereInput> = {
  firing: { lasts: true, resolvedAt: null },
  resolved: { resolvedAt: { not: null } },
  event: { lasts: false },
};

export function pathOf({ path, ofTenant, tenantId }: AlertRow, inPortal: boolean): string | null {
  return path !== null && ofTenant ? `${inPortal ? "/portal" : "/tenants"}/${tenantId}${path}` : path;
}

const alertsIn = ({ tenantId }: Inbox): Prisma.AlertWhereInput =>
  tenantId ? { tenantId, forTenant: true } : { forOperator: true };
const markOf = ({ tenantId, principal }: Inbox): { reader: string; inbox: string } => ({
  reader: principal.user?.id ?? principal.actor,
  inbox: tenantId ?? "",
});

/** Marks are no tenant's, so they cannot be read under row-level security. */
export async function readUpTo(inbox: Inbox): Promise<bigint> {
  return (await reportsDb().inboxMark.findUnique({ where: { reader_inbox: markOf(inbox) } }))?.upTo ?? 0n;
}

export async function listAlerts(
  tx: Transaction,
  inbox: Inbox,
  upTo: bigint,
  query: AlertQuery,
): Promise<Page<Alert>> {
  const { tenant, kind, state, cursor, limit } = query;
  const rows = await tx.alert.findMany({
    where: {
      tenantId: tenant,
      kind,
      id: belowCursor(cursor),
      ...(state && STATES[state]),
      ...alertsIn(inbox),
    },
    orderBy: { id: "desc" },
    take: limit + 1,
  });
  const alerts = rows.map((row): Alert => ({
    id: String(row.id),
    kind: row.kind,
    tenant: row.tenantId,
    state: row.resolvedAt ? "resolved" : row.lasts ? "firing" : "event",
    title: row.title,
    text: row.text,
    path: pathOf(row, !inbox.principal.role),
    facts: row.facts as Alert["facts"],
    unread: row.id > upTo,
    firedAt: row.firedAt.toISOString(),
    resolvedAt: row.resolvedAt?.toISOString() ?? null,
  }));
  return toPage(alerts, limit, ({ id }) => id);
}

export async function countUnread(tx: Transaction, inbox: Inbox, upTo: bigint): Promise<{ unread: number }> {
  return {
    unread: await tx.alert.count({ where: { ...alertsIn(inbox), id: { gt: upTo } }, take: MOST_UNREAD }),
  };
}

/** A mark never moves back, nor past the alerts that there are. */
export async function markRead(
  tx: Transaction,
  inbox: Inbox,
  lastId: string,
): Promise<Change<{ unread: number }>> {
  const last = await tx.alert.findFirst({
    where: { ...alertsIn(inbox), id: { lte: BigInt(lastId) } },
    orderBy: { id: "desc" },
  });
  const mark = markOf(inbox);
  const [row] = await tx.$queryRaw<{ up_to: bigint }[]>`
    INSERT INTO inbox_marks (reader, inbox, up_to) VALUES (${mark.reader}, ${mark.inbox}, ${last?.id ?? 0n})
    ON CONFLICT (reader, inbox) DO UPDATE SET up_to = greatest(inbox_marks.up_to, excluded.up_to) RETURNING up_to`;
  return {
    result: await countUnread(tx, inbox, row!.up_to),
    ...changeAt(inbox.tenantId, "alerts"),
    before: null,
    after: { upTo: String(row!.up_to) },
  };
}
