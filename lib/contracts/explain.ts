import { z } from "zod";
import { budget } from "./budgets";
import { FLAG_FILTERS, STATUS_FILTERS } from "./calls";
import { dollars, limits, moment, time } from "./fields";
import { onlyWith, operatorOnly } from "./operator-only";
import type { Route } from "./route";
import { tenantParams } from "./tenants";
import { periodQuery } from "./usage";

/** In the order in which they are worked out. */
export const CAUSE_LABELS = {
  volume: "Volume",
  modelMix: "Model mix",
  promptSize: "Prompt size",
  answerSize: "Answer size",
  cacheHits: "Cache hits",
  extras: "Fees and tiers",
  rates: "Rate changes",
  observed: "Observed calls",
} as const;
export type Cause = keyof typeof CAUSE_LABELS;
export const CAUSES = Object.keys(CAUSE_LABELS) as Cause[];

export const COMPARISONS = ["previous", "day", "week", "month"] as const;
export type Comparison = (typeof COMPARISONS)[number];
export const MOST_EXPLAINED_DAYS = 366;

export const explanationQuery = periodQuery.extend({
  against: z
    .enum(COMPARISONS)
    .default("previous")
    .describe("The period just before, or the same times a day, a week or a month earlier"),
});
export type ExplanationQuery = z.output<typeof explanationQuery>;

const figures = z.object({
  calls: z.number(),
  spend: dollars.describe("Charge and observed charge together"),
});
const compared = z.object({ before: figures, now: figures, change: dollars.describe("Of the spend") });
export type Compared = z.infer<typeof compared>;

const side = z.object({ from: time, to: time, calls: z.number(), charge: dollars });

const modelFigures = figures.extend({
  promptTokens: z.number().nullable().describe("For each billed call, on average"),
  answerTokens: z.number().nullable(),
  cacheHitShare: z.number().nullable().describe("Of the prompts' tokens, from 0 to 1"),
});
export type ModelFigures = z.infer<typeof modelFigures>;

const mover = compared.extend({ value: z.string().describe("What to filter calls by"), name: z.string() });
export type Mover = z.infer<typeof mover>;

export const FINDING_LABELS = {
  retryStorm: "Retry storm",
  newKey: "Newly active key",
  coldCache: "Cache stopped hitting",
  rateChange: "Rate change",
  estimated: "Estimated calls",
  overrun: "Overrun calls",
  lost: "Lost calls",
} as const;
export type FindingKind = keyof typeof FINDING_LABELS;

const finding = z.object({
  kind: z.enum(Object.keys(FINDING_LABELS) as FindingKind[]),
  at: time.nullable().describe("When it began"),
  text: z.string().describe("For the tenant to read, in its credit unit"),
  note: operatorOnly(z.string()),
  calls: z
    .object({
      from: time,
      to: time,
      model: z.string().optional(),
      key: z.string().optional(),
      endUser: z.string().optional(),
      status: z.enum(STATUS_FILTERS).optional(),
      flag: z.enum(FLAG_FILTERS).optional(),
    })
    .describe("The filters that list its calls"),
});
export type Finding = z.infer<typeof finding>;

const periodExplanation = z
  .object({
    tenant: z.string(),
    timeZone: z.string(),
    now: side,
    before: side,
    change: dollars.describe("Of the charge"),
    causes: z
      .array(z.object({ cause: z.enum(CAUSES), amount: dollars }))
      .describe("They sum to the change exactly"),
    findings: z.array(finding),
    models: z
      .array(compared.extend({ model: z.string(), before: modelFigures, now: modelFigures }))
      .describe("All of either period, by the size of their change"),
    keys: z.array(mover).describe("The few that changed most"),
    endUsers: z.array(mover),
    hours: z
      .array(compared.extend({ from: time, to: time }))
      .describe("The few that changed most, each against the hour at the same place in the period before"),
    summary: z.string().describe("Plain text for the tenant to read, in its credit unit"),
  })
  .meta({ id: "PeriodExplanation" });
export type PeriodExplanation = z.infer<typeof periodExplanation>;

const pastBoost = z.object({ id: z.string(), limits, expiresAt: time, reason: operatorOnly(z.string()) });

const tenantPast = z
  .object({
    at: time,
    plan: z.string(),
    suspended: z.boolean(),
    observe: z.boolean(),
    markupPercent: operatorOnly(z.string()),
    creditLimit: dollars,
    monthlyGrant: dollars,
    standing: onlyWith("limits:read", limits.optional()).describe("Without boosts"),
    inForce: onlyWith("limits:read", limits.optional()),
    boosts: onlyWith("limits:read", z.array(pastBoost).optional()),
    budgets: z.array(budget),
    balance: dollars.describe("As booked by then"),
    entry: z.object({ seq: z.number(), postedAt: time }).nullable().describe("The last one by then"),
  })
  .meta({ id: "TenantPast" });
export type TenantPast = z.infer<typeof tenantPast>;

export const explainRoutes = {
  explainPeriod: {
    method: "GET",
    path: "/tenants/{tenant}/explanation",
    params: tenantParams,
    summary: "Explain why a tenant's charge for a period differs from that for an earlier one",
    permission: "usage:read",
    query: explanationQuery,
    output: periodExplanation,
  },
  getTenantPast: {
    method: "GET",
    path: "/tenants/{tenant}/past",
    params: tenantParams,
    summary: "Read a tenant's plan, limits, budgets and balance as they stood at a past moment",
    permission: "billing:read",
    query: z.strictObject({ at: moment.optional().describe("Now, unless given") }),
    output: tenantPast,
  },
} as const satisfies Record<string, Route>;
