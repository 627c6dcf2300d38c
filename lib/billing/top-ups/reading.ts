import type Stripe from "stripe";
import type { SavedCard } from "@/lib/contracts/top-ups";
import type { TopUp as TopUpRow } from "@/lib/stores/generated/client";

export interface Payment {
  id: string;
  amount: bigint;
  currency: string;
  live: boolean;
  refunded: bigint;
  disputed: bigint;
  savedCard: { cardId: string; card: SavedCard; customerId: string | null } | null;
}

/** What Stripe says of a top-up. An order that is paid has no `payment` if no money was asked for. */
export type Reading =
  | { status: "open" | "processing" | "expired" }
  | { status: "failed"; problem: string }
  | { status: "paid"; invoiceId: string | null; payment: Payment | null };

const ALL = { limit: 1000 };
/** An inquiry, whose status begins with "warning", withdraws nothing. */
const WITHDRAWN = ["needs_response", "under_review", "appeal_needs_response", "appeal_under_review", "lost"];

const idOf = (named: string | { id: string } | null | undefined): string | null =>
  typeof named === "string" ? named : (named?.id ?? null);
const total = (parts: { amount: number }[]): bigint =>
  parts.reduce((sum, { amount }) => sum + BigInt(amount), 0n);

function isWithdrawn({ status, balance_transactions }: Stripe.Dispute): boolean {
  return status === "prevented" ? total(balance_transactions) < 0n : WITHDRAWN.includes(status);
}

async function readIntent(stripe: Stripe, id: string | null): Promise<Stripe.PaymentIntent | null> {
  return id ? stripe.paymentIntents.retrieve(id, { expand: ["payment_method"] }) : null;
}

async function readPayment(stripe: Stripe, intent: Stripe.PaymentIntent | null): Promise<Payment | null> {
  if (intent?.status !== "succeeded") return null;
  const query = { payment_intent: intent.id, limit: 100 };
  const [refunds, disputes] = await Promise.all([
    stripe.refunds.list(query).autoPagingToArray(ALL),
    stripe.disputes.list(query).autoPagingToArray(ALL),
  ]);
  const method = intent.payment_method as Stripe.PaymentMethod | null;
  const card = method?.card;
  return {
    id: intent.id,
    amount: BigInt(intent.amount_received),
    currency: intent.currency.toUpperCase(),
    live: intent.livemode,
    refunded: total(refunds.filter(({ status }) => status !== "failed" && status !== "canceled")),
    disputed: total(disputes.filter(isWithdrawn)),
    savedCard: card
      ? {
          cardId: method.id,
          customerId: idOf(method.customer),
          card: { brand: card.brand, last4: card.last4, expMonth: card.exp_month, expYear: card.exp_year },
        }
      : null,
  };
}

async function readCheckout(stripe: Stripe, sessionId: string): Promise<Reading> {
  const session = await stripe.checkout.sessions.retrieve(sessionId);
  if (session.status !== "complete") return { status: session.status === "expired" ? "expired" : "open" };
  const intent = await readIntent(stripe, idOf(session.payment_intent));
  if (session.payment_status !== "unpaid" && intent?.status !== "processing")
    return { status: "paid", invoiceId: idOf(session.invoice), payment: await readPayment(stripe, intent) };
  if (intent?.status !== "requires_payment_method" && intent?.status !== "canceled")
    return { status: "processing" };
  return { status: "failed", problem: intent.last_payment_error?.message ?? "The payment failed." };
}

export async function readInvoice(
  stripe: Stripe,
  id: string,
): Promise<{ invoice: Stripe.Invoice; intent: Stripe.PaymentIntent | null }> {
  const invoice = await stripe.invoices.retrieve(id, { expand: ["payments"] });
  const payments = invoice.payments?.data ?? [];
  const chosen = payments.find(({ status }) => status === "paid") ?? payments[0];
  return { invoice, intent: await readIntent(stripe, idOf(chosen?.payment.payment_intent)) };
}

export async function readTopUp(stripe: Stripe, row: TopUpRow): Promise<Reading> {
  if (row.sessionId) return readCheckout(stripe, row.sessionId);
  if (!row.invoiceId) return { status: "open" };
  const { invoice, intent } = await readInvoice(stripe, row.invoiceId);
  if (invoice.status === "paid")
    return { status: "paid", invoiceId: row.invoiceId, payment: await readPayment(stripe, intent) };
  if (invoice.status === "void" || invoice.status === "uncollectible")
    return { status: "failed", problem: row.problem ?? "The saved card could not be charged." };
  return { status: intent?.status === "processing" ? "processing" : "open" };
}
