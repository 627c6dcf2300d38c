import { IANAZone } from "luxon";
import { z } from "zod";
import { tokens } from "./calls";
import { dollars, modelId, moment, slug, text, time, wholeInQuery } from "./fields";
import { operatorOnly } from "./operator-only";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

export const USAGE_RANGES = ["1h", "24h", "7d", "30d", "90d"] as const;
export type UsageRange = (typeof USAGE_RANGES)[number];

/** What a tenant's usage is split and filtered by. Only the operator may use `provider`. */
export const TENANT_SPLITS = ["model", "key", "provider", "tag", "endUser"] as const;
export const USAGE_SPLITS = ["tenant", ...TENANT_SPLITS] as const;
export type UsageSplit = (typeof USAGE_SPLITS)[number];

export const USAGE_RANKINGS = ["charge", "errors", "429s", "wouldBeRefusals"] as const;
export type UsageRanking = (typeof USAGE_RANKINGS)[number];

const STEP_UNITS = ["minute", "hour", "day", "week", "month", "year"] as const;

export const periodQuery = z.strictObject({
  range: z.enum(USAGE_RANGES).default("24h").describe("Ends now, or at `to`. Ignored with `from`"),
  from: moment.optional(),
  to: moment.optional().describe("Not included. Now, unless given"),
  timeZone: z
    .string()
    .refine(
      (name) => /^[a-z]/i.test(name) && IANAZone.isValidZone(name),
      "must be a time zone such as Europe/Paris",
    )
    .default("UTC")
    .describe("Whose hours, days, weeks and months the points follow"),
});
export type PeriodQuery = z.output<typeof periodQuery>;

const tenantQuery = periodQuery.extend({
  split: z.enum(TENANT_SPLITS).optional().describe("Not together with a filter"),
  top: wholeInQuery(1, 10).default(5).describe("How many groups a split names"),
  rank: z.enum(USAGE_RANKINGS).default("charge").describe("What the named groups have the most of"),
  model: modelId.optional().describe("A filter, like the next four. One at most"),
  key: text(128).optional().describe("A key's id"),
  provider: text(200).optional(),
  tag: text(600).optional().describe("Calls with this tag. With commas: calls with exactly these tags"),
  endUser: text(512).optional(),
});

const overallQuery = tenantQuery.extend({
  split: z.enum(USAGE_SPLITS).optional().describe("Not together with a filter other than `tenant`"),
  tenant: slug.optional().describe("Goes with any split, or with one other filter"),
});
export type UsageQuery = z.output<typeof overallQuery>;

const percentile = z.number().nullable();
const percentiles = z
  .object({ p50: percentile, p95: percentile, p99: percentile })
  .meta({ id: "Percentiles", description: "Milliseconds, within 4.5%. Null without calls" });
export type Percentiles = z.infer<typeof percentiles>;

const usageSums = z.object({
  calls: z.number(),
  errors: z.number().describe("Calls that failed or were lost"),
  tokens,
  cost: operatorOnly(dollars),
  charge: dollars,
  margin: operatorOnly(dollars).describe("Charge less cost"),
  observedCharge: dollars.describe("What observed calls would have been charged"),
  cacheSavings: dollars.describe(
    "What the tenant's rates came to less than without the providers' prompt caches. May be negative",
  ),
  hits: z.number().describe("Calls that the response cache answered"),
  hitSavings: dollars.describe("What they would have been charged as live calls, less their charge"),
  tenant429s: z.number().describe("Refused with 429 by the tenant's own limits"),
  capacity429s: z.number().describe("Refused with 429 because its share of the providers was used up"),
  provider429s: z.number().describe("Calls whose last attempt the provider answered with 429"),
  wouldBeRefusals: z.number().describe("Let through only because the tenant was being observed"),
});
export type UsageSums = z.infer<typeof usageSums>;

const usageTotals = usageSums.extend({
  latencyMs: percentiles.describe("Of the calls that ended ok"),
  firstTokenMs: percentiles.describe("Of the streams that ended ok"),
  waitMs: percentiles.describe("In the queue, of all calls but lost ones"),
});
export type UsageTotals = z.infer<typeof usageTotals>;

const usagePoint = usageTotals.extend({ start: time, end: time });
export type UsagePoint = z.infer<typeof usagePoint>;

const usageGroup = z.object({
  value: z.string().nullable().describe("What to filter by. Null for the rest"),
  name: z.string().describe("A key's or tenant's name, or else the value"),
  tenant: z.string().nullable().describe("Whose it is, in a split by tenant or key"),
  totals: usageSums,
  points: z.array(usageSums).describe("One for each of the report's points"),
});
export type UsageGroup = z.infer<typeof usageGroup>;

const timeline = z.object({
  from: time,
  to: time,
  timeZone: z.string(),
  step: z.object({ unit: z.enum(STEP_UNITS), count: z.number() }),
  stepMs: z.number().describe("The usual length of a step. Each point has its own start and end"),
  points: z.array(usagePoint).describe("Oldest first, without gaps"),
  totals: usageTotals,
});

export const usageReport = timeline.extend({
  groups: z
    .array(usageGroup)
    .describe("With `split`: the largest by `rank`, then the rest if any. They sum to the points exactly"),
});
export type UsageReport = z.infer<typeof usageReport>;

const tenantStanding = z.object({
  tenant: z.string(),
  name: z.string(),
  totals: usageSums,
  previous: usageSums,
  change: dollars.describe("Of charge and observed charge together, against the period before"),
});
export type TenantStanding = z.infer<typeof tenantStanding>;

export const overview = timeline.extend({
  previous: usageTotals.describe("The period that ends at `from`, and is as long as this one has run"),
  topTenants: z.array(tenantStanding).describe("By charge and observed charge"),
  movers: z.array(tenantStanding).describe("By the size of their change, up or down"),
});
export type Overview = z.infer<typeof overview>;

export const usageRoutes = {
  getUsage: {
    method: "GET",
    path: "/tenants/{tenant}/usage",
    params: tenantParams,
    summary: "Read a tenant's usage over time",
    permission: "usage:read",
    query: tenantQuery,
    output: usageReport,
  },
  getOverallUsage: {
    method: "GET",
    path: "/usage",
    summary: "Read the usage of all tenants over time",
    permission: "usage:read",
    query: overallQuery,
    output: usageReport,
  },
  getOverview: {
    method: "GET",
    path: "/overview",
    summary: "Read a period against the one before, with its top tenants and movers",
    permission: "usage:read",
    query: periodQuery,
    output: overview,
  },
} as const satisfies Record<string, Route>;
