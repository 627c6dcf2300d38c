import { z } from "zod";
import { deleted, dollars, numberCursor, pageOf, pageQuery, slug, text, time } from "./fields";
import { operatorOnly } from "./operator-only";
import { pack, positiveAmount } from "./payments";
import { idempotentHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

const TOP_UP_STATUSES = [
  "requested",
  "declined",
  "open",
  "processing",
  "credited",
  "failed",
  "expired",
  "withheld",
] as const;
export type TopUpStatus = (typeof TOP_UP_STATUSES)[number];

export const topUp = z
  .object({
    id: z.string(),
    tenant: z.string(),
    source: z.enum(["checkout", "automatic", "request"]),
    status: z.enum(TOP_UP_STATUSES),
    credit: dollars,
    price: z.string().describe("In its currency. For a request, what finance recorded as paid"),
    currency: z.string(),
    refunded: z.string().describe("In its currency"),
    disputed: z.string().describe("In its currency: chargebacks that are open or lost"),
    reversed: dollars.describe("The credit that refunds and chargebacks have taken back"),
    note: z.string().nullable(),
    problem: z.string().nullable().describe("Why it failed, or was declined or withheld"),
    grant: z.string().nullable(),
    hasInvoice: z.boolean(),
    orderedBy: operatorOnly(z.string()),
    stripePayment: operatorOnly(z.string().nullable()),
    createdAt: time,
  })
  .meta({ id: "TopUp" });
export type TopUp = z.infer<typeof topUp>;

export const card = z.object({
  brand: z.string(),
  last4: z.string(),
  expMonth: z.number(),
  expYear: z.number(),
});
export type SavedCard = z.infer<typeof card>;

export const automaticInput = z.strictObject({
  pack: slug.optional(),
  threshold: positiveAmount.optional().describe("It buys the pack when the booked balance is below this"),
  monthlyCap: positiveAmount
    .optional()
    .describe("The most credit that it buys in one of the tenant's months"),
});
export type AutomaticInput = z.infer<typeof automaticInput>;

const automatic = z
  .object({
    pack: z.string(),
    threshold: dollars,
    monthlyCap: dollars,
    boughtThisMonth: dollars,
    paused: z.string().nullable().describe("The reason. Any PUT resumes it"),
    cappedUntil: time.nullable(),
  })
  .meta({ id: "AutomaticTopUp" });
export type Automatic = z.infer<typeof automatic>;

const options = z.object({
  packs: z.array(pack).describe("On sale through Stripe. With none, top-ups are requested"),
  card: card.nullable(),
  automatic: automatic.nullable(),
});
export type TopUpOptions = z.infer<typeof options>;

const checkoutInput = z.strictObject({
  pack: slug,
  saveCard: z.boolean().default(false).describe("Keeps the card for automatic top-ups"),
});
export type CheckoutInput = z.infer<typeof checkoutInput>;

export const requestInput = z.strictObject({ amount: positiveAmount, note: text(500).nullish() });
export type RequestInput = z.infer<typeof requestInput>;

const topUpQuery = pageQuery(numberCursor).extend({ status: z.enum(TOP_UP_STATUSES).optional() });
export type TopUpQuery = z.infer<typeof topUpQuery>;

const link = z.object({ url: z.string() });
const BASE = "/tenants/{tenant}/top-ups";
const reading = { method: "GET", params: tenantParams, permission: "billing:read" } as const;
const writing = { params: tenantParams, permission: "top-ups:write" } as const;
const oneParams = tenantParams.extend({ topUp: slug });
const deciding = {
  method: "POST",
  params: z.object({ topUp: slug }),
  permission: "billing:write",
  output: topUp,
} as const;

export const topUpRoutes = {
  listAllTopUps: {
    method: "GET",
    path: "/top-ups",
    summary: "List every tenant's top-ups, newest first",
    permission: "billing:read",
    query: topUpQuery,
    output: pageOf(topUp),
  },
  approveTopUp: {
    ...deciding,
    path: "/top-ups/{topUp}/approval",
    summary: "Grant a requested top-up. A repeat grants nothing more, with or without an Idempotency-Key",
    action: "top-up.approve",
    body: z.strictObject({ paid: positiveAmount.optional().describe("In dollars; by default, the credit") }),
  },
  declineTopUp: {
    ...deciding,
    path: "/top-ups/{topUp}/refusal",
    summary: "Decline a requested top-up",
    action: "top-up.decline",
    body: z.strictObject({ reason: text(500).describe("The tenant reads it") }),
  },
  listTopUps: {
    ...reading,
    path: BASE,
    summary: "List a tenant's top-ups, newest first",
    query: topUpQuery,
    output: pageOf(topUp),
  },
  getTopUpOptions: {
    ...reading,
    path: `${BASE}/options`,
    summary: "Read the packs on sale, and a tenant's saved card and automatic top-up",
    output: options,
  },
  getTopUp: {
    ...reading,
    path: `${BASE}/{topUp}`,
    params: oneParams,
    summary: "Read a top-up",
    output: topUp,
  },
  orderTopUp: {
    method: "POST",
    ...writing,
    path: BASE,
    summary: "Order a pack, to be paid at the top-up's checkout",
    action: "top-up.order",
    headers: idempotentHeaders,
    body: checkoutInput,
    output: topUp,
  },
  getCheckoutLink: {
    ...reading,
    path: `${BASE}/{topUp}/checkout`,
    params: oneParams,
    summary: "Read where an open top-up is paid",
    permission: "top-ups:write",
    output: link,
  },
  getInvoiceLink: {
    ...reading,
    path: `${BASE}/{topUp}/invoice`,
    params: oneParams,
    summary: "Get a fresh link to a top-up's invoice at Stripe",
    output: link,
  },
  requestTopUp: {
    method: "POST",
    ...writing,
    path: `${BASE}/requests`,
    summary: "Ask finance for a top-up",
    action: "top-up.request",
    headers: idempotentHeaders,
    body: requestInput,
    output: topUp,
  },
  putAutomaticTopUp: {
    method: "PUT",
    ...writing,
    path: `${BASE}/automatic`,
    summary: "Set up or resume automatic top-up from the saved card",
    action: "automatic-top-up.put",
    body: automaticInput,
    output: automatic,
  },
  deleteAutomaticTopUp: {
    method: "DELETE",
    ...writing,
    path: `${BASE}/automatic`,
    summary: "Turn automatic top-up off",
    action: "automatic-top-up.delete",
    output: deleted,
  },
  deleteCard: {
    method: "DELETE",
    ...writing,
    path: `${BASE}/card`,
    summary: "Remove the saved card, and turn automatic top-up off",
    action: "card.delete",
    output: deleted,
  },
} as const satisfies Record<string, Route>;
