import { z } from "zod";
import { CALL_FLAGS, CALL_STATUSES } from "@/lib/core/calls";
import { FEE_CLASSES, TOKEN_CLASSES, TOKEN_TOTALS, type UsageClass } from "@/lib/core/usage";
import {
  CURSOR_ERROR,
  decimal,
  dollars,
  grantKind,
  modelId,
  moment,
  pageOf,
  pageQuery,
  slug,
  text,
  time,
} from "./fields";
import { onlyWith, operatorOnly } from "./operator-only";
import { download, type Route } from "./route";
import { sheet } from "./sheets";
import { tenantParams } from "./tenants";

export const CALL_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
export const callId = z.string().toLowerCase().regex(CALL_ID, "must be a call id");

export const tokens = z
  .record(z.enum(TOKEN_TOTALS), z.number())
  .meta({ id: "Tokens", description: "Tokens in classes that do not overlap" });

const usageClass = z.enum(Object.keys({ ...TOKEN_CLASSES, ...FEE_CLASSES }) as UsageClass[]);

const iteration = z
  .object({
    counts: z.partialRecord(usageClass, z.number()),
    kind: z.string().optional().describe("The provider's word for it, such as compaction"),
    model: z.string().optional().describe("Set when a model other than the one called did the work"),
    free: z.literal(true).optional().describe("Reported, but not billed by the provider"),
  })
  .meta({ id: "Iteration", description: "One run of a model, in classes that do not overlap" });

export const call = z
  .object({
    id: z.string(),
    startedAt: time,
    tenant: z.string(),
    key: z.string(),
    model: z.string(),
    provider: operatorOnly(z.string()),
    endpoint: z.string(),
    status: z.enum(CALL_STATUSES),
    httpStatus: z.number().nullable(),
    errorCode: z.string().nullable(),
    stream: z.boolean(),
    usage: tokens,
    iterations: z.array(iteration),
    modes: z.array(z.string()).describe("How it was served, such as tier:flex"),
    estimated: z.boolean(),
    flags: z.array(z.enum(CALL_FLAGS)),
    hold: dollars,
    cost: operatorOnly(dollars),
    charge: dollars,
    observedCharge: dollars.nullable().describe("What an observed call would have been charged"),
    hit: z
      .object({ percent: z.string(), savings: dollars })
      .nullable()
      .describe(
        "If the response cache answered it: the plan's rate for hits, and what a live call would have been charged more",
      ),
    markupPercent: operatorOnly(z.string()),
    entry: z.number().nullable().describe("The seq of the ledger entry that covers the charge"),
    waitMs: z.number(),
    firstByteMs: z.number().nullable(),
    latencyMs: z.number().nullable(),
    endUser: z.string().nullable(),
    tags: z.array(z.string()),
    providerRequestId: operatorOnly(z.string().nullable()),
    attemptCount: z.number().describe("The fields above tell of the last attempt"),
  })
  .meta({ id: "Call" });
export type Call = z.infer<typeof call>;

const lineAmount = z
  .object({
    unitPrice: z.string().describe("Dollars for `per` units, with every factor and any markup. Not rounded"),
    tier: z.number().nullable().describe("The `over` of the long-context tier; null for the base"),
    modes: z.array(z.string()).describe("Those that changed the unit price"),
    timeOfDay: z.string().nullable().describe("The span that changed it, such as 01:00-04:00"),
    unpriced: z.boolean().describe("Its class, model or a mode has no price of its own"),
    amount: z.string().describe("Dollars. Not rounded"),
  })
  .meta({ id: "LineAmount" });
export type LineAmount = z.infer<typeof lineAmount>;

const itemisation = z.object({
  lines: z.array(
    z.object({
      iteration: z.number().describe("An index into iterations"),
      class: usageClass,
      quantity: z.number(),
      per: z.number().describe("How many units a unit price is for"),
      cost: operatorOnly(lineAmount),
      charge: lineAmount,
    }),
  ),
  cost: operatorOnly(dollars.describe("The sum of the lines, rounded once")),
  charge: dollars.describe("The sum of the lines, rounded once. An observed call is not charged it"),
  matches: z
    .boolean()
    .nullable()
    .describe("Whether these equal the booked totals. Null for a lost call, which has no usage"),
});
export type Itemisation = z.infer<typeof itemisation>;

const attempt = z
  .object({
    provider: operatorOnly(z.string()),
    model: operatorOnly(z.string().describe("The provider's name for it")),
    status: z.enum(CALL_STATUSES),
    startMs: z.number().describe("From the start of the call. The last attempt takes in the pause before it"),
    durationMs: z.number().nullable(),
    httpStatus: z.number().nullable(),
    errorCode: operatorOnly(z.string().nullable()),
    providerRequestId: operatorOnly(z.string().nullable()),
  })
  .meta({ id: "Attempt" });
export type Attempt = z.infer<typeof attempt>;

