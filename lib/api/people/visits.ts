import type { Change } from "@/lib/audit/change";
import { writeAuditRows } from "@/lib/audit/rows";
import type { Link, PortalLinkInput } from "@/lib/contracts/people";
import type { Principal, TenantRole } from "@/lib/contracts/permissions";
import { newSecret } from "@/lib/core/ids";
import { HOUR_MS, MINUTE_MS } from "@/lib/core/time";
import type { Visit } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { closedPermissions } from "../users";
import { liveLink, newLink, unexpired } from "./links";
import type { Entry } from "./sessions";

const LINK_MS = 5 * MINUTE_MS;
const VISIT_MS = HOUR_MS;

const actorOf = ({ visitor }: Visit): string => `visitor:${visitor}`;

function changeOf<T>({ tenantId, visitor, role, expiresAt }: Visit, result: T): Change<T> {
  const after = { visitor, role, expiresAt: expiresAt.toISOString() };
  return {
    result,
    subject: `tenants/${tenantId}/portal-links`,
    tenantId,
    before: null,
    after,
    documents: [],
  };
}

export async function createPortalLink(
  tx: Transaction,
  tenantId: string,
  { role, name, page }: PortalLinkInput,
): Promise<Change<Link>> {
  await requireTenant(tx, tenantId);
  await tx.visit.deleteMany({ where: { expiresAt: { lte: new Date() } } });
  const { url, kept } = newLink("/visit", LINK_MS);
  const visit = await tx.visit.create({
    data: { id: newSecret("visit_"), tenantId, role, visitor: name, page, ...kept },
  });
  return changeOf(visit, { url, expiresAt: kept.expiresAt.toISOString() });
}

export async function isPortalLinkLive(token: string): Promise<boolean> {
  return (await db().visit.count({ where: liveLink(token) })) > 0;
}

/** Uses the link up. Null if it does not work. */
export function openVisit(token: string): Promise<(Entry & { path: string }) | null> {
  return db().$transaction(async (tx) => {
    const [visit] = await tx.visit.updateManyAndReturn({
      where: liveLink(token),
      data: { tokenHash: null, expiresAt: new Date(Date.now() + VISIT_MS) },
    });
    if (!visit) return null;
    await writeAuditRows(tx, { actor: actorOf(visit), action: "portal.visit" }, [changeOf(visit, null)]);
    return { sessionId: visit.id, path: `/portal/${visit.tenantId}${visit.page}` };
  });
}

export async function principalOfVisit(id: string): Promise<Principal | null> {
  const visit = await db().visit.findUnique({ where: { id, ...unexpired() } });
  if (!visit) return null;
  const { name } = await requireTenant(db(), visit.tenantId);
  return {
    actor: actorOf(visit),
    user: null,
    role: null,
    memberships: [{ tenant: visit.tenantId, name, role: visit.role as TenantRole }],
    scopes: null,
    // An invitation or an API token would be a way back in once the visit is over.
    closed: [...(await closedPermissions()), "members:write", "tokens:write"],
  };
}
