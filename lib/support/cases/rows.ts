import { NOBODY, type Case, type CaseDetail, type CaseMessage, type CaseQuery } from "@/lib/contracts/cases";
import { toPage, type Page } from "@/lib/contracts/pages";
import { type Refund } from "@/lib/contracts/refunds";
import { SluiceError } from "@/lib/core/errors";
import { formatDecimal, type Nanos } from "@/lib/core/money";
import type { CaseMessage as MessageRow, Prisma, Refund as RefundRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";

export const WITH_REFUNDS = { refunds: { orderBy: { createdAt: "asc" } } } as const;
export type CaseRow = Prisma.CaseGetPayload<{ include: typeof WITH_REFUNDS }>;

/** Who acts on a case. */
export interface Party {
  actor: string;
  isOperator: boolean;
  /** The person behind a session or token. SLUICE_ADMIN_TOKEN has none. */
  person: { id: string; email: string } | null;
}

export const subjectOf = ({ tenantId, id }: CaseRow): string => `tenants/${tenantId}/cases/${id}`;

export function refundedIn({ refunds }: Pick<CaseRow, "refunds">): Nanos {
  return refunds.reduce((sum, { status, amount }) => (status === "posted" ? sum + amount : sum), 0n);
}

export function pendingIn({ refunds }: Pick<CaseRow, "refunds">): RefundRow | undefined {
  return refunds.find(({ status }) => status === "pending");
}

export function viewOf(row: Omit<CaseRow, "callIds">): Case {
  return {
    id: row.id,
    tenant: row.tenantId,
    kind: row.kind as Case["kind"],
    title: row.title,
    period: row.kind === "period" ? { from: row.from!.toISOString(), to: row.to!.toISOString() } : null,
    topUp: row.topUpId,
    callCount: row.calls,
    amount: formatDecimal(row.amount),
    refunded: formatDecimal(refundedIn(row)),
    status: row.status as Case["status"],
    awaitsApproval: pendingIn(row) !== undefined,
    owner: row.owner,
    createdAt: row.createdAt.toISOString(),
    resolvedAt: row.resolvedAt?.toISOString() ?? null,
  };
}

export function refundView(row: RefundRow): Refund {
  return {
    id: row.id,
    case: row.caseId,
    amount: formatDecimal(row.amount),
    status: row.status as Refund["status"],
    entry: row.entrySeq === null ? null : Number(row.entrySeq),
    reason: row.reason,
    requestedBy: row.requestedBy,
    decidedBy: row.decidedBy,
    decision: row.decision,
    createdAt: row.createdAt.toISOString(),
    decidedAt: row.decidedAt?.toISOString() ?? null,
  };
}

export function messageView({ id, kind, author, text, createdAt }: MessageRow): CaseMessage {
  return {
    id: String(id),
    kind: kind as CaseMessage["kind"],
    author,
    text,
    createdAt: createdAt.toISOString(),
  };
}

function statusFilter(status: CaseQuery["status"]): Prisma.CaseWhereInput {
  if (status === "approval") return { status: { not: "resolved" }, refunds: { some: { status: "pending" } } };
  return { status: status === "unresolved" ? { in: ["open", "answered"] } : status };
}

export async function listCases(tx: Transaction, query: CaseQuery): Promise<Page<Case>> {
  const { tenant, status, owner, order, cursor, limit } = query;
  const rows = await tx.case.findMany({
    where: {
      ...statusFilter(status),
      tenantId: tenant,
      owner: owner === NOBODY ? null : owner,
      serial: cursor === undefined ? undefined : { [order === "oldest" ? "gt" : "lt"]: BigInt(cursor) },
    },
    omit: { callIds: true },
    include: WITH_REFUNDS,
    orderBy: { serial: order === "oldest" ? "asc" : "desc" },
    take: limit + 1,
  });
  const page = toPage(rows, limit, ({ serial }) => String(serial));
  return { ...page, items: page.items.map(viewOf) };
}

export async function requireCase(tx: Transaction, id: string, tenantId?: string): Promise<CaseRow> {
  const row = await tx.case.findFirst({ where: { id, tenantId }, include: WITH_REFUNDS });
  if (!row) throw new SluiceError("not_found", `There is no case ${id}.`);
  return row;
}

/** All changes to one tenant's cases take turns, since their limits are counted over all of them. */
export function lockCasesOf(tx: Transaction, tenantId: string): Promise<void> {
  return lockAlone(tx, `cases/${tenantId}`);
}

/** Reads it as it is once the lock is taken. */
export async function lockCase(tx: Transaction, id: string, tenantId?: string): Promise<CaseRow> {
  await lockCasesOf(tx, (await requireCase(tx, id, tenantId)).tenantId);
  return requireCase(tx, id);
}

export async function readCase(tx: Transaction, id: string): Promise<CaseDetail> {
  const row = await requireCase(tx, id);
  const messages = await tx.caseMessage.findMany({ where: { caseId: id }, orderBy: { id: "asc" } });
  return {
    ...viewOf(row),
    calls: row.callIds,
    digest: row.digest,
    messages: messages.map(messageView),
    refunds: row.refunds.map(refundView),
  };
}

/** `tx` is from `withTenant`, whose row-level security hides notes and the refunds that are not posted. */
export async function readTenantsCase(tx: Transaction, id: string): Promise<CaseDetail> {
  const detail = await readCase(tx, id);
  const messages = detail.messages.map((each) => (each.kind === "tenant" ? each : { ...each, author: null }));
  return { ...detail, messages };
}
