import { readTenantPast } from "@/lib/support/explain/past";
import { explainPeriod } from "@/lib/support/explain/period";
import type { Handlers } from "./handler";

export const explainHandlers = {
  explainPeriod: ({ params, query }) => explainPeriod(params.tenant, query),
  getTenantPast: ({ params, query }) => readTenantPast(params.tenant, query.at),
} satisfies Partial<Handlers>;
