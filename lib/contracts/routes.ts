import { z } from "zod";
import { accountRoutes } from "./account";
import { accountingRoutes } from "./accounting";
import { alertRoutes } from "./alerts";
import { auditRoutes } from "./audit";
import { batchRoutes } from "./batches";
import { billingRoutes } from "./billing";
import { booksRoutes } from "./books";
import { billRoutes } from "./bills";
import { budgetRoutes } from "./budgets";
import { callRoutes } from "./calls";
import { capacityRoutes } from "./capacity";
import { caseRoutes } from "./cases";
import { catalogueRoutes } from "./catalogue";
import { channelRoutes } from "./channels";
import { configurationRoutes } from "./configuration";
import { correctionRoutes } from "./corrections";
import { dataRoutes } from "./data";
import { driftRoutes } from "./drift";
import { explainRoutes } from "./explain";
import { firstRunRoutes } from "./first-run";
import { importRoutes } from "./imports";
import { keyRoutes } from "./keys";
import { modelRoutes } from "./models";
import { objectRoutes } from "./objects";
import { cacheRoutes } from "./cache";
import { ownProviderRoutes } from "./own-providers";
import { paymentRoutes } from "./payments";
import { peopleRoutes } from "./people";
import { planRoutes } from "./plans";
import { playgroundRoutes } from "./playground";
import { portalRoutes } from "./portal";
import { priceRoutes } from "./prices";
import { providerRoutes } from "./providers";
import { quotaRoutes } from "./quotas";
import { refundRoutes } from "./refunds";
import { reportRoutes } from "./reports";
import type { Route } from "./route";
import { signUpRoutes } from "./sign-up";
import { signingKeyRoutes } from "./signing-keys";
import { statementRoutes } from "./statements";
import { supportRoutes } from "./support";
import { systemRoutes } from "./system";
import { tenantRoutes } from "./tenants";
import { tokenRoutes } from "./tokens";
import { topUpRoutes } from "./top-ups";
import { usageRoutes } from "./usage";

/** The whole management API. The server, the client and OpenAPI all read this table. */
export const routes = {
  ...providerRoutes,
  ...modelRoutes,
  ...priceRoutes,
  ...catalogueRoutes,
  ...planRoutes,
  ...tenantRoutes,
  ...importRoutes,
  ...configurationRoutes,
  ...quotaRoutes,
  ...keyRoutes,
  ...signingKeyRoutes,
  ...signUpRoutes,
  ...playgroundRoutes,
  ...firstRunRoutes,
  ...ownProviderRoutes,
  ...cacheRoutes,
  ...capacityRoutes,
  ...batchRoutes,
  ...billingRoutes,
  ...paymentRoutes,
  ...topUpRoutes,
  ...booksRoutes,
  ...budgetRoutes,
  ...accountingRoutes,
  ...billRoutes,
  ...correctionRoutes,
  ...alertRoutes,
  ...channelRoutes,
  ...statementRoutes,
  ...reportRoutes,
  ...callRoutes,
  ...caseRoutes,
  ...refundRoutes,
  ...usageRoutes,
  ...explainRoutes,
  ...supportRoutes,
  ...objectRoutes,
  ...driftRoutes,
  ...peopleRoutes,
  ...accountRoutes,
  ...tokenRoutes,
  ...dataRoutes,
  ...auditRoutes,
  ...systemRoutes,
  ...portalRoutes,
  getOpenApi: {
    method: "GET",
    path: "/openapi.json",
    summary: "Describe this API",
    permission: "public",
    output: z.looseObject({ openapi: z.string() }),
  },
} as const satisfies Record<string, Route>;

export type Routes = typeof routes;
export type RouteId = keyof Routes;
