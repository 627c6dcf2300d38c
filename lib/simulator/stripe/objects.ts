/** Stripe's objects, with only the fields that Sluice reads or that a test looks at. */
export interface Objects {
  customer: { name?: string; email?: string; address?: Record<string, string> | "" };
  payment_method: {
    customer: string | null;
    card: { brand: string; last4: string; exp_month: number; exp_year: number } | null;
  };
  "checkout.session": {
    status: "open" | "complete" | "expired";
    payment_status: "unpaid" | "paid" | "no_payment_required";
    customer: string;
    amount_total: number;
    currency: string;
    url: string | null;
    payment_intent: string | null;
    invoice: string | null;
    params: SessionParams;
  };
  payment_intent: {
    status: "processing" | "succeeded" | "requires_payment_method" | "canceled";
    amount_received: number;
    currency: string;
    payment_method: string | null;
    last_payment_error: { message: string } | null;
  };
  invoice: {
    status: "draft" | "open" | "paid" | "void";
    customer: string;
    customer_name?: string;
    customer_address?: Objects["customer"]["address"];
    custom_fields: { name: string; value: string }[];
    currency: string;
    amount_due: number;
    lines: { data: { description: string; amount: number }[] };
    payments: { data: { status: string; payment: { payment_intent: string } }[] };
    hosted_invoice_url: string | null;
  };
  refund: { payment_intent: string; amount: number; status: "succeeded" | "failed" };
  dispute: { payment_intent: string; amount: number; status: string };
  event: { type: string; data: { object: object } };
}

export type Kind = keyof Objects;
export type Stored<K extends Kind> = Objects[K] & {
  id: string;
  object: K;
  created: number;
  livemode: boolean;
};

/** A form's fields, so numbers are strings and lists are keyed by position. */
export interface InvoiceParams {
  customer: string;
  currency: string;
  custom_fields?: Record<string, { name: string; value: string }>;
}

export interface SessionParams {
  customer: string;
  line_items: {
    0: { price_data: { currency: string; unit_amount: string; product_data: { name: string } } };
  };
  invoice_creation?: { invoice_data: Pick<InvoiceParams, "custom_fields"> };
  payment_method_options?: { card: { setup_future_usage: string } };
  success_url: string;
  cancel_url: string;
}

export const PREFIXES: Record<Kind, string> = {
  customer: "cus",
  payment_method: "pm",
  "checkout.session": "cs",
  payment_intent: "pi",
  invoice: "in",
  refund: "re",
  dispute: "du",
  event: "evt",
};

export class StripeFault extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly code?: string,
    readonly type = "invalid_request_error",
  ) {
    super(message);
  }
}
