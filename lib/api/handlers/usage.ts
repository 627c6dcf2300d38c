import { readUsage } from "@/lib/usage/report";
import { forTenant, type Handlers } from "./handler";

export const usageHandlers = {
  getUsage: forTenant((tx, tenantId, query) => readUsage(tx, tenantId, query.range)),
} satisfies Partial<Handlers>;
