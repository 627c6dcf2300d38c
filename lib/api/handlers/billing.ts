import { getBalance, listEntries } from "@/lib/billing/balance";
import { createGrant, listGrants } from "@/lib/billing/grants";
import { checkBooks, readProof } from "@/lib/booking/books/books";
import { putPreferences, readPreferences } from "@/lib/catalog/preferences";
import { reportsDb } from "@/lib/stores/postgres";
import { forTenant, type Handlers } from "./handler";

export const billingHandlers = {
  listGrants: forTenant(listGrants),
  createGrant: ({ params, body, headers }, tx) =>
    createGrant(tx, params.tenant, body, headers["idempotency-key"]),
  listEntries: forTenant(listEntries),
  getBalance: ({ params }) => getBalance(params.tenant),
  getAccounting: () => readPreferences(reportsDb(), "accounting"),
  putAccounting: ({ body }, tx) => putPreferences(tx, "accounting", body),
  getBooks: () => checkBooks(),
  getProof: () => readProof(),
} satisfies Partial<Handlers>;
