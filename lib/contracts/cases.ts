import { z } from "zod";
import { DAY_MS } from "@/lib/core/time";
import { callId } from "./calls";
import { evidence } from "./case-evidence";
import { explanationQuery } from "./explain";
import { dollars, moment, numberCursor, pageOf, pageQuery, paragraphs, slug, text, time } from "./fields";
import { operatorOnly } from "./operator-only";
import { refund } from "./refunds";
import { download, type Route } from "./route";
import { tenantParams } from "./tenants";

export const CASE_LIMITS = { calls: 1000, days: 93, messages: 200, unresolved: 20 };

/** An open case waits for support, and an answered one for the tenant. */
const CASE_STATUSES = ["open", "answered", "resolved"] as const;
export type CaseStatus = (typeof CASE_STATUSES)[number];
export const CASE_FILTERS = ["unresolved", ...CASE_STATUSES, "approval"] as const;
export const NOBODY = "nobody";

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

const caseChange = z.strictObject({
  status: z.enum(CASE_STATUSES).optional(),
  owner: text(254).toLowerCase().nullish().describe("The mail address of one of the operator's people"),
});
export type CaseChange = z.infer<typeof caseChange>;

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
} as const satisfies Record<string, Route>;
