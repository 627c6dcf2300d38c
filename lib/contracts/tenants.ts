import { z } from "zod";
import { parseDecimal } from "@/lib/core/money";
import {
  CURSOR_ERROR,
  dollars,
  limits,
  pageOf,
  pageQuery,
  slug,
  terms,
  termsInput,
  text,
  time,
  timeZone,
  vendor,
} from "./fields";
import { version, versionedHeaders } from "./if-match";
import { onlyWith, operatorOnly } from "./operator-only";
import type { Route } from "./route";

export const tenantInput = z.strictObject({
  name: text(200).nullish(),
  plan: slug.optional().describe("Required at creation"),
  ...termsInput,
  suspended: z.boolean().nullish(),
  timeZone: timeZone.nullish().describe("Where its budgets' days, weeks and months begin. Default: UTC"),
  ownKeyFallback: z
    .boolean()
    .nullish()
    .describe("Calls that its own providers cannot serve may go to the operator's, at the full rates"),
});
export type TenantInput = z.infer<typeof tenantInput>;

const tenantLimits = onlyWith("limits:read", limits);

export const tenant = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    plan: z.string(),
    suspended: z.boolean(),
    limits: tenantLimits,
    bulkLimits: tenantLimits,
    weight: operatorOnly(z.number().nullable()),
    maxWaitMs: onlyWith("limits:read", z.number().nullable()),
    markupPercent: operatorOnly(z.string().nullable()),
    observe: z.boolean().nullable(),
    vendors: z.array(vendor).nullable(),
    regions: z.array(z.string()).nullable(),
    ownKeyFallback: z.boolean(),
    creditLimit: onlyWith("billing:read", dollars.nullable()),
    timeZone: z.string(),
    planTerms: operatorOnly(terms),
    terms: terms
      .extend({
        limits: tenantLimits,
        bulkLimits: tenantLimits,
        maxWaitMs: onlyWith("limits:read", z.number()),
        creditLimit: onlyWith("billing:read", dollars),
        weight: operatorOnly(z.number()),
        markupPercent: operatorOnly(z.string()),
      })
      .describe("In force: the plan's terms with the tenant's own on top, before any boost"),
    balance: onlyWith("billing:read", dollars),
    version,
    createdAt: time,
  })
  .meta({
    id: "Tenant",
    description: "Terms at the top level are the tenant's own; null inherits the plan's",
  });
export type Tenant = z.infer<typeof tenant>;

/** A postpaid tenant has some for as long as it owes less than its credit limit. */
export function hasCredit(balance: string, creditLimit: string): boolean {
  return parseDecimal(balance) + parseDecimal(creditLimit) > 0n;
}

export const RECENT_DAYS = 7;
export const TENANT_STATUSES = ["active", "no-credit", "observed", "suspended"] as const;
export type TenantStatusName = (typeof TENANT_STATUSES)[number];

const listedTenant = tenant.extend({
  recentCharge: dollars.describe(`Charged in the last ${RECENT_DAYS} UTC days, today included`),
});
export type ListedTenant = z.infer<typeof listedTenant>;

const tenantsQuery = pageQuery(z.string().max(2000, CURSOR_ERROR)).extend({
  search: text(200).optional().describe("Part of an id or name"),
  plan: slug.optional(),
  status: z.enum(TENANT_STATUSES).optional(),
  sort: z.enum(["id", "name", "balance", "charge", "created"]).default("id"),
  order: z.enum(["asc", "desc"]).default("asc"),
});
export type TenantsQuery = z.infer<typeof tenantsQuery>;

const MAX_BULK_TENANTS = 1000;

export function bulkOf<T extends z.ZodType>(item: T): z.ZodArray<T> {
  return z
    .array(item)
    .min(1, "must list at least one")
    .max(MAX_BULK_TENANTS, `must list at most ${MAX_BULK_TENANTS}`);
}

const tenantChanges = z
  .strictObject({ tenants: bulkOf(slug), plan: slug.optional(), suspended: z.boolean().optional() })
  .refine(({ plan, suspended }) => (plan ?? suspended) !== undefined, "must hold plan or suspended");
export type TenantChanges = z.infer<typeof tenantChanges>;

export const tenantParams = z.object({ tenant: slug });
const one = { path: "/tenants/{tenant}", params: tenantParams };

export const tenantRoutes = {
  listTenants: {
    method: "GET",
    path: "/tenants",
    summary: "List tenants",
    permission: "tenants:read",
    query: tenantsQuery,
    output: pageOf(listedTenant),
  },
  getTenant: { method: "GET", ...one, summary: "Read a tenant", permission: "tenants:read", output: tenant },
  putTenant: {
    method: "PUT",
    ...one,
    summary: "Create or update a tenant",
    permission: "tenants:write",
    action: "tenant.put",
    headers: versionedHeaders,
    body: tenantInput,
    output: tenant,
  },
  changeTenants: {
    method: "POST",
    path: "/tenant-changes",
    summary: "Move many tenants to a plan, or suspend or resume them, all or none",
    permission: "tenants:write",
    action: "tenant.change",
    body: tenantChanges,
    output: z.object({ changed: z.number() }),
  },
} as const satisfies Record<string, Route>;