const payment = z.object({
  entry: z.number(),
  amount: dollars.describe("Of the whole entry, which may cover other calls too"),
  balanceAfter: onlyWith("billing:read", dollars.optional()),
  postedAt: time,
  grants: z
    .array(
      z.object({
        id: z.string(),
        kind: grantKind,
        startsAt: time,
        expiresAt: time.nullable(),
        amount: dollars,
      }),
    )
    .describe("What this call drew on each"),
  debt: dollars.describe("The part of this call's charge that no grant covered"),
});
export type CallPayment = z.infer<typeof payment>;

export const callDetail = call.extend({
  keyName: z.string().nullable().describe("Null for a call with a signed token"),
  leftMs: z.number().nullable().describe("When the client left, from the start of the call"),
  payment: payment.nullable().describe("Null when nothing was charged"),
  attempts: z.array(attempt).describe("In order. Only the last is charged"),
  estimate: z
    .object({ input: z.number(), output: z.number() })
    .describe("The tokens that the buckets took at admission"),
  priceVersion: operatorOnly(z.number()),
  pricesSince: operatorOnly(time),
  rateVersion: z.number(),
  ratesSince: time.describe("When that version came into force"),
  exception: operatorOnly(z.boolean().describe("The rates are the tenant's own")),
  itemisation: itemisation.describe("Computed anew from the stored usage, prices and rates"),
  providerModel: operatorOnly(z.string()),
  prices: operatorOnly(sheet.describe("What the cost was computed from")),
  rates: operatorOnly(sheet.describe("What the charge was computed from, before the markup")),
  rawUsage: operatorOnly(z.string().nullable().describe("The provider's own report, as JSON text")),
});
export type CallDetail = z.infer<typeof callDetail>;

export const STATUS_FILTERS = [...CALL_STATUSES, "error"] as const;
export const FLAG_FILTERS = ["estimated", ...CALL_FLAGS] as const;

const tenantFilters = z.strictObject({
  from: moment.optional().describe("By the start of the call"),
  to: moment.optional().describe("Not included"),
  model: modelId.optional(),
  key: text(128).optional().describe("A key's id"),
  provider: text(200).optional().describe("Of the last attempt. For the operator only"),
  tag: text(600).optional().describe("Calls with this tag. With commas: calls with exactly these tags"),
  endUser: text(512).optional(),
  status: z.enum(STATUS_FILTERS).optional().describe("`error` is failed or lost"),
  flag: z.enum(FLAG_FILTERS).optional(),
  entry: z
    .string()
    .regex(/^\d{1,18}$/, "must be the number of an entry")
    .optional()
    .describe("The calls that one of the tenant's ledger entries covers"),
  minCharge: decimal(1_000_000).optional().describe("Dollars"),
  search: text(200).optional().describe("A call's whole id or, for the operator, the provider's request id"),
});
const allFilters = tenantFilters.extend({ tenant: slug.optional() });
export type CallFilters = z.output<typeof allFilters>;

const paging = pageQuery(z.string().regex(CALL_ID, CURSOR_ERROR)).shape;
const callPage = pageOf(call).extend({
  searchedTo: time
    .nullable()
    .describe("Set when the search paused at this time before the page was full. Go on from nextCursor"),
  retiredBefore: time.optional().describe("Set when the search reaches back to calls that were retired"),
});
export type CallPage = z.infer<typeof callPage>;

export const callRoutes = {
  listAllCalls: {
    method: "GET",
    path: "/calls",
    summary: "List the booked calls of all tenants, newest first",
    permission: "calls:read",
    query: allFilters.extend(paging),
    output: callPage,
  },
  exportAllCalls: {
    method: "GET",
    path: "/calls.csv",
    summary: "Download the booked calls of all tenants, newest first",
    permission: "calls:read",
    query: allFilters,
    output: download("text/csv"),
  },
  exportCalls: {
    method: "GET",
    path: "/tenants/{tenant}/calls.csv",
    params: tenantParams,
    summary: "Download a tenant's booked calls, newest first",
    permission: "calls:read",
    query: tenantFilters.extend({
      view: z.literal("tenant").optional().describe("Gives the operator the file that the tenant would get"),
    }),
    output: download("text/csv"),
  },
  listCalls: {
    method: "GET",
    path: "/tenants/{tenant}/calls",
    params: tenantParams,
    summary: "List a tenant's booked calls, newest first",
    permission: "calls:read",
    query: tenantFilters.extend(paging),
    output: callPage,
  },
  getCall: {
    method: "GET",
    path: "/calls/{call}",
    params: z.object({ call: callId }),
    summary: "Read a booked call, with all that explains its charge",
    permission: "calls:read",
    output: callDetail,
  },
  getTenantCall: {
    method: "GET",
    path: "/tenants/{tenant}/calls/{call}",
    params: tenantParams.extend({ call: callId }),
    summary: "Read one of a tenant's booked calls, with all that explains its charge",
    permission: "calls:read",
    output: callDetail,
  },
} as const satisfies Record<string, Route>;
