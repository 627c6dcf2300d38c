import { z } from "zod";
import { MAX_BALANCE } from "./billing";
import { callId } from "./calls";
import { decimal, dollars, paragraphs, positive, slug, time } from "./fields";
import { operatorOnly } from "./operator-only";
import { idempotentHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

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

export const refundRules = z
  .object({ approvalAbove: dollars.default("50").describe("Refunds that come to more need a second person") })
  .meta({ id: "RefundRules" });

const ofCase = z.object({ case: slug });
const refunding = { method: "POST", permission: "refunds:write", output: refund } as const;
const deciding = { ...refunding, params: ofCase.extend({ refund: slug }) } as const;

export const refundRoutes = {
  getCaseStanding: {
    method: "GET",
    path: "/cases/{case}/standing",
    params: ofCase,
    summary: "Read how much of a case's charges can still be refunded",
    permission: "cases:read",
    output: standing,
  },
  requestRefund: {
    ...refunding,
    path: "/cases/{case}/refunds",
    params: ofCase,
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

  getCallStanding: {
    method: "GET",
    path: "/tenants/{tenant}/calls/{call}/standing",
    params: tenantParams.extend({ call: callId }),
    summary: "Read what has been refunded or corrected of a call's charge",
    permission: "calls:read",
    output: callStanding,
  },
} as const satisfies Record<string, Route>;
