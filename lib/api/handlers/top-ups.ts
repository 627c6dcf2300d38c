import { deleteAutomatic, putAutomatic } from "@/lib/billing/top-ups/automatic";
import { putBillingDetails, readBillingDetails } from "@/lib/billing/top-ups/billing-details";
import { deleteCard } from "@/lib/billing/top-ups/cards";
import { checkoutLink, invoiceLink, orderTopUp } from "@/lib/billing/top-ups/checkout";
import { receiveEvent } from "@/lib/billing/top-ups/events";
import { readOptions } from "@/lib/billing/top-ups/options";
import { deletePack, listPacks, putPack } from "@/lib/billing/top-ups/packs";
import { approveTopUp, declineTopUp, requestTopUp } from "@/lib/billing/top-ups/requests";
import { listTopUps, requireTopUp, viewOf, type Orderer } from "@/lib/billing/top-ups/rows";
import { putStripeSettings, readStripeSettings } from "@/lib/billing/top-ups/stripe";
import type { ParsedInput } from "@/lib/contracts/route";
import type { Routes } from "@/lib/contracts/routes";
import type { TopUp as TopUpRow } from "@/lib/stores/generated/client";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { forTenant, inTenant, type Handlers } from "./handler";

function ordererOf({ params, principal, headers }: Omit<ParsedInput<Routes["orderTopUp"]>, "body">): Orderer {
  return { tenantId: params.tenant, orderedBy: principal.actor, idempotencyKey: headers["idempotency-key"] };
}

function rowAt({ tenant, topUp }: { tenant: string; topUp: string }): Promise<TopUpRow> {
  return withTenant(tenant, (tx) => requireTopUp(tx, topUp, tenant));
}

export const topUpHandlers = {
  getStripeSettings: () => readStripeSettings(reportsDb()),
  putStripeSettings: ({ body }, tx) => putStripeSettings(tx, body),
  async receiveStripeEvent({ file, headers }) {
    await receiveEvent(file, headers["stripe-signature"]);
    return { received: true };
  },
  listPacks: async () => ({ items: await listPacks(reportsDb()) }),
  putPack: ({ params, body }, tx) => putPack(tx, params.pack, body),
  deletePack: ({ params }, tx) => deletePack(tx, params.pack),
  getBillingDetails: ({ params }) => inTenant(params.tenant, readBillingDetails),
  putBillingDetails: ({ params, body }, tx) => putBillingDetails(tx, params.tenant, body),

  listAllTopUps: ({ query }) => listTopUps(reportsDb(), undefined, query),
  approveTopUp: ({ params, principal, body }, tx) => approveTopUp(tx, params.topUp, principal, body.paid),
  declineTopUp: ({ params, body }, tx) => declineTopUp(tx, params.topUp, body.reason),
  listTopUps: forTenant(listTopUps),
  getTopUpOptions: ({ params }) => readOptions(params.tenant),
  getTopUp: async ({ params }) => viewOf(await rowAt(params)),
  orderTopUp: (input, tx) => orderTopUp(tx, ordererOf(input), input.body),
  getCheckoutLink: async ({ params }) => checkoutLink(await rowAt(params)),
  getInvoiceLink: async ({ params }) => invoiceLink(await rowAt(params)),
  requestTopUp: (input, tx) => requestTopUp(tx, ordererOf(input), input.body),
  putAutomaticTopUp: ({ params, body }, tx) => putAutomatic(tx, params.tenant, body),
  deleteAutomaticTopUp: ({ params }, tx) => deleteAutomatic(tx, params.tenant),
  deleteCard: ({ params }, tx) => deleteCard(tx, params.tenant),
} satisfies Partial<Handlers>;
