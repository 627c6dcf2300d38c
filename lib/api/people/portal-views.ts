import type { Change } from "@/lib/audit/change";
import { can, type Principal } from "@/lib/contracts/permissions";
import { VIEW_MINUTES, type PortalView } from "@/lib/contracts/support";
import { SluiceError } from "@/lib/core/errors";
import { MINUTE_MS } from "@/lib/core/time";
import type { Session } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";

function changeOf(view: PortalView, before: object | null, after: object | null): Change<PortalView> {
  const subject = `tenants/${view.tenant}/portal-views`;
  return { result: view, subject, tenantId: view.tenant, before, after, documents: [] };
}

export async function startPortalView(
  tx: Transaction,
  sessionId: string | undefined,
  tenant: string,
  reason: string,
): Promise<Change<PortalView>> {
  if (!sessionId) throw new SluiceError("forbidden", "Only a person who is signed in can view a portal.");
  await requireTenant(tx, tenant);
  const viewEndsAt = new Date(Date.now() + VIEW_MINUTES * MINUTE_MS);
  await tx.session.update({ where: { id: sessionId }, data: { viewedTenant: tenant, viewEndsAt } });
  const view = { tenant, expiresAt: viewEndsAt.toISOString() };
  return changeOf(view, null, { ...view, reason });
}

export async function endPortalView(
  tx: Transaction,
  sessionId: string | undefined,
  { view }: Principal,
): Promise<Change<PortalView>> {
  if (!view || !sessionId) throw new SluiceError("not_found", "You are not viewing a portal as a tenant.");
  await tx.session.update({ where: { id: sessionId }, data: { viewedTenant: null, viewEndsAt: null } });
  return changeOf(view, view, null);
}

/** While a view lasts, the session is the tenant's viewer and nothing else, so the API treats it as one. */
export async function asViewed(own: Principal, { viewedTenant, viewEndsAt }: Session): Promise<Principal> {
  if (!viewedTenant || viewEndsAt! <= new Date() || !can(own, "portal-views:write")) return own;
  const { name } = await requireTenant(db(), viewedTenant);
  return {
    ...own,
    user: null,
    role: null,
    memberships: [{ tenant: viewedTenant, name, role: "viewer" }],
    view: { tenant: viewedTenant, expiresAt: viewEndsAt!.toISOString() },
  };
}
