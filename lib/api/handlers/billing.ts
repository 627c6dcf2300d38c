import { getBalance, listHolds } from "@/lib/billing/balance";
import { getBurnDown } from "@/lib/billing/burn-down";
import { listDebts } from "@/lib/billing/debts";
import { listEntries } from "@/lib/billing/entries";
import { createGrant, listGrants, listOpenGrants } from "@/lib/billing/grants";
import { createPayment, createWriteOff, reverseGrant } from "@/lib/billing/payments";
import { checkBooks, readProof } from "@/lib/booking/books/books";
import { putPreferences, readPreferences } from "@/lib/catalog/preferences";
import { reportsDb } from "@/lib/stores/postgres";
import { forTenant, type Handlers } from "./handler";

export const billingHandlers = {
  listGrants: forTenant(listGrants),
  createGrant: ({ params, body, headers }, tx) =>
    createGrant(tx, params.tenant, body, headers["idempotency-key"]),
  listOpenGrants: forTenant(listOpenGrants),
  reverseGrant: ({ params, body, headers }, tx) =>
    reverseGrant(tx, params, body.note, headers["idempotency-key"]),
  createPayment: ({ params, body, headers }, tx) =>
    createPayment(tx, params.tenant, body, headers["idempotency-key"]),
  createWriteOff: ({ params, body, headers }, tx) =>
    createWriteOff(tx, params.tenant, body, headers["idempotency-key"]),
  listDebts: ({ query }) => listDebts(reportsDb(), query),
  listHolds: ({ params }) => listHolds(params.tenant),
  getBurnDown: ({ params }) => getBurnDown(params.tenant),
  listEntries: forTenant(listEntries),
  getBalance: ({ params }) => getBalance(params.tenant),
  getAccounting: () => readPreferences(reportsDb(), "accounting"),
  putAccounting: ({ body }, tx) => putPreferences(tx, "accounting", body),
  getBooks: () => checkBooks(),
  getProof: () => readProof(),
} satisfies Partial<Handlers>;
