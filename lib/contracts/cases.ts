import { z } from "zod";
import { DAY_MS } from "@/lib/core/time";
import { CALL_ID } from "./calls";
import { evidence } from "./case-evidence";
import { MAX_BALANCE } from "./billing";
import { explanationQuery } from "./explain";
import {
  decimal,
  dollars,
  moment,
  numberCursor,
  pageOf,
  pageQuery,
  positive,
  slug,
  text,
  time,
} from "./fields";
import { operatorOnly } from "./operator-only";
import { download, idempotentHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

export const CASE_LIMITS = { calls: 1000, days: 93, characters: 5000, messages: 200, unresolved: 20 };

/** An open case waits for support, and an answered one for the tenant. */
const CASE_STATUSES = ["open", "answered", "resolved"] as const;
export type CaseStatus = (typeof CASE_STATUSES)[number];
export const CASE_FILTERS = ["unresolved", ...CASE_STATUSES, "approval"] as const;
export const NOBODY = "nobody";

const paragraphs = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(CASE_LIMITS.characters, `must be at most ${CASE_LIMITS.characters} characters`)
  .overwrite((value) => value.replace(/\r\n?/g, "\n"))
  .refine(
    (value) => !/(?![\n\t])[\p{Cc}\p{Cs}]/u.test(value),
    "must not hold control characters or broken Unicode",
  );

const callId = z.string().toLowerCase().regex(CALL_ID, "must be a call id");
const lengthOf = ({ from, to }: { from: string; to: string }): number => Date.parse(to) - Date.parse(from);

export const caseInput = z.strictObject({
  calls: z
    .array(callId)
    .min(1, "must list at least one call")
    .max(CASE_LIMITS.calls, `must list at most ${CASE_LIMITS.calls} calls. Dispute a period instead`)
    .overwrite((ids) => [...new Set(ids)].sort())
    .optional()
    .describe("Give one of calls, period and topUp"),
  period: z
    .strictObject({
      from: moment,
      to: moment.describe("Not included. A time to come stands for now"),
      timeZone: explanationQuery.shape.timeZone.describe("For its explanation"),
      against: explanationQuery.shape.against,
    })
    .refine((period) => lengthOf(period) > 0, "must end after it begins")
    .refine(
      (period) => lengthOf(period) <= CASE_LIMITS.days * DAY_MS,
      `must be at most ${CASE_LIMITS.days} days long`,
    )
    .optional(),
  topUp: slug.optional(),
  reason: paragraphs.describe("Its first message, which the tenant reads"),
});
export type CaseInput = z.infer<typeof caseInput>;

export const refund = z
  .object({
    id: z.string(),
    case: z.string(),
    amount: dollars,
    status: z.enum(["pending", "posted", "declined"]).describe("A pending one waits for a second person"),
    entry: z.number().nullable().describe("The first, if it came back in several parts"),
    reason: operatorOnly(z.string()),
    requestedBy: operatorOnly(z.string()),
    decidedBy: operatorOnly(z.string().nullable()),
    decision: operatorOnly(z.string().nullable().describe("Why it was declined")),
    createdAt: time,
    decidedAt: time.nullable(),
  })
  .meta({ id: "Refund" });
export type Refund = z.infer<typeof refund>;

const message = z
  .object({
    id: z.string(),
    kind: z.enum(["tenant", "support", "note"]).describe("Who wrote it. Tenants never get notes"),
    author: z.string().nullable().describe("Tenants are not told who in support it was"),
    text: z.string(),
    createdAt: time,
  })
  .meta({ id: "CaseMessage" });
export type CaseMessage = z.infer<typeof message>;

const summary = z
  .object({
    id: z.string(),
    tenant: z.string(),
    kind: z.enum(["calls", "period", "top_up"]),
    title: z.string().describe("The start of its reason"),
    period: z.object({ from: time, to: time }).nullable(),
    topUp: z.string().nullable(),
    callCount: z.number(),
    amount: dollars.describe("What its calls were charged, or its top-up's credit"),
    refunded: dollars.describe("In this case"),
    status: z.enum(CASE_STATUSES),
    awaitsApproval: operatorOnly(z.boolean()),
    owner: operatorOnly(z.string().nullable()),
    createdAt: time,
    resolvedAt: time.nullable(),
  })
  .meta({ id: "Case" });
export type Case = z.infer<typeof summary>;

const detail = summary.extend({
  calls: z.array(z.string()).describe("Those that it names"),
  digest: z.string().describe("The SHA-256 of its evidence, as that is served"),
  messages: z.array(message),
  refunds: z.array(refund),
});
export type CaseDetail = z.infer<typeof detail>;

const standing = z.object({
  charged: dollars,
  corrected: dollars.describe("What corrections have added, less what they gave back"),
  refunded: dollars.describe("In any case"),
  standing: dollars.describe("The net charge, which is the most that can still be refunded"),
});
export type StandingView = z.infer<typeof standing>;

const callStanding = standing.extend({
  cases: z
    .array(z.object({ id: z.string(), refunded: dollars }))
    .describe("Those that name the call, or have refunded some of it"),
});
export type CallStanding = z.infer<typeof callStanding>;

export const refundInput = z.strictObject({
  amount: positive(MAX_BALANCE),
  reason: paragraphs.describe("Tenants do not get it"),
});
export type RefundInput = z.infer<typeof refundInput>;

const caseChange = z.strictObject({
  status: z.enum(CASE_STATUSES).optional(),
  owner: text(254).toLowerCase().nullish().describe("The mail address of one of the operator's people"),
});
export type CaseChange = z.infer<typeof caseChange>;

export const refundRules = z
  .object({ approvalAbove: dollars.default("50").describe("Refunds that come to more need a second person") })
  .meta({ id: "RefundRules" });

const tenantQuery = pageQuery(numberCursor).extend({
  status: z.enum(CASE_FILTERS).optional().describe("`approval`: a refund waits for a second person"),
  order: z.enum(["newest", "oldest"]).default("newest"),
});
const queueQuery = tenantQuery.extend({
  tenant: slug.optional(),
  owner: text(254).toLowerCase().optional().describe(`A mail address, or "${NOBODY}"`),
});
export type CaseQuery = z.infer<typeof queueQuery>;

const THEIRS = "/tenants/{tenant}/cases";
const reading = { method: "GET", permission: "cases:read" } as const;
const ours = z.object({ case: slug });
const theirs = tenantParams.extend(ours.shape);
const writing = { method: "POST", body: z.strictObject({ text: paragraphs }), output: message } as const;
const refunding = { method: "POST", permission: "refunds:write", output: refund } as const;
const deciding = { ...refunding, params: ours.extend({ refund: slug }) } as const;

export const caseRoutes = {
  listAllCases: {
    ...reading,
    path: "/cases",
    summary: "List every tenant's cases",
    query: queueQuery,
    output: pageOf(summary),
  },
  getCase: {
    ...reading,
    path: "/cases/{case}",
    params: ours,
    summary: "Read a case, with its notes and all of its refunds",
    output: detail,
  },
  putCase: {
    method: "PUT",
    path: "/cases/{case}",
    params: ours,
    summary: "Change a case's status or owner",
    permission: "cases:manage",
    action: "case.put",
    body: caseChange,
    output: summary,
  },
  addCaseNote: {
    ...writing,
    path: "/cases/{case}/notes",
    params: ours,
    summary: "Add an internal note to a case",
    permission: "cases:manage",
    action: "case.note",
  },
  getCaseStanding: {
    ...reading,
    path: "/cases/{case}/standing",
    params: ours,
    summary: "Read how much of a case's charges can still be refunded",
    output: standing,
  },
  requestRefund: {
    ...refunding,
    path: "/cases/{case}/refunds",
    params: ours,
    summary: "Refund charges of a case as credit, or ask a second person to",
    action: "refund.request",
    headers: idempotentHeaders,
    body: refundInput,
  },
  approveRefund: {
    ...deciding,
    path: "/cases/{case}/refunds/{refund}/approval",
    summary: "Post a refund that someone else asked for. A repeat posts nothing more",
    action: "refund.approve",
  },
  declineRefund: {
    ...deciding,
    path: "/cases/{case}/refunds/{refund}/refusal",
    summary: "Decline or withdraw a pending refund",
    action: "refund.decline",
    body: refundInput.pick({ reason: true }),
  },
  getRefundRules: {
    method: "GET",
    path: "/refund-rules",
    summary: "Read when a refund needs a second person",
    permission: "preferences:read",
    output: refundRules,
  },
  putRefundRules: {
    method: "PUT",
    path: "/refund-rules",
    summary: "Set when a refund needs a second person",
    permission: "preferences:write",
    action: "refund-rules.put",
    body: z.strictObject({ approvalAbove: decimal(MAX_BALANCE).nullish() }),
    output: refundRules,
  },

  listCases: {
    ...reading,
    path: THEIRS,
    params: tenantParams,
    summary: "List a tenant's cases, as the tenant sees them",
    query: tenantQuery,
    output: pageOf(summary),
  },
  openCase: {
    method: "POST",
    path: THEIRS,
    params: tenantParams,
    summary: "Dispute calls, a period or a top-up",
    permission: "cases:write",
    action: "case.open",
    body: caseInput,
    output: summary,
  },
  getTenantCase: {
    ...reading,
    path: `${THEIRS}/{case}`,
    params: theirs,
    summary: "Read a case, as the tenant sees it",
    output: detail,
  },
  addCaseMessage: {
    ...writing,
    path: `${THEIRS}/{case}/messages`,
    params: theirs,
    summary: "Write to the other side of a case",
    permission: "cases:write",
    action: "case.message",
  },
  getEvidence: {
    ...reading,
    path: `${THEIRS}/{case}/evidence`,
    params: theirs,
    summary: "Read the evidence that was frozen with a case",
    output: evidence,
  },
  exportEvidencePack: {
    ...reading,
    path: `${THEIRS}/{case}/pack.pdf`,
    params: theirs,
    summary: "Download a case's evidence pack, for the tenant or a card chargeback",
    output: download("application/pdf"),
  },
  exportCaseCalls: {
    ...reading,
    path: `${THEIRS}/{case}/calls.csv`,
    params: theirs,
    summary: "Download the calls of a case, oldest first",
    output: download("text/csv"),
  },
  getCallStanding: {
    method: "GET",
    path: "/tenants/{tenant}/calls/{call}/standing",
    params: tenantParams.extend({ call: callId }),
    summary: "Read what has been refunded or corrected of a call's charge",
    permission: "calls:read",
    output: callStanding,
  },
} as const satisfies Record<string, Route>;
