import { z } from "zod";
import {
  CURSOR_ERROR,
  decimal,
  dollars,
  entryKind,
  grantKind,
  instant,
  numberCursor,
  pageOf,
  pageQuery,
  positive,
  text,
  time,
} from "./fields";
import { operatorOnly } from "./operator-only";
import { idempotentHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

/** In dollars. It keeps every balance well inside Postgres's bigint. */
export const MAX_BALANCE = 999_999_999;

const amount = positive(MAX_BALANCE);

export const grantInput = z.strictObject({
  amount,
  paid: decimal(MAX_BALANCE)
    .nullish()
    .describe("What the tenant paid for it, in dollars. Without it the grant is goodwill"),
  expiresAt: instant.nullish(),
  note: text(500).nullish(),
});
export type GrantInput = z.infer<typeof grantInput>;

export const paymentInput = z.strictObject({ amount, note: text(500).nullish() });
export type PaymentInput = z.infer<typeof paymentInput>;

export const reversalInput = z.strictObject({
  note: text(500).describe("The reason. Tenants do not see it"),
});
export const writeOffInput = reversalInput.extend({ amount: amount.describe("At most what is owed") });
export type WriteOffInput = z.infer<typeof writeOffInput>;

export const grant = z
  .object({
    id: z.string(),
    kind: grantKind,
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
    kind: entryKind,
    debit: z.string(),
    credit: z.string(),
    amount: dollars,
    balanceAfter: dollars,
    grants: z
      .array(z.object({ id: z.string(), kind: grantKind, entry: z.number(), amount: dollars }))
      .describe("What it added to each grant's remainder, or took. The rest is debt"),
    note: operatorOnly(z.string().nullable()),
    case: z.string().nullable().describe("Of a refund"),
    reason: z
      .string()
      .nullable()
      .describe("Of a price correction: its note, which is written for the tenant"),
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
  renewal: z.object({ at: time, amount: dollars }).nullable().describe("The plan's next monthly grant"),
});
export type TenantBalance = z.infer<typeof balance>;

const heldCall = z.object({
  id: z.string(),
  startedAt: time,
  model: z.string(),
  key: z.string(),
  provider: operatorOnly(z.string()),
  hold: dollars,
});
export type HeldCall = z.infer<typeof heldCall>;

export const MOST_HOLDS_LISTED = 50;
const holds = z.object({
  items: z.array(heldCall).describe(`The oldest ${MOST_HOLDS_LISTED}`),
  count: z.number(),
  held: dollars,
});
export type Holds = z.infer<typeof holds>;

const burnDown = z.object({
  timeZone: z.string(),
  days: z.array(
    z.object({
      start: time,
      balance: dollars.nullable().describe("As booked at the day's end; for today, now"),
      forecast: dollars.nullable().describe("Likewise, from today on"),
      granted: dollars.describe("By a renewal that is still to come"),
      expiring: dollars.describe("What the forecast leaves to expire"),
    }),
  ),
  dailyBurn: dollars,
  runsOutAt: time.nullable().describe("Null if the credit outlasts the forecast"),
});
export type BurnDown = z.infer<typeof burnDown>;

const debt = z.object({
  tenant: z.string(),
  name: z.string().nullable(),
  owed: dollars,
  creditLimit: dollars,
  lastPaymentAt: time.nullable(),
});
export type Debt = z.infer<typeof debt>;
const debts = pageOf(debt).extend({ count: z.number(), owed: dollars.describe("By all tenants") });
export type Debts = z.infer<typeof debts>;

const entriesQuery = pageQuery(numberCursor).extend({ kind: entryKind.optional() });
export type EntriesQuery = z.infer<typeof entriesQuery>;

const reading = { method: "GET", params: tenantParams, permission: "billing:read" } as const;
const posting = {
  method: "POST",
  params: tenantParams,
  permission: "billing:write",
  headers: idempotentHeaders,
} as const;

export const billingRoutes = {
  listGrants: {
    ...reading,
    path: "/tenants/{tenant}/grants",
    summary: "List a tenant's grants, newest first",
    query: pageQuery(numberCursor),
    output: pageOf(grant),
  },
  listOpenGrants: {
    ...reading,
    path: "/tenants/{tenant}/open-grants",
    summary: "List the grants that have credit left, in the order in which they will be spent",
    query: pageQuery(numberCursor),
    output: pageOf(grant),
  },
  createGrant: {
    ...posting,
    path: "/tenants/{tenant}/grants",
    summary: "Grant credit",
    action: "grant.create",
    body: grantInput,
    output: grant,
  },
  reverseGrant: {
    ...posting,
    path: "/tenants/{tenant}/grants/{grant}/reversal",
    params: tenantParams.extend({ grant: text(64) }),
    summary: "Take back what is left of a grant",
    action: "grant.reverse",
    body: reversalInput,
    output: entry,
  },
  createPayment: {
    ...posting,
    path: "/tenants/{tenant}/payments",
    summary: "Record a payment. It pays what is owed, and the rest is credit",
    action: "payment.create",
    body: paymentInput,
    output: grant,
  },
  createWriteOff: {
    ...posting,
    path: "/tenants/{tenant}/write-offs",
    summary: "Write off some of what a tenant owes",
    action: "write-off.create",
    body: writeOffInput,
    output: entry,
  },
  listEntries: {
    ...reading,
    path: "/tenants/{tenant}/entries",
    summary: "List a tenant's ledger entries, newest first",
    query: entriesQuery,
    output: pageOf(entry),
  },
  getBalance: {
    ...reading,
    path: "/tenants/{tenant}/balance",
    summary: "Read a tenant's balance",
    output: balance,
  },
  listHolds: {
    ...reading,
    path: "/tenants/{tenant}/holds",
    summary: "List the calls in flight that hold a tenant's credit",
    output: holds,
  },
  getBurnDown: {
    ...reading,
    path: "/tenants/{tenant}/burn-down",
    summary: "Read a tenant's balance by day, with a forecast",
    output: burnDown,
  },
  listDebts: {
    method: "GET",
    path: "/debts",
    summary: "List the tenants that owe money, largest debt first",
    permission: "billing:read",
    query: pageQuery(z.string().regex(/^\d{1,19}\.[\w-]{1,64}$/, CURSOR_ERROR)),
    output: debts,
  },
} as const satisfies Record<string, Route>;
