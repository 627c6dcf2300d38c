import { randomBytes } from "node:crypto";
import {
  PREFIXES,
  StripeFault,
  type InvoiceParams,
  type Kind,
  type Objects,
  type SessionParams,
  type Stored,
} from "./objects";

const CARD = { brand: "visa", last4: "4242", exp_month: 12, exp_year: 2034 };
const DECLINED = "Your card was declined.";

/** One account at the stand-in: what its API does, and what buyers, banks and its owner do to it. */
export class StripeAccount {
  readonly objects = new Map<string, Stored<Kind>>();
  /** The customers whose saved cards are declined. */
  readonly declining = new Set<string>();
  url = "";

  constructor(
    private readonly livemode: boolean,
    private readonly onEvent: (event: Stored<"event">) => void,
  ) {}

  add<K extends Kind>(object: K, fields: Objects[K]): Stored<K> {
    const id = `${PREFIXES[object]}_${randomBytes(12).toString("hex")}`;
    const stored = { ...fields, id, object, created: Math.floor(Date.now() / 1000), livemode: this.livemode };
    this.objects.set(id, stored);
    return stored;
  }

  get<K extends Kind>(kind: K, id: string | null | undefined): Stored<K> {
    const found = this.objects.get(id ?? "");
    if (found?.object !== kind) throw new StripeFault(404, `No such ${kind}: '${id}'`, "resource_missing");
    return found as Stored<K>;
  }

  /** Oldest first. */
  all<K extends Kind>(kind: K): Stored<K>[] {
    return [...this.objects.values()].filter(({ object }) => object === kind) as Stored<K>[];
  }

  openSession(params: SessionParams): Stored<"checkout.session"> {
    const { currency, unit_amount } = params.line_items[0].price_data;
    if (currency === "usd" && Number(unit_amount) < 50)
      throw new StripeFault(400, "The total must be at least $0.50.", "amount_too_small");
    const session = this.add("checkout.session", {
      status: "open",
      payment_status: "unpaid",
      customer: this.get("customer", params.customer).id,
      amount_total: Number(unit_amount),
      currency,
      url: null,
      payment_intent: null,
      invoice: null,
      params,
    });
    session.url = `${this.url}/checkout/${session.id}`;
    return session;
  }

  /** The buyer pays by card, or by a debit that `settle` decides later. */
  pay(sessionId: string, by: "card" | "debit" = "card"): Stored<"checkout.session"> {
    const session = this.close(sessionId, "complete");
    const saves = by === "card" && session.params.payment_method_options;
    const method = { customer: saves ? session.customer : null, card: by === "card" ? CARD : null };
    session.payment_intent = this.addIntent(session.currency, this.add("payment_method", method).id).id;
    if (by === "card") this.collect(session);
    this.emit("checkout.session.completed", session);
    return session;
  }

  settle(sessionId: string, succeeds: boolean): void {
    const session = this.get("checkout.session", sessionId);
    if (succeeds) this.collect(session);
    else this.decline(this.get("payment_intent", session.payment_intent), "The bank refused the debit.");
    this.emit(`checkout.session.async_payment_${succeeds ? "succeeded" : "failed"}`, session);
  }

  expire(sessionId: string): void {
    this.emit("checkout.session.expired", this.close(sessionId, "expired"));
  }

  draftInvoice({ customer, currency, custom_fields = {} }: InvoiceParams): Stored<"invoice"> {
    return this.add("invoice", {
      status: "draft",
      customer: this.get("customer", customer).id,
      custom_fields: Object.values(custom_fields),
      currency,
      amount_due: 0,
      lines: { data: [] },
      payments: { data: [] },
      hosted_invoice_url: null,
    });
  }

  addLine(invoiceId: string, description: string, amount: number): void {
    const invoice = this.invoiceThatIs("draft", invoiceId);
    invoice.lines.data.push({ description, amount });
    invoice.amount_due += amount;
  }

