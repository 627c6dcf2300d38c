import { SluiceError } from "@/lib/core/errors";
import { reportsDb } from "@/lib/stores/postgres";
import { readOverview } from "@/lib/usage/overview";
import { readUsage } from "@/lib/usage/report";
import { EVERYONE } from "@/lib/usage/rollup-sql";
import { forTenant, type Handlers } from "./handler";

const readTenantUsage = forTenant(readUsage);

export const usageHandlers = {
  getUsage: async ({ params, query, principal }) => {
    if (!principal.role && (query.split === "provider" || query.provider !== undefined)) {
      const field = query.provider === undefined ? "split" : "provider";
      throw new SluiceError("forbidden", "Only the operator can see usage by provider.", field);
    }
    return readTenantUsage({ params, query });
  },
  getOverallUsage: ({ query }) =>
    query.tenant
      ? readTenantUsage({ params: { tenant: query.tenant }, query })
      : reportsDb().$transaction((tx) => readUsage(tx, EVERYONE, query)),
  getOverview: ({ query }) => reportsDb().$transaction((tx) => readOverview(tx, query)),
} satisfies Partial<Handlers>;
