import { writeAuditRows } from "@/lib/audit/rows";
import { newId } from "@/lib/core/ids";
import type { User } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { db, type Transaction } from "@/lib/stores/postgres";
import { hashPassword } from "../passwords";
import { actorOf } from "../users";

// An address has at most one confirmed user. Beside it there may be unconfirmed ones, each made from a link
// that a tenant's owner could see. So such a link never has to say that an address is taken, and never takes it.

/** Changes of who has access are few and short, so they all take turns. */
export function lockPeople(tx: Transaction): Promise<void> {
  return lockAlone(tx, "people");
}

/** The confirmed one first. */
export function usersAt(tx: Transaction, email: string): Promise<User[]> {
  return tx.user.findMany({ where: { email }, orderBy: [{ confirmed: "desc" }, { createdAt: "asc" }] });
}

export function confirmedUserAt(tx: Transaction, email: string): Promise<User | null> {
  return tx.user.findFirst({ where: { email, confirmed: true } });
}

export async function hashPasswordAt(
  email: string,
  password: string,
  tx: Transaction = db(),
): Promise<string> {
  const sibling = (await usersAt(tx, email)).find(({ passwordHash }) => passwordHash);
  return hashPassword(password, sibling?.passwordHash);
}

export async function ensureConfirmedUser(tx: Transaction, email: string, name: string): Promise<User> {
  return (await confirmedUserAt(tx, email)) ?? tx.user.create({ data: { id: newId("user"), email, name } });
}

/** `keeper` gets the memberships of `others`, which end with their passwords and sessions. */
export async function mergeUsers(tx: Transaction, keeper: User, others: User[]): Promise<void> {
  if (others.length === 0) return;
  const ids = { in: others.map(({ id }) => id) };
  await tx.membership.updateMany({ where: { userId: ids }, data: { userId: keeper.id } });
  await tx.invitation.updateMany({ where: { issuerId: ids }, data: { issuerId: keeper.id } });
  await tx.user.deleteMany({ where: { id: ids } });
  const changes = others.map(({ id, email }) => ({
    subject: `people/${id}`,
    before: { id, email },
    after: { id: keeper.id, email },
  }));
  await writeAuditRows(tx, { actor: actorOf(keeper), action: "user.merge" }, changes);
}

/** For someone who has just shown that they read this address's mail. */
export async function claimAddress(tx: Transaction, email: string, name: string): Promise<User> {
  const user = await ensureConfirmedUser(tx, email, name);
  await mergeUsers(tx, user, await tx.user.findMany({ where: { email, confirmed: false } }));
  return user;
}