  finalize(invoiceId: string, intentId?: string): Stored<"invoice"> {
    const invoice = this.invoiceThatIs("draft", invoiceId);
    const { name, address } = this.get("customer", invoice.customer);
    const payment_intent = intentId ?? this.addIntent(invoice.currency, null).id;
    return Object.assign(invoice, {
      status: "open",
      customer_name: name,
      customer_address: address,
      payments: { data: [{ status: "open", payment: { payment_intent } }] },
      hosted_invoice_url: `${this.url}/invoices/${invoice.id}`,
    });
  }

  payInvoice(invoiceId: string, methodId: string): Stored<"invoice"> {
    const invoice = this.invoiceThatIs("open", invoiceId);
    if (this.get("payment_method", methodId).customer !== invoice.customer)
      throw new StripeFault(400, "The payment method does not belong to this customer.");
    if (this.declining.has(invoice.customer)) {
      this.decline(this.intentOf(invoice), DECLINED);
      throw new StripeFault(402, DECLINED, "card_declined", "card_error");
    }
    return this.markPaid(invoice, methodId);
  }

  voidInvoice(invoiceId: string): Stored<"invoice"> {
    const invoice = this.invoiceThatIs("open", invoiceId);
    Object.assign(this.intentOf(invoice), { status: "canceled", last_payment_error: null });
    return Object.assign(invoice, { status: "void" });
  }

  refund(payment_intent: string, amount: number): Stored<"refund"> {
    return this.emit("refund.created", this.add("refund", { payment_intent, amount, status: "succeeded" }));
  }

  failRefund(id: string): void {
    this.emit("refund.failed", Object.assign(this.get("refund", id), { status: "failed" }));
  }

  dispute(payment_intent: string, amount: number, status = "needs_response"): Stored<"dispute"> {
    return this.emit("charge.dispute.created", this.add("dispute", { payment_intent, amount, status }));
  }

  closeDispute(id: string, status: "won" | "lost"): void {
    this.emit("charge.dispute.closed", Object.assign(this.get("dispute", id), { status }));
  }

  private emit<T extends object>(type: string, object: T): T {
    this.onEvent(this.add("event", { type, data: { object: structuredClone(object) } }));
    return object;
  }

  private close(sessionId: string, status: "complete" | "expired"): Stored<"checkout.session"> {
    const session = this.get("checkout.session", sessionId);
    if (session.status !== "open") throw new StripeFault(400, `This checkout is ${session.status}.`);
    return Object.assign(session, { status, url: null });
  }

  private collect(session: Stored<"checkout.session">): void {
    const { customer, currency, params, amount_total } = session;
    const invoice = this.draftInvoice({ customer, currency, ...params.invoice_creation?.invoice_data });
    this.addLine(invoice.id, params.line_items[0].price_data.product_data.name, amount_total);
    this.finalize(invoice.id, session.payment_intent!);
    Object.assign(session, { payment_status: "paid", invoice: params.invoice_creation ? invoice.id : null });
    this.markPaid(invoice, this.intentOf(invoice).payment_method);
  }

  private markPaid(invoice: Stored<"invoice">, payment_method: string | null): Stored<"invoice"> {
    const paid = { status: "succeeded", amount_received: invoice.amount_due, payment_method };
    Object.assign(this.intentOf(invoice), paid);
    invoice.status = invoice.payments.data[0]!.status = "paid";
    return this.emit("invoice.paid", invoice);
  }

  private addIntent(currency: string, payment_method: string | null): Stored<"payment_intent"> {
    const status = payment_method ? "processing" : "requires_payment_method";
    const untried = { amount_received: 0, last_payment_error: null };
    return this.add("payment_intent", { status, currency, payment_method, ...untried });
  }

  private decline(intent: Stored<"payment_intent">, message: string): void {
    Object.assign(intent, { status: "requires_payment_method", last_payment_error: { message } });
  }

  private intentOf(invoice: Stored<"invoice">): Stored<"payment_intent"> {
    return this.get("payment_intent", invoice.payments.data[0]?.payment.payment_intent);
  }

  private invoiceThatIs(status: "draft" | "open", id: string): Stored<"invoice"> {
    const invoice = this.get("invoice", id);
    if (invoice.status !== status) throw new StripeFault(400, `This invoice is ${invoice.status}.`);
    return invoice;
  }
}
