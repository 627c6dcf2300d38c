import { readPreferences } from "@/lib/catalog/preferences";
import type { OperatorRole, Permission, Principal, TenantRole } from "@/lib/contracts/permissions";
import { PORTAL_SECTIONS } from "@/lib/contracts/portal";
import { db } from "@/lib/stores/postgres";

export interface User {
  id: string;
  name: string;
  email: string;
  role: string | null;
}

export const USER_FIELDS = { id: true, name: true, email: true, role: true } as const;

export function actorOf({ email, confirmed = true }: { email: string; confirmed?: boolean }): string {
  return confirmed ? `user:${email}` : `user:${email} (unconfirmed)`;
}

export async function closedPermissions(): Promise<Permission[]> {
  const { closedSections } = await readPreferences(db(), "portal");
  return closedSections.flatMap((section) => PORTAL_SECTIONS[section]);
}

export async function principalOfUser(id: string): Promise<Principal | null> {
  const found = await db().user.findUnique({
    where: { id },
    include: {
      memberships: { include: { tenant: { select: { name: true } } }, orderBy: { tenantId: "asc" } },
    },
  });
  if (!found) return null;
  return {
    actor: actorOf(found),
    user: { id, name: found.name, email: found.email },
    role: found.role as OperatorRole | null,
    memberships: found.memberships.map(({ tenantId, tenant, role }) => ({
      tenant: tenantId,
      name: tenant.name,
      role: role as TenantRole,
    })),
    scopes: null,
    closed: await closedPermissions(),
  };
}
