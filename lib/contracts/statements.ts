import { z } from "zod";
import { dollars, entryKind, listOf, time } from "./fields";
import { download, type Route } from "./route";
import { tenantParams } from "./tenants";

export const month = z.string().regex(/^20\d\d-(0[1-9]|1[0-2])$/, "must be a month such as 2030-01");

const figure = z.object({
  amount: dollars.describe("In whole cents, as printed"),
  exact: dollars.describe("As in the ledger"),
});
export type Figure = z.infer<typeof figure>;

const line = figure.extend({
  kind: entryKind,
  section: z.string(),
  label: z.string(),
  model: z.string().nullable(),
  grantKind: z.string().nullable(),
  period: month.describe("The month that it belongs to. A late line has an earlier one than its statement"),
  calls: z.number().nullable(),
  inputTokens: z.number().nullable().describe("Cache reads and writes included"),
  outputTokens: z.number().nullable().describe("Reasoning included"),
});
export type StatementLine = z.infer<typeof line>;

export const statement = z
  .object({
    month,
    startsAt: time,
    endsAt: time,
    timeZone: z.string(),
    closedAt: time.nullable().describe("Null for a draft"),
    operator: z.string(),
    tenant: z.object({
      id: z.string(),
      name: z.string().describe("Its legal name, if it has given one"),
      address: z.array(z.string()),
      taxId: z.string().nullable(),
    }),
    creditUnit: z.object({ name: z.string(), plural: z.string(), value: dollars }).nullable(),
    opening: figure,
    lines: z.array(line).describe("Each as what it adds to the balance"),
    closing: figure,
  })
  .meta({ id: "Statement" });
export type Statement = z.infer<typeof statement>;

const summary = statement
  .pick({ month: true, closedAt: true, creditUnit: true, opening: true, closing: true })
  .extend({ charges: dollars.describe("The sum of its lines of charges, as printed") });
export type StatementSummary = z.infer<typeof summary>;

const one = { method: "GET", params: tenantParams.extend({ month }), permission: "billing:read" } as const;

export const statementRoutes = {
  listStatements: {
    method: "GET",
    path: "/tenants/{tenant}/statements",
    params: tenantParams,
    summary: "List a tenant's statements and drafts, newest first",
    permission: "billing:read",
    output: listOf(summary),
  },
  getStatement: {
    ...one,
    path: "/tenants/{tenant}/statements/{month}",
    summary: "Read a month's statement, or its draft",
    output: statement,
  },
  getStatementPdf: {
    ...one,
    path: "/tenants/{tenant}/statements/{month}/pdf",
    summary: "Download a statement as PDF",
    output: download("application/pdf"),
  },
  getStatementCsv: {
    ...one,
    path: "/tenants/{tenant}/statements/{month}/csv",
    summary: "Download a statement as CSV",
    output: download("text/csv"),
  },
} as const satisfies Record<string, Route>;
