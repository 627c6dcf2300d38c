import { z } from "zod";
import { instant, numberCursor, pageOf, pageQuery, slug, text, time } from "./fields";
import type { Route } from "./route";

export const auditRow = z
  .object({
    id: z.string(),
    actor: z.string().describe("user:EMAIL, token:ID, visitor:NAME, admin-token or system"),
    action: z.string(),
    subject: z.string().describe("What changed, as its path below /api/v1"),
    tenant: z.string().nullable(),
    before: z.unknown(),
    after: z.unknown(),
    createdAt: time,
  })
  .meta({ id: "AuditRow" });
export type AuditRow = z.infer<typeof auditRow>;

const auditQuery = pageQuery(numberCursor).extend({
  actor: text(300).optional().describe("A whole actor, or a person's email address"),
  action: text(100).optional(),
  tenant: slug.optional(),
  from: instant.optional(),
  to: instant.optional().describe("Exclusive"),
});
export type AuditQuery = z.infer<typeof auditQuery>;

export const auditRoutes = {
  listAudit: {
    method: "GET",
    path: "/audit",
    summary: "List who changed what, newest first",
    permission: "audit:read",
    query: auditQuery,
    output: pageOf(auditRow),
  },
} as const satisfies Record<string, Route>;
