import type { StripeAccount } from "./account";
import { StripeFault, type InvoiceParams, type Objects, type SessionParams, type Stored } from "./objects";

interface ListParams {
  payment_intent?: string;
  types?: Record<string, string>;
  created?: { gte: string };
  limit?: string;
  starting_after?: string;
}

type Params = Objects["customer"] &
  SessionParams &
  InvoiceParams &
  ListParams &
  Record<"invoice" | "description" | "amount" | "payment_method", string> & {
    expand?: Record<string, string>;
  };

/** Reads Stripe's form encoding, in which a[b][0]=c nests. */
function parseForm(text: string): Params {
  const root: Record<string, unknown> = Object.create(null);
  for (const [name, value] of new URLSearchParams(text)) {
    const path = name.replaceAll("]", "").split("[");
    const last = path.pop()!;
    path.reduce((parent, part) => (parent[part] ??= Object.create(null)) as typeof root, root)[last] = value;
  }
  return root as unknown as Params;
}

function listOf(oldestFirst: { id: string }[], { limit = "10", starting_after }: ListParams): object {
  const all = oldestFirst.toReversed();
  const rest = all.slice(all.findIndex(({ id }) => id === starting_after) + 1);
  return { object: "list", data: rest.slice(0, Number(limit)), has_more: rest.length > Number(limit) };
}

const expands = ({ expand = {} }: Params, field: string): boolean => Object.values(expand).includes(field);

function listOfPayment(kind: "refund" | "dispute"): Operation {
  return (account, params) =>
    listOf(
      account.all(kind).filter(({ payment_intent }) => payment_intent === params.payment_intent),
      params,
    );
}

type Operation = (account: StripeAccount, params: Params, id: string) => object;

const OPERATIONS: Record<string, Operation> = {
  "POST customers": (account, params) => account.add("customer", params),
  "POST customers/ID": (account, params, id) => Object.assign(account.get("customer", id), params),
  "POST checkout/sessions": (account, params) => account.openSession(params),
  "GET checkout/sessions/ID": (account, _params, id) => account.get("checkout.session", id),
  "GET payment_intents/ID": (account, params, id) => {
    const intent = account.get("payment_intent", id);
    if (!intent.payment_method || !expands(params, "payment_method")) return intent;
    return { ...intent, payment_method: account.get("payment_method", intent.payment_method) };
  },
  "POST payment_methods/ID/detach": (account, _params, id) =>
    Object.assign(account.get("payment_method", id), { customer: null }),
  "POST invoices": (account, params) => account.draftInvoice(params),
  "GET invoices/ID": (account, params, id) => {
    const { payments, ...invoice } = account.get("invoice", id);
    return expands(params, "payments") ? { ...invoice, payments } : invoice;
  },
  "POST invoiceitems": (account, { invoice, description, amount }) => {
    account.addLine(invoice, description, Number(amount));
    return { object: "invoiceitem", invoice };
  },
  "POST invoices/ID/finalize": (account, _params, id) => account.finalize(id),
  "POST invoices/ID/pay": (account, params, id) => account.payInvoice(id, params.payment_method),
  "POST invoices/ID/void": (account, _params, id) => account.voidInvoice(id),
  "GET refunds": listOfPayment("refund"),
  "GET disputes": listOfPayment("dispute"),
  "GET events": (account, params) => {
    const isWanted = ({ type, created }: Stored<"event">): boolean =>
      created >= Number(params.created?.gte ?? 0) && Object.values(params.types ?? [type]).includes(type);
    return listOf(account.all("event").filter(isWanted), params);
  },
};

export interface Answer {
  status: number;
  body: string;
}

export function answerOf({ status, message, code, type }: StripeFault): Answer {
  return { status, body: JSON.stringify({ error: { message, code, type } }) };
}

/** `path` is below /v1/. */
export function operate(account: StripeAccount, method: string, path: string, form: string): Answer {
  const id = /[a-z]+_[0-9a-f]{24}/.exec(path)?.[0];
  const operation = OPERATIONS[`${method} ${id ? path.replace(id, "ID") : path}`];
  try {
    if (!operation) throw new StripeFault(404, `The stand-in has no ${method} /v1/${path}.`);
    return { status: 200, body: JSON.stringify(operation(account, parseForm(form), id ?? "")) };
  } catch (error) {
    if (error instanceof StripeFault) return answerOf(error);
    throw error;
  }
}
