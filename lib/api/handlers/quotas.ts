import { grantOpeningCredits } from "@/lib/billing/grants";
import { can } from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import { reportsDb } from "@/lib/stores/postgres";
import { importTemplate } from "@/lib/tenants/imports/file";
import { importTenants, previewImport } from "@/lib/tenants/imports/imports";
import { createEnforcement, listEnforcements, undoEnforcement } from "@/lib/tenants/quotas/enforcements";
import { getPeaks, getReplay, listObserved } from "@/lib/tenants/quotas/last-week";
import { getLimits } from "@/lib/tenants/quotas/limits";
import { forTenant, inTenant, type Handlers } from "./handler";

export const quotaHandlers = {
  getLimits: ({ params }) => getLimits(params.tenant),
  getPeaks: ({ params }) => inTenant(params.tenant, getPeaks),
  getReplay: forTenant(getReplay),
  listObserved: ({ query }) => listObserved(reportsDb(), query),
  listEnforcements: ({ query }) => listEnforcements(reportsDb(), query),
  createEnforcement: ({ body, principal }, tx) => createEnforcement(tx, body, principal.actor),
  undoEnforcement: ({ params, principal }, tx) =>
    undoEnforcement(tx, Number(params.enforcement), principal.actor),
} satisfies Partial<Handlers>;

export const importHandlers = {
  getImportTemplate: async () => importTemplate(),
  previewImport: ({ file }) => previewImport(reportsDb(), file),
  importTenants: ({ file, headers, principal }, tx) =>
    importTenants(tx, file, headers["if-match"], (amounts, idempotencyKey) => {
      if (!can(principal, "billing:write")) {
        throw new SluiceError("forbidden", "Opening credit needs the permission billing:write.");
      }
      return grantOpeningCredits(tx, amounts, idempotencyKey);
    }),
} satisfies Partial<Handlers>;
