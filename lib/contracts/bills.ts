import { z } from "zod";
import { BILL_CLASSES, type BillClass } from "@/lib/core/bills";
import { day, decimal, deleted, dollars, slug, time } from "./fields";
import type { Route } from "./route";

export const MAX_BILL_ROWS = 50_000;
export const MAX_BILL_MEGABYTES = 8;
export const MAX_BILL_DAYS = 366;

const GAP_KINDS = [
  "price",
  "estimates",
  "bypass",
  "unbilled",
  "adjustment",
  "rounding",
  "unexplained",
] as const;
const BILL_STATUSES = ["agrees", "tolerated", "differs", "open", "missing"] as const;
export type BillStatus = (typeof BILL_STATUSES)[number];

const billClass = z.enum(Object.keys(BILL_CLASSES) as BillClass[]).nullable();
const providerModel = z.string().nullable().describe("The provider's name for it");
const models = z.array(z.string()).describe("The models whose calls these are");

const gap = z
  .object({
    kind: z.enum(GAP_KINDS),
    amount: dollars,
    providerModel,
    models,
    class: billClass,
    text: z.string(),
    impliedPrice: z.string().optional().describe("Dollars per million tokens, as billed"),
    bookedPrice: z.string().optional(),
  })
  .meta({ id: "Gap" });
export type Gap = z.infer<typeof gap>;

const comparedLine = z.object({
  providerModel,
  models,
  class: billClass,
  billed: dollars,
  booked: dollars,
  difference: dollars,
  billedTokens: z.number().nullable(),
  bookedTokens: z.number().nullable(),
});
export type ComparedLine = z.infer<typeof comparedLine>;

const billDay = z
  .object({
    provider: z.string(),
    date: z.string().describe("In UTC"),
    billed: dollars.nullable().describe("Null without a bill"),
    booked: dollars,
    difference: dollars.nullable().describe("Billed less booked"),
    status: z.enum(BILL_STATUSES),
    origin: z.enum(["upload", "pull"]).nullable(),
    readAt: time.nullable(),
    causes: z.array(gap).describe("Largest first. Their amounts sum to the difference"),
  })
  .meta({ id: "BillDay" });
export type BillDay = z.infer<typeof billDay>;

const billDetail = billDay.extend({ lines: z.array(comparedLine) });
export type BillDetail = z.infer<typeof billDetail>;

const billSource = z
  .object({
    projects: z.array(z.string()),
    pulledAt: time.nullable().describe("The last pull that worked"),
    failure: z.string().nullable().describe("Why the last pull failed"),
  })
  .meta({ id: "BillSource" });
export type BillSource = z.infer<typeof billSource>;

const providerBills = z.object({
  id: z.string(),
  pullable: z.boolean().describe("Its vendor has usage and cost APIs"),
  source: billSource.nullable(),
  billed: dollars,
  booked: dollars.describe("On the days that have a bill"),
  difference: dollars,
  billedDays: z.number(),
  differingDays: z.number(),
});
export type ProviderBills = z.infer<typeof providerBills>;

const reconciliation = z.object({ providers: z.array(providerBills), days: z.array(billDay) });
export type Reconciliation = z.infer<typeof reconciliation>;

const billUpload = z.object({
  days: z.array(billDay),
  ignoredColumns: z.array(z.string()),
  skippedLines: z.array(z.number()).describe("Totals and notes"),
});
export type BillUpload = z.infer<typeof billUpload>;

const billReading = z.strictObject({
  dateOrder: z.enum(["dmy", "mdy"]).optional().describe("Settles dates such as 01/02/2027"),
  decimalMark: z.enum(["point", "comma"]).optional().describe("Settles amounts such as 1,234"),
  unit: z.enum(["dollars", "cents"]).optional().describe("Dollars, unless the header says cents"),
});
export type BillReading = z.infer<typeof billReading>;

const billSourceInput = z.strictObject({
  adminKey: z
    .string()
    .trim()
    .regex(/^[!-~]{1,1000}$/, "must be 1 to 1000 visible ASCII characters")
    .optional()
    .describe("Stored encrypted, and never returned"),
  projects: z
    .array(z.string().regex(/^[\w-]{1,100}$/, "must be an id such as proj_abc123 or wrkspc_abc123"))
    .max(20)
    .nullish()
    .describe(
      "OpenAI's projects or Anthropic's workspaces (\"default\" for the one without an id). None is all",
    ),
});
export type BillSourceInput = z.infer<typeof billSourceInput>;

export const billTolerance = z
  .object({ amount: dollars.default("1"), percent: z.string().default("1").describe("Of what was booked") })
  .meta({ id: "BillTolerance", description: "A day differs when its difference is larger than both" });
export type BillTolerance = z.infer<typeof billTolerance>;

const params = z.object({ provider: slug });
const ofDay = { path: "/providers/{provider}/bills/{date}", params: params.extend({ date: day }) } as const;
const ofSource = { path: "/providers/{provider}/bill-source", params, permission: "bills:write" } as const;

export const billRoutes = {
  listBills: {
    method: "GET",
    path: "/bills",
    summary: "Compare the providers' bills with the books, day by day",
    permission: "bills:read",
    query: z.strictObject({
      from: day.optional().describe("29 days before `to` unless given"),
      to: day.optional().describe("The last day. Today unless given"),
    }),
    output: reconciliation,
  },
  uploadBill: {
    method: "POST",
    path: "/providers/{provider}/bills",
    params,
    summary: "Upload a bill as CSV. It replaces the days that it names",
    permission: "bills:write",
    action: "bill.upload",
    query: billReading,
    upload: { mediaType: "text/csv", maxBytes: MAX_BILL_MEGABYTES * 1024 * 1024 },
    output: billUpload,
  },
  getBill: {
    ...ofDay,
    method: "GET",
    summary: "Compare one day by model and class, and explain its difference",
    permission: "bills:read",
    output: billDetail,
  },
  deleteBill: {
    ...ofDay,
    method: "DELETE",
    summary: "Remove one day's bill",
    permission: "bills:write",
    action: "bill.delete",
    output: deleted,
  },
  putBillSource: {
    ...ofSource,
    method: "PUT",
    summary: "Pull a provider's bills from its usage and cost APIs",
    action: "bill-source.put",
    body: billSourceInput,
    output: billSource,
  },
  deleteBillSource: {
    ...ofSource,
    method: "DELETE",
    summary: "Stop pulling a provider's bills, and forget its admin key",
    action: "bill-source.delete",
    output: deleted,
  },
  pullBills: {
    ...ofSource,
    method: "POST",
    path: "/providers/{provider}/bill-source/pull",
    summary: "Pull a provider's bills now. It answers once they are stored",
    action: "bill.pull",
    body: z.strictObject({ from: day.optional().describe("As a scheduled pull unless given") }),
    output: z.object({ from: z.string(), to: z.string() }),
  },
  getBillTolerance: {
    method: "GET",
    path: "/bill-tolerance",
    summary: "Read how far a day's bill may differ without an alert",
    permission: "bills:read",
    output: billTolerance,
  },
  putBillTolerance: {
    method: "PUT",
    path: "/bill-tolerance",
    summary: "Change how far a day's bill may differ without an alert",
    permission: "bills:write",
    action: "bill-tolerance.put",
    body: z.strictObject({ amount: decimal(1_000_000).nullish(), percent: decimal(100).nullish() }),
    output: billTolerance,
  },
} as const satisfies Record<string, Route>;
