import type { ParsedInput } from "@/lib/contracts/route";
import type { RouteId, Routes } from "@/lib/contracts/routes";
import { testOwnProvider } from "../test-provider";
import type { Handlers } from "./handler";
import { billingHandlers } from "./billing";
import { callHandlers } from "./calls";
import { catalogHandlers } from "./catalog";
import { installationHandlers } from "./installation";
import { keyHandlers } from "./keys";
import { priceHandlers } from "./prices";
import { tenantHandlers } from "./tenants";
import { usageHandlers } from "./usage";

/** Run before a change's transaction begins, because they wait for another server. Throwing refuses the change. */
export const preflights: { [Id in RouteId]?: (input: ParsedInput<Routes[Id]>) => Promise<void> } = {
  putOwnProvider: ({ params, body }) => testOwnProvider(params.tenant, params.provider, body),
};

export const handlers: Handlers = {
  ...catalogHandlers,
  ...priceHandlers,
  ...tenantHandlers,
  ...keyHandlers,
  ...billingHandlers,
  ...callHandlers,
  ...usageHandlers,
  ...installationHandlers,
};
