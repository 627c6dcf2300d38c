import { newSecret } from "@/lib/core/ids";
import { DAY_MS } from "@/lib/core/time";
import type { Session } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { unexpired } from "./links";

export const SESSION_MS = 7 * DAY_MS;

/** What a browser is given once it has shown who it is. A visitor has no user. */
export interface Entry {
  sessionId: string;
  userId?: string;
}

export async function openSession(tx: Transaction, userId: string): Promise<Entry> {
  await tx.session.deleteMany({ where: { userId, NOT: unexpired() } });
  const id = newSecret("session_");
  await tx.session.create({ data: { id, userId, expiresAt: new Date(Date.now() + SESSION_MS) } });
  return { sessionId: id, userId };
}

export async function liveSession(id: string, tx: Transaction = db()): Promise<Session | null> {
  return tx.session.findUnique({ where: { id, ...unexpired() } });
}

export async function endSession(id: string): Promise<void> {
  await db().session.deleteMany({ where: { id } });
  await db().visit.deleteMany({ where: { id } });
}

/** Ends whatever else could still get in: reset links, and all sessions but `keptSessionId`. */
export async function replacePassword(
  tx: Transaction,
  userId: string,
  passwordHash: string,
  keptSessionId?: string,
): Promise<void> {
  await tx.user.update({ where: { id: userId }, data: { passwordHash } });
  await tx.session.deleteMany({ where: { userId, id: { not: keptSessionId } } });
  await tx.passwordReset.deleteMany({ where: { userId } });
}
