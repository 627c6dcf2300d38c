import { z } from "zod";
import { deleted, dollars, listOf, MOST_ALLOWANCE, positive, slug, text, whole } from "./fields";
import { operatorOnly } from "./operator-only";
import { createOnlyHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

export const positiveAmount = positive(MOST_ALLOWANCE);

/** Those after which a top-up may have changed. */
export const STRIPE_EVENTS = [
  "checkout.session.completed",
  "checkout.session.async_payment_succeeded",
  "checkout.session.async_payment_failed",
  "checkout.session.expired",
  "invoice.paid",
  "refund.created",
  "refund.updated",
  "refund.failed",
  "charge.dispute.created",
  "charge.dispute.updated",
  "charge.dispute.closed",
];

export const stripeSettings = z
  .object({
    mode: z.enum(["live", "test"]).nullable().describe("Of the secret key. Null without one"),
    hasWebhookSecret: z.boolean(),
    creditTestPayments: z.boolean(),
    selling: z.boolean().describe("Whether payments through this key buy credit"),
    webhookUrl: z.string(),
  })
  .meta({ id: "StripeSettings" });
export type StripeSettings = z.infer<typeof stripeSettings>;

export const stripeSettingsInput = z.strictObject({
  secretKey: text(300)
    .regex(/^[sr]k_(live|test)_\w+$/, "must be a secret or restricted key, such as sk_live_…")
    .nullish(),
  webhookSecret: text(300)
    .regex(/^whsec_\S{16,}$/, "must be a whole signing secret, which begins with whsec_")
    .nullish(),
  creditTestPayments: z.boolean().nullish().describe("Lets Stripe's test cards buy real credit"),
});
export type StripeSettingsInput = z.infer<typeof stripeSettingsInput>;

export const pack = z
  .object({
    id: z.string(),
    credit: dollars,
    price: z.string().describe("In its currency, as a decimal string"),
    currency: z.string(),
    paid: operatorOnly(dollars.describe("The price in dollars, which its grants record")),
    expiryDays: z.number().nullable(),
  })
  .meta({ id: "Pack" });
export type Pack = z.infer<typeof pack>;

export const packInput = z.strictObject({
  credit: positiveAmount.optional(),
  price: positive(999_999_999).optional(),
  currency: text(20)
    .toUpperCase()
    .refine((code) => Intl.supportedValuesOf("currency").includes(code), "must be a code such as USD or EUR")
    .optional()
    .describe("USD at first"),
  paid: positiveAmount.optional().describe("Required whenever a price in another currency is set"),
  expiryDays: whole(1, 3650).nullish(),
});
export type PackInput = z.infer<typeof packInput>;

const regions = new Intl.DisplayNames("en", { type: "region", fallback: "none" });
const detail = z.string().nullable().default(null);

export const billingDetails = z
  .object({
    legalName: detail,
    email: detail,
    taxId: detail,
    line1: detail,
    line2: detail,
    postalCode: detail,
    city: detail,
    state: detail,
    country: detail,
  })
  .meta({ id: "BillingDetails" });
export type BillingDetails = z.infer<typeof billingDetails>;

export const billingDetailsInput = z.strictObject({
  legalName: text(150).nullish(),
  email: text(254).regex(z.regexes.html5Email, "must be a mail address").nullish(),
  taxId: text(60).nullish(),
  line1: text(200).nullish(),
  line2: text(200).nullish(),
  postalCode: text(20).nullish(),
  city: text(100).nullish(),
  state: text(100).nullish(),
  country: text(60)
    .toUpperCase()
    .overwrite((code) => (code === "UK" ? "GB" : code))
    .refine(
      (code) => /^[A-Z]{2}$/.test(code) && regions.of(code),
      "must be a two-letter code such as US or DE",
    )
    .nullish(),
});

const onePack = {
  path: "/packs/{pack}",
  params: z.object({ pack: slug }),
  permission: "preferences:write",
} as const;
const details = { path: "/tenants/{tenant}/billing-details", params: tenantParams, output: billingDetails };

export const paymentRoutes = {
  getStripeSettings: {
    method: "GET",
    path: "/stripe",
    summary: "Read how Stripe is connected",
    permission: "preferences:read",
    output: stripeSettings,
  },
  putStripeSettings: {
    method: "PUT",
    path: "/stripe",
    summary: "Connect Stripe. A new key is tried first",
    permission: "preferences:write",
    action: "stripe.put",
    body: stripeSettingsInput,
    output: stripeSettings,
  },
  receiveStripeEvent: {
    method: "POST",
    path: "/stripe/webhook",
    summary: "Take a signed event from Stripe. It is off until a signing secret is set",
    permission: "public",
    headers: z.object({ "stripe-signature": z.string().optional() }),
    upload: { mediaType: "application/json", maxBytes: 2 ** 20 },
    output: z.object({ received: z.literal(true) }),
  },
  listPacks: {
    method: "GET",
    path: "/packs",
    summary: "List the credit packs, smallest first",
    permission: "preferences:read",
    output: listOf(pack),
  },
  putPack: {
    method: "PUT",
    ...onePack,
    summary: "Create or change a credit pack",
    action: "pack.put",
    headers: createOnlyHeaders,
    body: packInput,
    output: pack,
  },
  deletePack: {
    method: "DELETE",
    ...onePack,
    summary: "Stop selling a credit pack",
    action: "pack.delete",
    output: deleted,
  },
  getBillingDetails: {
    method: "GET",
    ...details,
    summary: "Read a tenant's legal name, address and tax id",
    permission: "billing:read",
  },
  putBillingDetails: {
    method: "PUT",
    ...details,
    summary: "Change what later invoices and statements say of a tenant",
    permission: "top-ups:write",
    action: "billing-details.put",
    body: billingDetailsInput,
  },
} as const satisfies Record<string, Route>;
