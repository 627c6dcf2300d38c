import { z } from "zod";
import { ENTRY_KINDS, GRANT_KINDS, type EntryKind, type GrantKind } from "@/lib/core/entries";
import { decimal, dollars, numberCursor, pageOf, pageQuery, text, time } from "./fields";
import { operatorOnly } from "./operator-only";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

/** In dollars. It keeps every balance well inside Postgres's bigint. */
export const MAX_BALANCE = 999_999_999;

export const grantInput = z.strictObject({
  amount: decimal(MAX_BALANCE).refine((amount) => amount !== "0", "must be more than 0"),
  paid: decimal(MAX_BALANCE)
    .nullish()
    .describe("What the tenant paid for it, in dollars. Without it the grant is goodwill"),
  expiresAt: z.iso
    .datetime({ offset: true, error: "must be a time with its zone, such as 2030-01-01T00:00:00Z" })
    .nullish(),
  note: text(500).nullish(),
});
export type GrantInput = z.infer<typeof grantInput>;

export const grant = z
  .object({
    id: z.string(),
    kind: z.enum(Object.keys(GRANT_KINDS) as GrantKind[]),
    amount: dollars,
    paid: dollars,
    remaining: dollars.describe("As booked"),
    startsAt: time,
    expiresAt: time.nullable(),
    note: operatorOnly(z.string().nullable()),
    entry: z.number(),
    createdAt: time,
  })
  .meta({ id: "Grant" });
export type Grant = z.infer<typeof grant>;

export const entry = z
  .object({
    seq: z.number(),
    kind: z.enum(Object.keys(ENTRY_KINDS) as EntryKind[]),
    debit: z.string(),
    credit: z.string(),
    amount: dollars,
    balanceAfter: dollars,
    grants: z
      .array(z.object({ id: z.string(), amount: dollars }))
      .describe("What it added to each grant's remainder, or took. The rest is debt"),
    effectiveAt: time.describe("The time that it belongs to"),
    createdAt: time,
  })
  .meta({ id: "Entry" });
export type Entry = z.infer<typeof entry>;

export const balance = z.object({
  balance: dollars.describe("As booked"),
  held: dollars.describe("Set aside for calls in flight"),
  unbooked: dollars.describe("Settled but not yet booked"),
  unposted: dollars.describe("Expiries and a renewal whose time has come, but which the ledger lacks as yet"),
  owed: dollars.describe("Booked charges that no grant has covered"),
  creditLimit: dollars,
  spendable: dollars.describe("balance + unposted + creditLimit - unbooked - held"),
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
} as const satisfies Record<string, Route>;
