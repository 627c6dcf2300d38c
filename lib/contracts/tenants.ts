import { z } from "zod";
import { dollars, limits, pageOf, pageQuery, slug, terms, termsInput, text, time, vendor } from "./fields";
import { operatorOnly } from "./operator-only";
import { createOnlyHeaders, type Route } from "./route";

export const tenantInput = z.strictObject({
  name: text(200).nullish(),
  plan: slug.optional().describe("Required at creation"),
  ...termsInput,
  suspended: z.boolean().nullish(),
  ownKeyFallback: z
    .boolean()
    .nullish()
    .describe("Calls that its own providers cannot serve may go to the operator's, at the full rates"),
});
export type TenantInput = z.infer<typeof tenantInput>;

export const tenant = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    plan: z.string(),
    suspended: z.boolean(),
    limits,
    weight: operatorOnly(z.number().nullable()),
    maxWaitMs: z.number().nullable(),
    markupPercent: operatorOnly(z.string().nullable()),
    observe: z.boolean().nullable(),
    vendors: z.array(vendor).nullable(),
    regions: z.array(z.string()).nullable(),
    ownKeyFallback: z.boolean(),
    planTerms: operatorOnly(terms),
    terms: terms
      .extend({ weight: operatorOnly(z.number()), markupPercent: operatorOnly(z.string()) })
      .describe("In force: the plan's terms with the tenant's own on top"),
    balance: dollars,
    createdAt: time,
  })
  .meta({
    id: "Tenant",
    description: "Terms at the top level are the tenant's own; null inherits the plan's",
  });
export type Tenant = z.infer<typeof tenant>;

const tenantsQuery = pageQuery(slug).extend({
  search: text(200).optional().describe("Part of an id or name"),
  plan: slug.optional(),
});
export type TenantsQuery = z.infer<typeof tenantsQuery>;

export const tenantParams = z.object({ tenant: slug });
const one = { path: "/tenants/{tenant}", params: tenantParams };

export const tenantRoutes = {
  listTenants: {
    method: "GET",
    path: "/tenants",
    summary: "List tenants, by id",
    permission: "tenants:read",
    query: tenantsQuery,
    output: pageOf(tenant),
  },
  getTenant: { method: "GET", ...one, summary: "Read a tenant", permission: "tenants:read", output: tenant },
  putTenant: {
    method: "PUT",
    ...one,
    summary: "Create or update a tenant",
    permission: "tenants:write",
    action: "tenant.put",
    headers: createOnlyHeaders,
    body: tenantInput,
    output: tenant,
  },
} as const satisfies Record<string, Route>;
