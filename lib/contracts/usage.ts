import { z } from "zod";
import { tokens } from "./calls";
import { dollars, time } from "./fields";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

export const USAGE_RANGES = ["1h", "24h", "7d", "30d"] as const;
export type UsageRange = (typeof USAGE_RANGES)[number];

const percentile = z.number().nullable();

const usageTotals = z.object({
  calls: z.number(),
  errors: z.number().describe("Calls that failed or were lost"),
  tokens,
  cost: dollars,
  charge: dollars,
  observedCharge: dollars,
  tenant429s: z.number().describe("Refused with 429 by the tenant's own limits"),
  capacity429s: z.number().describe("Refused with 429 because its share of the providers was used up"),
  provider429s: z.number().describe("Calls whose last attempt the provider answered with 429"),
  wouldBeRefusals: z.number().describe("Let through only because the tenant was being observed"),
  latencyMs: z.object({ p50: percentile, p95: percentile, p99: percentile }),
});
export type UsageTotals = z.infer<typeof usageTotals>;

const usagePoint = usageTotals.extend({ start: time });
export type UsagePoint = z.infer<typeof usagePoint>;

export const usageReport = z.object({
  range: z.enum(USAGE_RANGES),
  stepMs: z.number(),
  points: z
    .array(usagePoint)
    .describe("Oldest first, without gaps, aligned to UTC; the last is still running"),
  totals: usageTotals,
});
export type UsageReport = z.infer<typeof usageReport>;

export const usageRoutes = {
  getUsage: {
    method: "GET",
    path: "/tenants/{tenant}/usage",
    params: tenantParams,
    summary: "Read a tenant's usage over time",
    permission: "usage:read",
    query: z.strictObject({ range: z.enum(USAGE_RANGES).default("24h") }),
    output: usageReport,
  },
} as const satisfies Record<string, Route>;
