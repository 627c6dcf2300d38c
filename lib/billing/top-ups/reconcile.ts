import { tenantDocument } from "@/lib/contracts/documents";
import { formatPrice, fromUnits } from "@/lib/core/currencies";
import { DAY_MS } from "@/lib/core/time";
import { commitAndPublish, recordChange } from "@/lib/publishing/commit";
import type { TopUp as TopUpRow } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { pauseAutomatic } from "./automatic";
import { followReturns, grantCredit } from "./credit";
import { tellOfChange } from "./notices";
import { readTopUp, type Payment, type Reading } from "./reading";
import { changeOf, lockTopUp, UNDECIDED } from "./rows";
import { isMissing, readStripeSettings, withStripe } from "./stripe";

async function objectionTo(tx: Transaction, row: TopUpRow, payment: Payment | null): Promise<string | null> {
  if (!payment) return "Stripe closed the order without a payment.";
  const { amount, currency, live } = payment;
  if (amount !== row.price || currency !== row.currency)
    return `Stripe took ${formatPrice(fromUnits(amount, currency), currency)}, which is not the order's price.`;
  if (!live && !(await readStripeSettings(tx)).creditTestPayments) return "Test payments buy no credit.";
  return null;
}

async function saveCard(tx: Transaction, { tenantId, saveCard }: TopUpRow, payment: Payment): Promise<void> {
  if (!saveCard || !payment.savedCard?.customerId) return;
  const { customerId, ...data } = payment.savedCard;
  await tx.payer.updateMany({ where: { tenantId, customerId }, data });
}

/** Posts to the ledger what `reading` calls for, and returns the row as it is to be. */
async function follow(tx: Transaction, before: TopUpRow, reading: Reading, nowMs: number): Promise<TopUpRow> {
  if (reading.status !== "paid")
    return UNDECIDED.includes(before.status) ? { ...before, ...reading } : before;
  const { payment, invoiceId } = reading;
  const { refunded, disputed } = payment ?? before;
  const row = { ...before, invoiceId, paymentId: payment?.id ?? before.paymentId, refunded, disputed };
  if (row.status === "withheld") return row;
  if (row.status !== "credited") {
    row.problem = await objectionTo(tx, row, payment);
    if (row.problem) return { ...row, status: "withheld" };
    row.grantIds = await grantCredit(tx, row, row.credit, nowMs);
    row.status = "credited";
    row.creditedAt = new Date(nowMs);
    await saveCard(tx, row, payment!);
  }
  return { ...row, ...(await followReturns(tx, row, nowMs)) };
}

function reasonToPause(before: TopUpRow, after: TopUpRow): string | null {
  // Otherwise the fall in the balance would charge the card again at once.
  if (after.reversed > before.reversed) return "A payment was refunded or charged back.";
  return after.source === "automatic" && after.status !== before.status && !UNDECIDED.includes(after.status)
    ? after.problem
    : null;
}

/** `before` is from `lockTopUp`. */
async function applyReading(
  tx: Transaction,
  before: TopUpRow,
  reading: Reading,
  nowMs = Date.now(),
): Promise<void> {
  const { serial, readings, checkAt, ...data } = await follow(tx, before, reading, nowMs);
  // Stripe makes a checkout's invoice a little after the payment.
  const awaitsInvoice = !data.invoiceId && data.creditedAt && nowMs < data.creditedAt.getTime() + DAY_MS;
  const waiting = UNDECIDED.includes(data.status) || awaitsInvoice;
  const after = await tx.topUp.update({
    where: { id: before.id },
    data: { ...data, checkAt: waiting ? (checkAt ?? new Date()) : null },
  });
  const moved = after.status !== before.status || after.reversed !== before.reversed;
  const action = after.status === before.status ? "top-up.update" : "top-up.settle";
  const change = changeOf(before, after, moved ? [tenantDocument(after.tenantId)] : []);
  await recordChange(tx, { actor: "stripe", action }, change);
  await tellOfChange(tx, before, after);
  const reason = reasonToPause(before, after);
  if (reason) await pauseAutomatic(tx, after.tenantId, reason);
}

/** For an order that Stripe has not been asked to collect. */
export async function abandon(id: string, reading: Reading): Promise<void> {
  await db().$transaction(async (tx) => applyReading(tx, await lockTopUp(tx, id), reading));
}

/**
 * Reads a top-up from Stripe, and brings its row and the ledger in step with that in one transaction.
 * Webhooks and polls only say when to do so, which is why neither their number nor their order matters.
 * `pastMs` is for history that is made up, as the demo's is.
 */
export async function reconcile(id: string, pastMs?: number): Promise<void> {
  const seen = await db().topUp.update({ where: { id }, data: { readings: { increment: 1 } } });
  const reading = await withStripe((stripe) =>
    readTopUp(stripe, seen).catch((error: unknown): Reading => {
      if (isMissing(error)) return { status: "failed", problem: "Stripe no longer knows this order." };
      throw error;
    }),
  );
  const { result: done } = await commitAndPublish(async (tx) => {
    const row = await lockTopUp(tx, id);
    // Another reading came between. If it began later it has seen all that called for this one.
    if (row.applied !== seen.applied) return row.applied > seen.readings;
    await applyReading(tx, { ...row, applied: seen.readings }, reading, pastMs);
    return true;
  });
  if (!done) await reconcile(id, pastMs);
}
