import { z } from "zod";
import { KINDS, TENANT_KINDS } from "@/lib/core/alerts";
import { alertRules, alertRulesInput } from "./alert-rules";
import { decimal, dollars, MOST_ALLOWANCE, numberCursor, pageOf, pageQuery, slug, time } from "./fields";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

/** Unread alerts are counted no further. */
export const MOST_UNREAD = 100;

const state = z.enum(["firing", "resolved", "event"]);

const alert = z
  .object({
    id: z.string(),
    kind: z.string(),
    tenant: z.string().nullable(),
    state: state.describe("An event happens once, and has nothing to resolve"),
    title: z.string(),
    text: z.string(),
    path: z
      .string()
      .nullable()
      .describe("The page that shows the cause: in the console, or for a tenant's people in the portal"),
    facts: z.record(z.string(), z.unknown()),
    unread: z.boolean().describe("For whoever asks"),
    firedAt: time,
    resolvedAt: time.nullable(),
  })
  .meta({ id: "Alert" });
export type Alert = z.infer<typeof alert>;

const alertQuery = pageQuery(numberCursor).extend({
  kind: z.enum(KINDS).optional(),
  state: state.optional(),
});
export type AlertQuery = z.infer<typeof alertQuery> & { tenant?: string };

const unread = z.object({ unread: z.number().describe(`At most ${MOST_UNREAD}`) });

const choices = z
  .object({
    lowBalance: dollars.nullable().describe("Null leaves it to the operator's rule"),
    muted: z.array(z.string()).describe("The kinds that the tenant does not get"),
    mailPeople: z.boolean().describe("Whether owners and billing people are mailed the alerts about money"),
  })
  .meta({ id: "AlertChoices" });
export type AlertChoices = z.infer<typeof choices>;

const choicesInput = z.strictObject({
  lowBalance: decimal(MOST_ALLOWANCE).nullish(),
  muted: z.array(z.enum(TENANT_KINDS)).max(100).nullish(),
  mailPeople: z.boolean().nullish(),
});
export type AlertChoicesInput = z.infer<typeof choicesInput>;

const READ = { method: "GET", permission: "alerts:read" } as const;
const list = { ...READ, summary: "List alerts, newest first", output: pageOf(alert) } as const;
const count = { ...READ, summary: "Count the alerts that you have not read", output: unread } as const;
const mark = {
  ...READ,
  method: "POST",
  summary: "Mark alerts as read, for yourself",
  action: "alerts.read",
  body: z.strictObject({
    upTo: z
      .string()
      .regex(/^\d{1,18}$/, "must be an alert's id")
      .describe("This alert and all before it"),
  }),
  output: unread,
} as const;
const ofChoices = { path: "/tenants/{tenant}/alert-choices", params: tenantParams, output: choices } as const;

export const alertRoutes = {
  listAlerts: { ...list, path: "/alerts", query: alertQuery.extend({ tenant: slug.optional() }) },
  countUnread: { ...count, path: "/alerts/unread" },
  markRead: { ...mark, path: "/alerts/read" },
  listTenantAlerts: { ...list, path: "/tenants/{tenant}/alerts", params: tenantParams, query: alertQuery },
  countTenantUnread: { ...count, path: "/tenants/{tenant}/alerts/unread", params: tenantParams },
  markTenantRead: { ...mark, path: "/tenants/{tenant}/alerts/read", params: tenantParams },
  getAlertChoices: { ...READ, ...ofChoices, summary: "Read which alerts a tenant gets" },
  putAlertChoices: {
    ...ofChoices,
    method: "PUT",
    summary: "Choose which alerts a tenant gets",
    permission: "channels:write",
    action: "alert-choices.put",
    body: choicesInput,
  },
  getAlertRules: { ...READ, path: "/alert-rules", summary: "Read the rules of alerts", output: alertRules },
  putAlertRules: {
    method: "PUT",
    path: "/alert-rules",
    summary: "Switch or tune rules. Null gives a rule its defaults",
    permission: "preferences:write",
    action: "alert-rules.put",
    body: alertRulesInput,
    output: alertRules,
  },
} as const satisfies Record<string, Route>;
