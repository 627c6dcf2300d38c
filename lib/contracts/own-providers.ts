import { z } from "zod";
import { deleted, listOf, slug, text, time, vendor } from "./fields";
import { isPlainHttpUrl, provider, providerInput } from "./providers";
import { createOnlyHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

export const MOST_OWN_PROVIDERS = 10;

const { protocol, apiKey, region, limits, options } = providerInput.shape;
/** Timeouts are the operator's business, since they decide how long a call keeps a gateway busy. */
const OWN_OPTIONS = { streamUsage: true, outputCapField: true, apiVersion: true } as const;

export const ownProviderInput = z.strictObject({
  protocol,
  vendor: vendor.nullish().describe("Unless set, it is told anew whenever baseUrl or protocol changes"),
  baseUrl: text(2000)
    .refine(isPlainHttpUrl, "must be an https URL without credentials, query or fragment")
    .optional()
    .describe("What the vendor's own SDK takes, at a public HTTPS address. Required at creation"),
  apiKey: apiKey
    .unwrap()
    .unwrap()
    .optional()
    .describe(
      "Required at creation. Tested before it is saved, and never returned. Send another to rotate it",
    ),
  region,
  limits,
  options: options.unwrap().unwrap().pick(OWN_OPTIONS).nullish(),
});
export type OwnProviderInput = z.infer<typeof ownProviderInput>;

export const ownProvider = provider
  .pick({ protocol: true, vendor: true, baseUrl: true, region: true, limits: true, createdAt: true })
  .extend({
    id: z.string(),
    provider: z.string().describe("TENANT/ID, as calls and objects name it"),
    options: provider.shape.options.pick(OWN_OPTIONS),
    keySetAt: time.describe("When its key was added or last rotated"),
  })
  .meta({ id: "OwnProvider" });
export type OwnProvider = z.infer<typeof ownProvider>;

const one = {
  path: "/tenants/{tenant}/providers/{provider}",
  params: tenantParams.extend({ provider: slug }),
};

export const ownProviderRoutes = {
  listOwnProviders: {
    method: "GET",
    path: "/tenants/{tenant}/providers",
    params: tenantParams,
    summary: "List a tenant's own providers",
    permission: "own-keys:read",
    output: listOf(ownProvider).extend({
      allowed: z.boolean().describe("Whether its plan allows them"),
      feePercent: z.string().describe("What a call on them is charged, as a percentage of the model's rates"),
    }),
  },
  putOwnProvider: {
    method: "PUT",
    ...one,
    summary: "Add or update a tenant's own provider, or rotate its key",
    permission: "own-keys:write",
    action: "own_provider.put",
    headers: createOnlyHeaders,
    body: ownProviderInput,
    output: ownProvider,
  },
  deleteOwnProvider: {
    method: "DELETE",
    ...one,
    summary: "Remove a tenant's own provider, and its key",
    permission: "own-keys:write",
    action: "own_provider.delete",
    output: deleted,
  },
} as const satisfies Record<string, Route>;
