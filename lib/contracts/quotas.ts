import { z } from "zod";
import { BUCKET_NAMES, type BucketName } from "@/lib/core/limits";
import {
  dollars,
  instant,
  limits,
  limitsInput,
  numberCursor,
  pageOf,
  pageQuery,
  slug,
  text,
  time,
  wholeInQuery,
} from "./fields";
import { version } from "./if-match";
import { operatorOnly } from "./operator-only";
import type { Route } from "./route";
import { bulkOf, tenantParams } from "./tenants";

export const MAX_BOOST_DAYS = 90;
export const DEFAULT_HEADROOM_PERCENT = 50;

export const boostInput = z.strictObject({
  limits: limitsInput.describe("What each limit is raised to"),
  reason: text(500),
  expiresAt: instant,
});
export type BoostInput = z.infer<typeof boostInput>;

const boost = z
  .object({
    id: z.string(),
    limits,
    status: z.enum(["active", "expired", "ended"]),
    reason: operatorOnly(z.string()),
    createdBy: operatorOnly(z.string()),
    createdAt: time,
    expiresAt: time,
    endedBy: operatorOnly(z.string().nullable()),
    endedAt: time.nullable(),
  })
  .meta({ id: "Boost" });
export type Boost = z.infer<typeof boost>;

const tenantLimits = z.object({
  observe: z.boolean(),
  maxWaitMs: z.number(),
  standing: limits.describe("Without boosts"),
  inForce: limits,
  bulk: limits.describe("For the lines of batches. Boosts do not raise them"),
  used: limits.nullable().describe("At this moment; null while Redis is away"),
  boosts: z.array(boost).describe("Those that are active, then the latest that are over"),
});
export type TenantLimits = z.infer<typeof tenantLimits>;

const peaks = limits.describe("The most in any minute, and in any day, of the last week");

const triedLimit = wholeInQuery(1, 1e12).optional();
const replayQuery = z.strictObject({
  ...(Object.fromEntries(BUCKET_NAMES.map((name) => [name, triedLimit])) as Record<
    BucketName,
    typeof triedLimit
  >),
  maxWaitMs: wholeInQuery(0, 3_600_000),
});
export type ReplayQuery = z.infer<typeof replayQuery>;

const replay = z.object({
  calls: z.number(),
  delayed: z.number(),
  refused: z.number(),
  longestWaitMs: z.number(),
  tightest: z.enum(BUCKET_NAMES).nullable().describe("The limit that held up the most calls"),
});
export type Replay = z.infer<typeof replay>;

const observedQuery = pageQuery(slug).extend({
  headroomPercent: wholeInQuery(0, 1000).default(DEFAULT_HEADROOM_PERCENT),
});
export type ObservedQuery = z.infer<typeof observedQuery>;

const observedTenant = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    version,
    balance: dollars,
    hasCredit: z.boolean().describe("Its balance or its credit limit would let it make calls"),
    limits: limits.describe("What would bind if it were enforced as it stands"),
    peaks,
    suggested: limits.describe("Empty for a tenant that made no calls"),
  })
  .meta({ id: "ObservedTenant" });
export type ObservedTenant = z.infer<typeof observedTenant>;

const enforcementInput = z.strictObject({
  tenants: bulkOf(z.strictObject({ id: slug, limits: limitsInput.optional(), version: version.optional() })),
  allowNoCredit: z.boolean().optional().describe("Also tenants without credit, whose calls are then refused"),
});
export type EnforcementInput = z.infer<typeof enforcementInput>;

const enforcement = z
  .object({
    id: z.number(),
    tenants: z.array(z.string()),
    createdBy: z.string(),
    createdAt: time,
    undoneBy: z.string().nullable(),
    undoneAt: time.nullable(),
  })
  .meta({ id: "Enforcement" });
export type Enforcement = z.infer<typeof enforcement>;

const undoing = enforcement.extend({
  kept: z
    .array(z.object({ tenant: z.string(), fields: z.array(z.string()) }))
    .describe("What was changed again after the enforcement, and so is left as it is"),
});
export type Undoing = z.infer<typeof undoing>;

export const quotaRoutes = {
  getLimits: {
    method: "GET",
    path: "/tenants/{tenant}/limits",
    params: tenantParams,
    summary: "Read a tenant's limits in force, how much of each is used, and its boosts",
    permission: "limits:read",
    output: tenantLimits,
  },
  getPeaks: {
    method: "GET",
    path: "/tenants/{tenant}/peaks",
    params: tenantParams,
    summary: "Read a tenant's peaks of the last week",
    permission: "limits:read",
    output: peaks,
  },
  getReplay: {
    method: "GET",
    path: "/tenants/{tenant}/replay",
    params: tenantParams,
    summary: "Estimate how many of last week's calls these limits would have delayed or refused",
    permission: "limits:read",
    query: replayQuery,
    output: replay,
  },
  createBoost: {
    method: "POST",
    path: "/tenants/{tenant}/boosts",
    params: tenantParams,
    summary: "Raise a tenant's limits for a while",
    permission: "boosts:write",
    action: "boost.create",
    body: boostInput,
    output: boost,
  },
  endBoost: {
    method: "DELETE",
    path: "/tenants/{tenant}/boosts/{boost}",
    params: tenantParams.extend({ boost: slug }),
    summary: "End a boost early",
    permission: "boosts:write",
    action: "boost.end",
    output: boost,
  },
  listObserved: {
    method: "GET",
    path: "/observed-tenants",
    summary: "List observed tenants, with quotas suggested from their peaks",
    permission: "limits:read",
    query: observedQuery,
    output: pageOf(observedTenant),
  },
  listEnforcements: {
    method: "GET",
    path: "/enforcements",
    summary: "List enforcements, newest first",
    permission: "limits:read",
    query: pageQuery(numberCursor.max(9)),
    output: pageOf(enforcement),
  },
  createEnforcement: {
    method: "POST",
    path: "/enforcements",
    summary: "Put observed tenants under quotas, all or none",
    permission: "tenants:write",
    action: "tenant.enforce",
    body: enforcementInput,
    output: enforcement,
  },
  undoEnforcement: {
    method: "POST",
    path: "/enforcements/{enforcement}/undo",
    params: z.object({ enforcement: z.string().regex(/^\d{1,9}$/) }),
    summary: "Restore what an enforcement changed, except what has been changed since",
    permission: "tenants:write",
    action: "tenant.undo-enforcement",
    output: undoing,
  },
} as const satisfies Record<string, Route>;
