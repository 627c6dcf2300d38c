import { listBudgets } from "@/lib/billing/budget-status";
import { roleAllows, type Principal } from "@/lib/contracts/permissions";
import { reportsDb } from "@/lib/stores/postgres";
import { deleteBudget, listPlanBudgets, putBudget, type Owner } from "@/lib/tenants/budgets";
import type { Handlers } from "./handler";

const ofTenant = (tenantId: string, { role }: Principal): Owner => ({
  tenantId,
  by: roleAllows(role, "budgets:write") ? "operator" : "tenant",
});

export const budgetHandlers = {
  listBudgets: ({ params }) => listBudgets(params.tenant),
  putBudget: ({ params, body, principal }, tx) =>
    putBudget(tx, ofTenant(params.tenant, principal), params.budget, body),
  deleteBudget: ({ params, principal }, tx) =>
    deleteBudget(tx, ofTenant(params.tenant, principal), params.budget),
  listPlanBudgets: async ({ params }) => ({ items: await listPlanBudgets(reportsDb(), params.plan) }),
  putPlanBudget: ({ params, body }, tx) =>
    putBudget(tx, { planId: params.plan, by: "plan" }, params.budget, body),
  deletePlanBudget: ({ params }, tx) => deleteBudget(tx, { planId: params.plan, by: "plan" }, params.budget),
} satisfies Partial<Handlers>;
