import { z } from "zod";
import { day, dollars, listOf, time, wholeInQuery } from "./fields";
import { download, type Route } from "./route";
import { month } from "./statements";

export const MARGIN_SPLITS = ["tenant", "plan", "model"] as const;
export const MARGIN_ORDERS = ["revenue", "margin"] as const;

const chosenMonth = month.optional().describe("In the accounting zone. The running month unless given");

const marginQuery = z.strictObject({
  month: chosenMonth,
  by: z.enum(MARGIN_SPLITS).default("tenant"),
  order: z.enum(MARGIN_ORDERS).default("revenue").describe("The highest revenue first, or the lowest margin"),
});
export type MarginQuery = z.infer<typeof marginQuery>;

const marginSums = z.object({
  calls: z.number(),
  charge: dollars,
  adjusted: dollars.describe("What the month's refunds and price corrections added to charges"),
  revenue: dollars,
  cost: dollars,
  margin: dollars,
});
const marginRow = marginSums.extend({ id: z.string(), name: z.string().nullable() });
export type MarginRow = z.infer<typeof marginRow>;

const margin = listOf(marginRow).extend({
  month,
  from: time,
  to: time,
  count: z.number().describe("How many rows there are in all"),
  totals: marginSums,
});
export type Margin = z.infer<typeof margin>;

/** Each pool's figures: its opening, plus the first movement, less the others, is its closing. */
export const POOLS = {
  paid: ["sold", "used", "expired", "refunded"],
  free: ["granted", "used", "expired", "withdrawn"],
  debt: ["incurred", "covered", "payments", "writtenOff"],
} as const;
export type Pool = keyof typeof POOLS;
export type Movement<P extends Pool = Pool> = (typeof POOLS)[P][number];

function rollForward<P extends Pool>(
  pool: P,
): z.ZodObject<Record<"opening" | Movement<P> | "closing", z.ZodString>> {
  const fields = ["opening", ...POOLS[pool], "closing"].map((name) => [name, dollars]);
  return z.object(Object.fromEntries(fields) as Record<"opening" | Movement<P> | "closing", z.ZodString>);
}

const creditMonth = z.object({
  month,
  closed: z.boolean(),
  paid: rollForward("paid").describe("Credit that was paid for, at what was paid. Its closing is still owed"),
  free: rollForward("free").describe("Goodwill, plans' grants and the discounts on packs"),
  debt: rollForward("debt").describe("What tenants owe"),
});
export type CreditMonth = z.infer<typeof creditMonth>;

const exportQuery = z.strictObject({
  month: chosenMonth,
  from: day.optional().describe("In place of month: the first day, in the accounting zone"),
  to: day.optional().describe("The last day, which is included"),
});
export type UsageExportQuery = z.infer<typeof exportQuery>;

const report = { method: "GET", permission: "billing:read" } as const;

export const reportRoutes = {
  getMargin: {
    ...report,
    path: "/reports/margin",
    summary: "Report a month's margin by tenant, plan or model",
    query: marginQuery.extend({ limit: wholeInQuery(1, 200).default(100) }),
    output: margin,
  },
  getMarginCsv: {
    ...report,
    path: "/reports/margin/csv",
    summary: "Download every row of a month's margin",
    query: marginQuery,
    output: download("text/csv"),
  },
  getCreditReport: {
    ...report,
    path: "/reports/credit",
    summary: "Report paid credit, free credit and debt for each month, newest first",
    output: listOf(creditMonth),
  },
  getCreditReportCsv: {
    ...report,
    path: "/reports/credit/csv",
    summary: "Download the report of credit",
    output: download("text/csv"),
  },
  exportUsageCsv: {
    ...report,
    path: "/reports/usage/csv",
    summary: "Download usage as CSV, one row per tenant and model",
    query: exportQuery,
    output: download("text/csv"),
  },
  exportUsageJson: {
    ...report,
    path: "/reports/usage/json",
    summary: "Download usage as JSON, one item per tenant and model",
    query: exportQuery,
    output: download("application/json"),
  },
} as const satisfies Record<string, Route>;
