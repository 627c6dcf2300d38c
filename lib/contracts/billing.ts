import { z } from "zod";
import { decimal, dollars, numberCursor, pageOf, pageQuery, text, time } from "./fields";
import { operatorOnly } from "./operator-only";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

/** In dollars. It keeps every balance well inside Postgres's bigint. */
export const MAX_BALANCE = 999_999_999;

export const grantInput = z.strictObject({
  amount: decimal(MAX_BALANCE).refine((amount) => amount !== "0", "must be more than 0"),
  note: text(500).nullish(),
});
export type GrantInput = z.infer<typeof grantInput>;

export const grant = z
  .object({
    id: z.string(),
    amount: dollars,
    note: operatorOnly(z.string().nullable()),
    entry: z.number(),
    createdAt: time,
  })
  .meta({ id: "Grant" });
export type Grant = z.infer<typeof grant>;

export const entry = z
  .object({
    seq: z.number(),
    kind: z.enum(["grant", "charge"]),
    debit: z.string(),
    credit: z.string(),
    amount: dollars,
    balanceAfter: dollars,
    createdAt: time,
  })
  .meta({ id: "Entry" });
export type Entry = z.infer<typeof entry>;

export const balance = z.object({
  balance: dollars.describe("As booked"),
  held: dollars.describe("Set aside for calls in flight"),
  unbooked: dollars.describe("Settled but not yet booked"),
  spendable: dollars.describe("balance - unbooked - held"),
});
export type TenantBalance = z.infer<typeof balance>;

const grants = { path: "/tenants/{tenant}/grants", params: tenantParams };

export const billingRoutes = {
  listGrants: {
    method: "GET",
    ...grants,
    summary: "List a tenant's grants, newest first",
    permission: "billing:read",
    query: pageQuery(numberCursor),
    output: pageOf(grant),
  },
  createGrant: {
    method: "POST",
    ...grants,
    summary: "Grant credit",
    permission: "billing:write",
    action: "grant.create",
    headers: z.object({ "idempotency-key": text(255).optional() }),
    body: grantInput,
    output: grant,
  },
  listEntries: {
    method: "GET",
    path: "/tenants/{tenant}/entries",
    params: tenantParams,
    summary: "List a tenant's ledger entries, newest first",
    permission: "billing:read",
    query: pageQuery(numberCursor),
    output: pageOf(entry),
  },
  getBalance: {
    method: "GET",
    path: "/tenants/{tenant}/balance",
    params: tenantParams,
    summary: "Read a tenant's balance",
    permission: "billing:read",
    output: balance,
  },
  getBooks: {
    method: "GET",
    path: "/books",
    summary: "Check that calls, rollups, ledger and Redis agree",
    permission: "billing:read",
    output: z.object({ ok: z.boolean(), problems: z.array(z.string()) }),
  },
} as const satisfies Record<string, Route>;
