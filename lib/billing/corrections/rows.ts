import type { Correction } from "@/lib/contracts/corrections";
import { SluiceError } from "@/lib/core/errors";
import { formatDecimal } from "@/lib/core/money";
import type { CallSet } from "@/lib/ledger/adjustments";
import { Prisma, type Correction as CorrectionRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";

export async function readRow(tx: Transaction, id: string): Promise<CorrectionRow> {
  const row = await tx.correction.findUnique({ where: { id } });
  if (!row) throw new SluiceError("not_found", `There is no correction ${id}.`);
  return row;
}

export async function lockRow(tx: Transaction, id: string): Promise<CorrectionRow> {
  await lockAlone(tx, id);
  return readRow(tx, id);
}

export function spanOf({ startsAt, endsAt }: CorrectionRow): CallSet {
  return { fromMs: startsAt.getTime(), toMs: endsAt.getTime() };
}

/** The condition on `calls` for those of its tenant, if it has one. */
export function ofItsTenant({ agreedWith }: CorrectionRow): Prisma.Sql {
  return agreedWith === null ? Prisma.sql`true` : Prisma.sql`tenant_id = ${agreedWith}`;
}

/** The other corrections of the same model whose spans meet this one's. */
export function overlapping({ id, modelId, startsAt, endsAt }: CorrectionRow): Prisma.CorrectionWhereInput {
  return { id: { not: id }, modelId, startsAt: { lt: endsAt }, endsAt: { gt: startsAt } };
}

export function viewOf(row: CorrectionRow): Correction {
  return {
    id: row.id,
    model: row.modelId,
    tenant: row.agreedWith,
    from: row.startsAt.toISOString(),
    to: row.endsAt.toISOString(),
    rates: row.rates as unknown as Correction["rates"],
    route: row.route as unknown as Correction["route"],
    note: row.note,
    status: row.status as Correction["status"],
    difference: formatDecimal(row.difference),
    chargeMore: row.chargeMore,
    createdAt: row.createdAt.toISOString(),
    postedAt: row.postedAt?.toISOString() ?? null,
  };
}
