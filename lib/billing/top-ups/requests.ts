import type { Change } from "@/lib/audit/change";
import { tenantDocument } from "@/lib/contracts/documents";
import { roleIn, type Principal } from "@/lib/contracts/permissions";
import type { RequestInput, TopUp } from "@/lib/contracts/top-ups";
import { toUnits } from "@/lib/core/currencies";
import { SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import type { TopUp as TopUpRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { grantCredit } from "./credit";
import { tellOfChange } from "./notices";
import { changeOf, findRepeat, lockTopUp, type Orderer } from "./rows";

const MOST_WAITING = 5;

const paying = (dollars: string): Pick<TopUpRow, "price" | "paid"> => ({
  price: toUnits(dollars, "USD"),
  paid: parseDecimal(dollars),
});

export async function requestTopUp(
  tx: Transaction,
  orderer: Orderer,
  { amount, note = null }: RequestInput,
): Promise<Change<TopUp>> {
  const asked = { source: "request", credit: parseDecimal(amount), note };
  const repeat = await findRepeat(
    tx,
    orderer,
    (row) => row.source === asked.source && row.credit === asked.credit && row.note === note,
  );
  if (repeat) return changeOf(repeat, repeat);
  if ((await tx.topUp.count({ where: { tenantId: orderer.tenantId, status: "requested" } })) >= MOST_WAITING)
    throw new SluiceError("conflict", `${MOST_WAITING} requests are waiting for an answer already.`);
  const row = await tx.topUp.create({
    data: {
      id: newId("topup"),
      ...orderer,
      ...asked,
      ...paying(amount),
      currency: "USD",
      status: "requested",
    },
  });
  await tellOfChange(tx, null, row);
  return changeOf(null, row);
}

function requireWaiting({ id, source, status }: TopUpRow): void {
  if (status === "requested") return;
  const reason = source === "request" ? `has been ${status} already` : "is paid through Stripe";
  throw new SluiceError("conflict", `Top-up ${id} ${reason}.`);
}

async function decide(tx: Transaction, before: TopUpRow, data: Partial<TopUpRow>): Promise<Change<TopUp>> {
  const after = await tx.topUp.update({ where: { id: before.id }, data });
  await tellOfChange(tx, before, after);
  return changeOf(before, after, [tenantDocument(after.tenantId)]);
}

export async function approveTopUp(
  tx: Transaction,
  id: string,
  approver: Principal,
  paid?: string,
): Promise<Change<TopUp>> {
  const row = await lockTopUp(tx, id);
  const payment = paying(paid ?? formatDecimal(row.credit));
  if (row.source === "request" && row.status === "credited" && row.paid === payment.paid)
    return changeOf(row, row);
  requireWaiting(row);
  if (approver.actor === row.orderedBy && roleIn(approver, row.tenantId))
    throw new SluiceError(
      "forbidden",
      "Someone else must approve a request that you made for your own tenant.",
    );
  const grantIds = await grantCredit(tx, { ...row, ...payment }, row.credit, Date.now());
  return decide(tx, row, { ...payment, grantIds, status: "credited", creditedAt: new Date() });
}

export async function declineTopUp(tx: Transaction, id: string, reason: string): Promise<Change<TopUp>> {
  const row = await lockTopUp(tx, id);
  if (row.status === "declined") return changeOf(row, row);
  requireWaiting(row);
  return decide(tx, row, { status: "declined", problem: reason });
}
