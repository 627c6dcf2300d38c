import { writeAuditRows } from "@/lib/audit/rows";
import { putPreferences } from "@/lib/catalog/preferences";
import type { Principal } from "@/lib/contracts/permissions";
import { archiveOf } from "@/lib/data/archive";
import { eraseTenant, readErasure } from "@/lib/data/erasure";
import { readRetention } from "@/lib/data/retention";
import { db, reportsDb } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import type { Handlers } from "./handler";

/** Only admins and owners get this far, so it never widens what someone may read. */
function asOwner(principal: Principal, tenant: string): Principal {
  return { ...principal, role: null, memberships: [{ tenant, name: null, role: "owner" }] };
}

export const dataHandlers = {
  getRetention: () => readRetention(reportsDb()),
  putRetention: async ({ body }, tx) => ({
    ...(await putPreferences(tx, "retention", body)),
    result: await readRetention(tx),
  }),
  async exportTenant({ params: { tenant: tenantId }, query, principal }) {
    await requireTenant(reportsDb(), tenantId);
    const subject = `tenants/${tenantId}/archive`;
    await writeAuditRows(db(), { actor: principal.actor, action: "tenant.export" }, [
      { subject, tenantId, before: null, after: { exported: true } },
    ]);
    return archiveOf(tenantId, query.view ? asOwner(principal, tenantId) : principal);
  },
  getErasure: ({ params }) => readErasure(reportsDb(), params.tenant),
  eraseTenant: ({ params, body }, tx) => eraseTenant(tx, params.tenant, body.confirm),
} satisfies Partial<Handlers>;
