import type { Change } from "@/lib/audit/change";
import type { Deleted } from "@/lib/contracts/fields";
import type { Person } from "@/lib/contracts/people";
import {
  roleAllows,
  type OperatorRole,
  type Principal,
  type Role,
  type TenantRole,
} from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import type { Membership, User } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { lockPeople } from "./addresses";
import { revokeLinksOf } from "./invitations";

function personOf({ id, name, email }: User, { role, createdAt }: User | Membership): Person {
  return { id, name, email, role: role as Role, createdAt: createdAt.toISOString() };
}

export async function listPeople(): Promise<{ items: Person[] }> {
  const users = await db().user.findMany({ where: { role: { not: null } }, orderBy: { email: "asc" } });
  return { items: users.map((user) => personOf(user, user)) };
}

/** A tenant's database role cannot read users, so they are looked up for the memberships that it can. */
export async function listMembers(tx: Transaction, tenantId: string): Promise<{ items: Person[] }> {
  const memberships = new Map(
    (await tx.membership.findMany({ where: { tenantId } })).map((row) => [row.userId, row]),
  );
  const users = await db().user.findMany({
    where: { id: { in: [...memberships.keys()] } },
    orderBy: { email: "asc" },
  });
  return { items: users.map((user) => personOf(user, memberships.get(user.id)!)) };
}

/** A role of null removes. */
export async function setOperatorRole(
  tx: Transaction,
  id: string,
  role: OperatorRole | null,
): Promise<Change<Person>> {
  await lockPeople(tx);
  const user = await tx.user.findUnique({ where: { id } });
  if (!user?.role) throw new SluiceError("not_found", `There is no operator ${id}.`);
  const demoted = user.role === "admin" && role !== "admin";
  if (demoted && (await tx.user.count({ where: { role: "admin" } })) === 1) {
    throw new SluiceError("conflict", "This is the last admin. Make someone else an admin first.");
  }
  await tx.user.update({ where: { id }, data: { role } });
  const before = personOf(user, user);
  const after = role && { ...before, role };
  const parts = demoted ? await revokeLinksOf(tx, id, null) : [];
  return { result: after ?? before, subject: `people/${id}`, before, after, documents: [], parts };
}

/** A role of null removes. */
export async function setMemberRole(
  tx: Transaction,
  by: Principal,
  { tenant: tenantId, person: userId }: { tenant: string; person: string },
  role: TenantRole | null,
): Promise<Change<Person>> {
  await lockPeople(tx);
  const where = { tenantId_userId: { tenantId, userId } };
  const membership = await tx.membership.findUnique({ where, include: { user: true } });
  if (!membership) throw new SluiceError("not_found", `There is no member ${userId}.`);
  const demoted = membership.role === "owner" && role !== "owner";
  const byOperator = roleAllows(by.role, "members:write");
  if (demoted && !byOperator && (await tx.membership.count({ where: { tenantId, role: "owner" } })) === 1) {
    throw new SluiceError("conflict", "This is the last owner. Make someone else an owner first.");
  }
  if (role) await tx.membership.update({ where, data: { role } });
  else await tx.membership.delete({ where });
  const before = personOf(membership.user, membership);
  const after = role && { ...before, role };
  const parts = demoted ? await revokeLinksOf(tx, userId, tenantId) : [];
  const subject = `tenants/${tenantId}/members/${userId}`;
  return { result: after ?? before, subject, tenantId, before, after, documents: [], parts };
}

/** Completes a removal: a user goes with their last role. */
export async function removed(tx: Transaction, change: Change<Person>): Promise<Change<Deleted>> {
  const { id } = change.result;
  await tx.user.deleteMany({ where: { id, role: null, memberships: { none: {} } } });
  return { ...change, result: { id, deleted: true } };
}
