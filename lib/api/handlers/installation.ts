import { listAuditRows } from "@/lib/audit/rows";
import { deleteLogo, putLogo, readLogo } from "@/lib/catalog/logo";
import { putPreferences, readPreferences } from "@/lib/catalog/preferences";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { readSystem } from "@/lib/system/system";
import { describeApi } from "../openapi";
import type { Handlers } from "./handler";

export const installationHandlers = {
  listAudit: ({ query }) =>
    query.tenant
      ? withTenant(query.tenant, (tx) => listAuditRows(tx, query))
      : listAuditRows(reportsDb(), query),
  getSystem: () => readSystem(),
  getOpenApi: async () => describeApi(),
  getPortal: () => readPreferences(reportsDb(), "portal"),
  putPortal: ({ body }, tx) => putPreferences(tx, "portal", body),
  getLogo: () => readLogo(reportsDb()),
  putLogo: ({ file }, tx) => putLogo(tx, file),
  deleteLogo: (_input, tx) => deleteLogo(tx),
} satisfies Partial<Handlers>;
