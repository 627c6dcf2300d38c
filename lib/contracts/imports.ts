import { z } from "zod";
import { dollars } from "./fields";
import { download, type Route } from "./route";

export const MAX_IMPORT_ROWS = 10_000;
export const MAX_IMPORT_MEGABYTES = 4;
export const IMPORT_OUTCOMES = ["create", "update", "unchanged", "error"] as const;

const value = z.union([z.string(), z.number(), z.boolean()]).nullable();

const importRow = z.object({
  line: z.number(),
  id: z.string(),
  outcome: z.enum(IMPORT_OUTCOMES),
  changes: z.array(z.object({ field: z.string(), before: value, after: value })),
  credit: dollars.nullable().describe("The opening credit that this import grants"),
  errors: z.array(z.object({ column: z.string().nullable(), message: z.string() })),
});
export type ImportRow = z.infer<typeof importRow>;

const importSummary = z.object({
  counts: z.record(z.enum(IMPORT_OUTCOMES), z.number()),
  credit: dollars.describe("All the opening credit that this import grants"),
  ignoredColumns: z.array(z.string()),
});
export type ImportSummary = z.infer<typeof importSummary>;

const importPreview = importSummary.extend({
  rows: z.array(importRow),
  digest: z.string().describe("Send it as If-Match to import exactly what this preview shows"),
});
export type ImportPreview = z.infer<typeof importPreview>;

const upload = { mediaType: "text/csv", maxBytes: MAX_IMPORT_MEGABYTES * 1024 * 1024 };

export const importRoutes = {
  getImportTemplate: {
    method: "GET",
    path: "/tenant-imports/template",
    summary: "Download a CSV file with the columns of an import",
    permission: "tenants:read",
    output: download("text/csv"),
  },
  previewImport: {
    method: "POST",
    path: "/tenant-imports/preview",
    summary: "Say what importing a CSV file of tenants would do, row by row",
    permission: "tenants:write",
    upload,
    output: importPreview,
  },
  importTenants: {
    method: "POST",
    path: "/tenant-imports",
    summary: "Create and update tenants from a CSV file, all or none",
    permission: "tenants:write",
    action: "tenant.import",
    headers: z.object({ "if-match": z.string().optional().describe("The digest of a preview") }),
    upload,
    output: importSummary,
  },
} as const satisfies Record<string, Route>;
