import { z } from "zod";
import { BUDGET_SCOPES } from "@/lib/core/budgets";
import { PERIODS } from "@/lib/core/periods";
import { decimal, deleted, dollars, listOf, MOST_ALLOWANCE, slug, text, time, whole } from "./fields";
import { createOnlyHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

/** For a plan, and for each of the operator and the tenant on one tenant. Every call is checked against them all. */
export const MOST_BUDGETS = 20;

const action = z.enum(["block", "alert"]);

export const budgetInput = z.strictObject({
  amount: decimal(MOST_ALLOWANCE).optional().describe("Dollars. Required at creation"),
  period: z
    .enum(PERIODS)
    .nullish()
    .describe("In the tenant's time zone; a week begins on Monday. Default: month"),
  action: action.nullish().describe("Default: block"),
  per: z.enum(BUDGET_SCOPES).nullish().describe("Default: tenant"),
  only: text(128)
    .nullish()
    .describe("The id of one key, model or end user. Without it, each has this budget"),
  alertAt: z
    .array(whole(1, 1000))
    .max(10, "must list at most 10")
    .overwrite((percents) => [...new Set(percents)].sort((a, b) => a - b))
    .nullish()
    .describe("Percentages of the amount. Default: 80 and 100, and none for a budget for each end user"),
});
export type BudgetInput = z.infer<typeof budgetInput>;

export const budget = z
  .object({
    id: z.string(),
    setBy: z.enum(["plan", "operator", "tenant"]).describe("A tenant can change only its own"),
    amount: dollars,
    period: z.enum(PERIODS),
    action,
    per: z.enum(BUDGET_SCOPES),
    only: z.string().nullable(),
    alertAt: z.array(z.number()),
  })
  .meta({ id: "Budget" });
export type Budget = z.infer<typeof budget>;

const budgetStatus = budget.extend({
  startsAt: time,
  endsAt: time,
  spent: dollars.describe("Booked in this period. With a budget for each, by the one that has spent most"),
  spenders: z.array(z.object({ id: z.string(), spent: dollars })).describe("The few that have spent most"),
  spenderCount: z.number(),
});
export type BudgetStatus = z.infer<typeof budgetStatus>;

const planParams = z.object({ plan: slug });
const ofTenant = {
  path: "/tenants/{tenant}/budgets/{budget}",
  params: tenantParams.extend({ budget: slug }),
  permission: "budgets:write",
} as const;
const ofPlan = {
  path: "/plans/{plan}/budgets/{budget}",
  params: planParams.extend({ budget: slug }),
  permission: "catalog:write",
} as const;
const putting = {
  method: "PUT",
  action: "budget.put",
  headers: createOnlyHeaders,
  body: budgetInput,
  output: budget,
} as const;
const deleting = { method: "DELETE", action: "budget.delete", output: deleted } as const;

export const budgetRoutes = {
  listBudgets: {
    method: "GET",
    path: "/tenants/{tenant}/budgets",
    params: tenantParams,
    summary: "List the budgets in force for a tenant, with what is spent",
    permission: "billing:read",
    output: listOf(budgetStatus).extend({ timeZone: z.string() }),
  },
  putBudget: {
    ...putting,
    ...ofTenant,
    summary: "Create or update a budget. An operator's replaces the plan's of the same id",
  },
  deleteBudget: { ...deleting, ...ofTenant, summary: "Delete a tenant's budget" },
  listPlanBudgets: {
    method: "GET",
    path: "/plans/{plan}/budgets",
    params: planParams,
    summary: "List the budgets that a plan gives each of its tenants",
    permission: "catalog:read",
    output: listOf(budget),
  },
  putPlanBudget: { ...putting, ...ofPlan, summary: "Create or update a plan's budget" },
  deletePlanBudget: { ...deleting, ...ofPlan, summary: "Delete a plan's budget" },
} as const satisfies Record<string, Route>;
