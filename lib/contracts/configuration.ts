import { z } from "zod";
import { budgetInput } from "./budgets";
import { modelId, slug } from "./fields";
import { modelInput } from "./models";
import { planInput } from "./plans";
import { providerInput } from "./providers";
import type { Route } from "./route";
import { tenantInput } from "./tenants";

export const SECTIONS = ["providers", "models", "plans", "tenants"] as const;
export type Section = (typeof SECTIONS)[number];

export const MAX_CONFIGURATION_BYTES = 8 * 2 ** 20;

const storedKey = z.strictObject({ stored: z.literal(true) }).describe("The key that the provider has");
const budgets = z.record(slug, budgetInput.nullable()).optional().describe("By id. Null deletes one");

const providerEntry = providerInput.extend({
  apiKey: z.union([providerInput.shape.apiKey, storedKey]).optional(),
});
export type ProviderEntry = z.infer<typeof providerEntry>;

export const configurationInput = z.strictObject({
  providers: z.record(slug, providerEntry.nullable()).optional(),
  models: z.record(modelId, modelInput.nullable()).optional(),
  plans: z.record(slug, planInput.extend({ budgets }).nullable()).optional(),
  tenants: z.record(slug, tenantInput.extend({ budgets })).optional(),
});
export type ConfigurationInput = z.infer<typeof configurationInput>;

// Any fields will do, so 10,000 tenants need not be copied one by one to check them.
const entry = z.custom<Record<string, unknown>>().meta({ type: "object" });
const entries = z.record(z.string(), entry);
const configuration = z.record(z.enum(SECTIONS), entries).describe("In the form that applying takes");
export type Configuration = z.infer<typeof configuration>;

const difference = z.object({
  section: z.enum(SECTIONS),
  id: z.string(),
  outcome: z.enum(["create", "update", "delete"]),
  fields: z.array(
    z.object({
      field: z.string(),
      before: z.string().nullable().describe("As text to show. Null when unset"),
      after: z.string().nullable(),
    }),
  ),
});
export type Difference = z.infer<typeof difference>;

const applied = z
  .object({
    differences: z.array(difference),
    leftOut: z.array(z.string()).describe("The objects and fields that Sluice has and the input does not"),
  })
  .meta({ id: "AppliedConfiguration" });
export type Applied = z.infer<typeof applied>;

const applying = {
  method: "POST",
  permission: "configuration:write",
  body: configurationInput,
  maxBodyBytes: MAX_CONFIGURATION_BYTES,
  output: applied,
} as const;

export const configurationRoutes = {
  getConfiguration: {
    method: "GET",
    path: "/configuration",
    summary: "Export every provider, model, plan and tenant, without secrets",
    permission: "configuration:read",
    output: configuration,
  },
  previewConfiguration: {
    ...applying,
    path: "/configuration/preview",
    summary: "Say what applying a configuration would change or refuse",
  },
  applyConfiguration: {
    ...applying,
    path: "/configuration",
    summary: "Create, update and delete providers, models, plans and tenants, all or none",
    action: "configuration.apply",
  },
} as const satisfies Record<string, Route>;
