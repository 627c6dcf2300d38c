import type { Change } from "@/lib/audit/change";
import type { AccountUser } from "@/lib/contracts/account";
import type { Principal } from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import { db, type Transaction } from "@/lib/stores/postgres";
import { currentSessionId } from "../auth";
import { withPassword } from "../passwords";
import { ATTEMPTS_PER_MINUTE, withinLimit } from "../throttle";
import { hashPasswordAt, lockPeople } from "./addresses";
import { liveSession, replacePassword } from "./sessions";

/** Neither a token nor a visitor has an account to change. */
async function requirePerson(
  tx: Transaction,
  { user }: Principal,
): Promise<{ user: AccountUser; sessionId: string }> {
  const sessionId = await currentSessionId();
  if (user && sessionId && (await liveSession(sessionId, tx))?.userId === user.id) return { user, sessionId };
  throw new SluiceError("forbidden", "Only a person who is signed in can change their account.");
}

export async function hasPassword(userId: string): Promise<boolean> {
  return (await db().user.count({ where: { id: userId, passwordHash: { not: null } } })) > 0;
}

export async function rename(
  tx: Transaction,
  principal: Principal,
  name: string,
): Promise<Change<AccountUser>> {
  const { user } = await requirePerson(tx, principal);
  await tx.user.update({ where: { id: user.id }, data: { name } });
  const after = { ...user, name };
  return { result: after, subject: `people/${user.id}`, before: user, after, documents: [] };
}

/** Outside the change's transaction, whose rollback would forget a wrong guess. */
export async function checkCurrentPassword(principal: Principal, current: string): Promise<void> {
  const { id } = (await requirePerson(db(), principal)).user;
  if (!(await withinLimit(db(), `password:${id}`, ATTEMPTS_PER_MINUTE))) {
    throw new SluiceError("too_many_attempts", "Too many attempts. Wait a minute, then try again.");
  }
  const [match] = await withPassword(current, await db().user.findMany({ where: { id } }));
  if (!match) throw new SluiceError("invalid_request", "This is not your current password.", "current");
}

export async function changePassword(
  tx: Transaction,
  principal: Principal,
  password: string,
): Promise<Change<AccountUser>> {
  const passwordHash = await hashPasswordAt(principal.user!.email, password, tx);
  await lockPeople(tx);
  const { user, sessionId } = await requirePerson(tx, principal);
  await replacePassword(tx, user.id, passwordHash, sessionId);
  return {
    result: user,
    subject: `people/${user.id}`,
    before: null,
    after: { email: user.email },
    documents: [],
  };
}
