import { putPreferences, readPreferences } from "@/lib/catalog/preferences";
import { can, type Principal } from "@/lib/contracts/permissions";
import { db, reportsDb, type Transaction } from "@/lib/stores/postgres";
import { diagnose } from "@/lib/support/diagnosis/diagnose";
import { findTenants } from "@/lib/support/diagnosis/find";
import { endGivenBoost, getAllowance, giveBoost, giveGoodwill, type Parties } from "@/lib/support/favours";
import { createBoost, endBoost } from "@/lib/tenants/quotas/boosts";
import { requireTenant } from "@/lib/tenants/tenants";
import { listRefusals } from "@/lib/usage/refusal-samples";
import { currentSessionId } from "../auth";
import { endPortalView, startPortalView } from "../people/portal-views";
import { ADMIN_TOKEN, personBehind } from "../tokens/principal";
import { inTenant, type Handlers } from "./handler";

/** A token counts as its maker, so that more tokens bring no more allowance. */
async function partiesOf(tx: Transaction, tenantId: string, principal: Principal): Promise<Parties> {
  await requireTenant(tx, tenantId);
  return { tenantId, person: (await personBehind(tx, principal))?.id ?? ADMIN_TOKEN.actor };
}

/** Whoever may set limits for good needs no cap on raising them for a while. */
const uncapped = (principal: Principal): boolean => can(principal, "tenants:write");

export const supportHandlers = {
  findTenants: ({ query }) => findTenants(reportsDb(), query.search),
  getDiagnosis: ({ params }) => diagnose(params.tenant),
  listRefusals: ({ params }) => inTenant(params.tenant, listRefusals),
  getAllowance: async ({ params, principal }) =>
    getAllowance(reportsDb(), await partiesOf(reportsDb(), params.tenant, principal)),
  giveGoodwill: async ({ params, body, headers, principal }, tx) =>
    giveGoodwill(tx, await partiesOf(tx, params.tenant, principal), body, headers["idempotency-key"]),
  createBoost: async ({ params, body, principal }, tx) =>
    uncapped(principal)
      ? createBoost(tx, params.tenant, body, principal.actor)
      : giveBoost(tx, await partiesOf(tx, params.tenant, principal), body, principal.actor),
  endBoost: ({ params, principal }, tx) =>
    (uncapped(principal) ? endBoost : endGivenBoost)(tx, params.tenant, params.boost, principal.actor),
  getSupportCaps: () => readPreferences(db(), "support-caps"),
  putSupportCaps: ({ body }, tx) => putPreferences(tx, "support-caps", body),
  startPortalView: async ({ params, body, principal }, tx) =>
    startPortalView(tx, principal.user ? await currentSessionId() : undefined, params.tenant, body.reason),
  endPortalView: async ({ principal }, tx) => endPortalView(tx, await currentSessionId(), principal),
} satisfies Partial<Handlers>;
