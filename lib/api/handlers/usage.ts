import { reportsDb } from "@/lib/stores/postgres";
import { readUsage } from "@/lib/usage/report";
import { forTenant, type Handlers } from "./handler";

export const usageHandlers = {
  getUsage: forTenant((tx, tenantId, query) => readUsage(tx, tenantId, query.range)),
  getOverallUsage: () => reportsDb().$transaction((tx) => readUsage(tx, "", "24h")),
  getOverview: async () => {
    const report = await reportsDb().$transaction((tx) => readUsage(tx, "", "24h"));
    return { ...report, previous: report.totals, topTenants: [], movers: [] };
  },
} satisfies Partial<Handlers>;
