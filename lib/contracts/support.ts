import { z } from "zod";
import { grant, grantInput } from "./billing";
import { decimal, dollars, listOf, MOST_ALLOWANCE, text, time, whole } from "./fields";
import { MAX_BOOST_DAYS } from "./quotas";
import { idempotentHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

/** For each tenant and code. */
export const SAMPLES_KEPT = 25;
export const SAMPLE_DAYS = 7;
export const VIEW_MINUTES = 30;
const MOST_DAYS = 366;

const refusedCall = z
  .object({
    id: z.string().describe("As in the answer's x-sluice-call-id"),
    at: time,
    code: z.string(),
    key: z.string().nullable(),
    model: z.string().nullable().describe("Null if it was refused before its body was read"),
    endUser: z.string().nullable(),
    message: z.string().describe("What the client was told"),
    param: z.string().nullable().describe("The field, limit or budget at fault"),
    retryAt: time.nullable(),
  })
  .meta({ id: "RefusedCall" });
export type RefusedCall = z.infer<typeof refusedCall>;

const blocker = z
  .object({
    cause: z.enum([
      "stores",
      "suspended",
      "credit",
      "held",
      "budget",
      "limit",
      "key_limit",
      "key",
      "plan",
      "model",
      "provider",
    ]),
    stops: z.enum(["all", "some"]).describe("Which of the tenant's calls"),
    title: z.string(),
    detail: z.string(),
    remedy: z.string(),
    until: time.nullable().describe("When it ends by itself, if that is known"),
  })
  .meta({ id: "Blocker" });
export type Blocker = z.infer<typeof blocker>;

const diagnosis = z.object({
  observe: z.boolean().describe("If so, no limit, budget or balance blocks it"),
  blockers: z.array(blocker).describe("Those that stop all calls first. Empty when nothing blocks it"),
});
export type Diagnosis = z.infer<typeof diagnosis>;

const finding = z.object({
  by: z.enum(["tenant", "member", "call", "refusal"]),
  tenants: z.array(z.object({ id: z.string(), name: z.string().nullable() })),
  refusal: refusedCall.nullable().describe("The refused call itself, if it is in the sample"),
});
export type Finding = z.infer<typeof finding>;

export const supportCaps = z
  .object({
    windowDays: z.number().default(30).describe("The totals are over this many days, up to now"),
    goodwillAmount: dollars.default("25"),
    goodwillDays: z.number().default(30),
    goodwillPerTenant: dollars.default("50"),
    goodwillPerPerson: dollars.default("250"),
    boostPercent: z.number().default(100).describe("How far above the tenant's standing limit"),
    boostHours: z.number().default(24),
    boostsPerTenant: z.number().default(4),
    boostsPerPerson: z.number().default(40),
  })
  .meta({ id: "SupportCaps" });
export type SupportCaps = z.infer<typeof supportCaps>;

const capInDollars = decimal(MOST_ALLOWANCE).nullish();
export const supportCapsInput = z.strictObject({
  windowDays: whole(1, MOST_DAYS).nullish(),
  goodwillAmount: capInDollars,
  goodwillDays: whole(1, MOST_DAYS).nullish(),
  goodwillPerTenant: capInDollars,
  goodwillPerPerson: capInDollars,
  boostPercent: whole(1, 10_000).nullish(),
  boostHours: whole(1, 24 * MAX_BOOST_DAYS).nullish(),
  boostsPerTenant: whole(0, 10_000).nullish(),
  boostsPerPerson: whole(0, 10_000).nullish(),
});

const allowance = z.object({
  caps: supportCaps,
  goodwill: dollars.describe("The most that the asker can give this tenant now, in one grant"),
  boosts: z.number().describe("How many capped boosts the asker can still give it"),
});
export type Allowance = z.infer<typeof allowance>;

const reason = text(500).describe("For the audit log. The tenant does not see it");
export const goodwillInput = z.strictObject({
  amount: grantInput.shape.amount,
  days: whole(1, MOST_DAYS).optional().describe("Until it expires. Default: the most that the caps allow"),
  reason,
});
export type GoodwillInput = z.infer<typeof goodwillInput>;

export const portalViewInput = z.strictObject({ reason });
export const portalView = z.object({ tenant: z.string(), expiresAt: time });
export type PortalView = z.infer<typeof portalView>;

const reading = { method: "GET", params: tenantParams, permission: "support:read" } as const;

export const supportRoutes = {
  findTenants: {
    method: "GET",
    path: "/support-search",
    summary:
      "Find tenants by id or name, by a member's mail address, or by the id of a call, served or refused",
    permission: "support:read",
    query: z.strictObject({ search: text(320) }),
    output: finding,
  },
  getDiagnosis: {
    ...reading,
    path: "/tenants/{tenant}/diagnosis",
    summary: "Read what blocks a tenant's calls now, and until when",
    output: diagnosis,
  },
  listRefusals: {
    ...reading,
    path: "/tenants/{tenant}/refused-calls",
    summary: "List a sample of a tenant's recent refusals, newest first",
    permission: "calls:read",
    output: listOf(refusedCall),
  },
  getAllowance: {
    ...reading,
    path: "/tenants/{tenant}/allowance",
    summary: "Read what the caps still let the asker give a tenant",
    output: allowance,
  },
  giveGoodwill: {
    method: "POST",
    path: "/tenants/{tenant}/goodwill",
    params: tenantParams,
    summary: "Give a tenant free credit that expires, within support's caps",
    permission: "goodwill:write",
    action: "goodwill.give",
    headers: idempotentHeaders,
    body: goodwillInput,
    output: grant,
  },
  getSupportCaps: {
    method: "GET",
    path: "/support-caps",
    summary: "Read the caps on support's goodwill and boosts",
    permission: "preferences:read",
    output: supportCaps,
  },
  putSupportCaps: {
    method: "PUT",
    path: "/support-caps",
    summary: "Change the caps on support's goodwill and boosts",
    permission: "preferences:write",
    action: "support-caps.put",
    body: supportCapsInput,
    output: supportCaps,
  },
  startPortalView: {
    method: "POST",
    path: "/tenants/{tenant}/portal-views",
    params: tenantParams,
    summary: `Make this session a viewer of the tenant, which can change nothing, for ${VIEW_MINUTES} minutes`,
    permission: "portal-views:write",
    action: "portal-view.start",
    body: portalViewInput,
    output: portalView,
  },
  endPortalView: {
    method: "DELETE",
    path: "/me/portal-view",
    summary: "Stop viewing the portal as a tenant",
    permission: "signed-in",
    action: "portal-view.end",
    output: portalView,
  },
} as const satisfies Record<string, Route>;
