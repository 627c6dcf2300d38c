import type { Change } from "@/lib/audit/change";
import { belowCursor, toPage, type Page } from "@/lib/contracts/pages";
import type { TopUp, TopUpQuery } from "@/lib/contracts/top-ups";
import { fromUnits } from "@/lib/core/currencies";
import { SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { formatDecimal } from "@/lib/core/money";
import { lockAccount } from "@/lib/ledger/accounts";
import type { Pack as PackRow, Prisma, TopUp as TopUpRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";

/** The statuses that Stripe has yet to decide. */
export const UNDECIDED = ["open", "processing"];

export function viewOf(row: TopUpRow): TopUp {
  return {
    id: row.id,
    tenant: row.tenantId,
    source: row.source as TopUp["source"],
    status: row.status as TopUp["status"],
    credit: formatDecimal(row.credit),
    price: fromUnits(row.price, row.currency),
    currency: row.currency,
    refunded: fromUnits(row.refunded, row.currency),
    disputed: fromUnits(row.disputed, row.currency),
    reversed: formatDecimal(row.reversed - row.lapsed),
    note: row.note,
    problem: row.problem,
    grant: row.grantIds[0] ?? null,
    hasInvoice: row.invoiceId !== null && row.status === "credited",
    orderedBy: row.orderedBy,
    stripePayment: row.paymentId,
    createdAt: row.createdAt.toISOString(),
  };
}

export function changeOf(before: TopUpRow | null, after: TopUpRow, documents: string[] = []): Change<TopUp> {
  const { tenantId, id } = after;
  const result = viewOf(after);
  const subject = `tenants/${tenantId}/top-ups/${id}`;
  return { result, subject, tenantId, before: before && viewOf(before), after: result, documents };
}

/** Of all tenants, without `tenantId`. */
export async function listTopUps(
  tx: Transaction,
  tenantId: string | undefined,
  { status, cursor, limit }: TopUpQuery,
): Promise<Page<TopUp>> {
  const rows = await tx.topUp.findMany({
    where: { tenantId, status, serial: belowCursor(cursor) },
    orderBy: { serial: "desc" },
    take: limit + 1,
  });
  const page = toPage(rows, limit, ({ serial }) => String(serial));
  return { ...page, items: page.items.map(viewOf) };
}

export async function requireTopUp(tx: Transaction, id: string, tenantId?: string): Promise<TopUpRow> {
  const row = await tx.topUp.findFirst({ where: { id, tenantId } });
  if (!row) throw new SluiceError("not_found", `There is no top-up ${id}.`);
  return row;
}

/** Takes its account's lock, and reads it as it is then. */
export async function lockTopUp(tx: Transaction, id: string): Promise<TopUpRow> {
  await lockAccount(tx, (await requireTopUp(tx, id)).tenantId);
  return requireTopUp(tx, id);
}

export interface Orderer {
  tenantId: string;
  orderedBy: string;
  idempotencyKey?: string;
}

/** Takes the account's lock, so that a racing request with the same key has either committed or not begun. */
export async function findRepeat(
  tx: Transaction,
  { tenantId, idempotencyKey }: Orderer,
  isSame: (row: TopUpRow) => boolean,
): Promise<TopUpRow | null> {
  await lockAccount(tx, tenantId);
  const row = idempotencyKey ? await tx.topUp.findFirst({ where: { tenantId, idempotencyKey } }) : null;
  if (!row || isSame(row)) return row;
  const message = `This Idempotency-Key already made top-up ${row.id}, which differs from this one.`;
  throw new SluiceError("conflict", message, "idempotency-key");
}

export function orderOf(
  { id: packId, ...terms }: PackRow,
  orderer: Orderer,
  source: TopUp["source"],
): Prisma.TopUpCreateInput {
  const now = new Date();
  return {
    id: newId("topup"),
    ...orderer,
    source,
    status: "open",
    packId,
    ...terms,
    createdAt: now,
    checkAt: now,
  };
}
