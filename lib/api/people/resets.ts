import { z } from "zod";
import type { Change } from "@/lib/audit/change";
import { writeAuditRows } from "@/lib/audit/rows";
import type { Link } from "@/lib/contracts/people";
import { email as address, password } from "@/lib/contracts/setup";
import { SluiceError } from "@/lib/core/errors";
import { settings } from "@/lib/core/settings";
import { HOUR_MS } from "@/lib/core/time";
import type { PasswordReset, User } from "@/lib/stores/generated/client";
import { sendMail } from "@/lib/stores/mail";
import { db, type Transaction } from "@/lib/stores/postgres";
import { parseInput } from "../input";
import { withinLimit } from "../throttle";
import { actorOf } from "../users";
import { claimAddress, ensureConfirmedUser, hashPasswordAt, lockPeople, usersAt } from "./addresses";
import { resetMail, senderFor } from "./letters";
import { liveLink, newLink, unexpired } from "./links";
import { openSession, replacePassword, type Entry } from "./sessions";

const RESET_MS = HOUR_MS;
const RESET_MAILS_PER_HOUR = 3;

async function issueReset(
  tx: Transaction,
  userId: string,
  how: { mailed: boolean; issuerId?: string },
): Promise<Link> {
  const { url, kept } = newLink("/reset", RESET_MS);
  await tx.passwordReset.deleteMany({ where: { userId, NOT: unexpired() } });
  await tx.passwordReset.create({ data: { userId, ...kept, ...how } });
  return { url, expiresAt: kept.expiresAt.toISOString() };
}

/** Replaces the person's earlier links. */
export async function createResetLink(
  tx: Transaction,
  userId: string,
  issuerId?: string,
): Promise<Change<Link>> {
  await lockPeople(tx);
  const user = await tx.user.findUnique({ where: { id: userId } });
  if (!user) throw new SluiceError("not_found", `There is no person ${userId}.`);
  await tx.passwordReset.deleteMany({ where: { userId } });
  const link = await issueReset(tx, userId, { mailed: false, issuerId });
  const after = { email: user.email, expiresAt: link.expiresAt };
  return { result: link, subject: `people/${userId}`, before: null, after, documents: [] };
}

/** Does nothing for most addresses, so it must run after the answer, whose timing would tell. */
export async function mailResetLink(typed: string): Promise<void> {
  const email = address.safeParse(typed).data;
  const [user] = email ? await usersAt(db(), email) : [];
  // A password would let such a person in after the identity provider has shut them out.
  const ssoOnly = !user?.passwordHash && user?.ssoIssuer === settings().SLUICE_OIDC_ISSUER;
  if (!user || ssoOnly) return;
  const { sender, mails } = await senderFor(db(), user.role !== null);
  if (!mails || !(await withinLimit(db(), `resets:${email}`, RESET_MAILS_PER_HOUR, HOUR_MS))) return;
  // Earlier links stay, or a stranger could void the one that the person is about to open.
  const { url } = await issueReset(db(), user.id, { mailed: true });
  await sendMail(resetMail(sender, user.email, url));
}

export function findReset(
  token: string,
  tx: Transaction = db(),
): Promise<(PasswordReset & { user: User }) | null> {
  return tx.passwordReset.findUnique({ where: liveLink(token), include: { user: true } });
}

export async function completeReset(token: string, typed: string): Promise<Entry> {
  const chosen = parseInput(z.object({ password }), { password: typed }).password;
  const dead = new SluiceError("forbidden", "This link was used or replaced, or has expired.");
  const email = (await findReset(token))?.user.email;
  if (!email) throw dead;
  const passwordHash = await hashPasswordAt(email, chosen);
  return db().$transaction(async (tx) => {
    await lockPeople(tx);
    const reset = await findReset(token, tx);
    if (!reset) throw dead;
    const user = reset.mailed ? await claimAddress(tx, email, reset.user.name) : reset.user;
    await replacePassword(tx, user.id, passwordHash);
    await writeAuditRows(tx, { actor: actorOf(user), action: "password.reset" }, [
      { subject: `people/${user.id}`, before: null, after: { email, mailed: reset.mailed } },
    ]);
    return openSession(tx, user.id);
  });
}

/** For the command line. It also frees the address for a new subject at the identity provider. */
export function recoverAdmin(typed: string): Promise<Link> {
  const { email } = parseInput(z.object({ email: address }), { email: typed });
  return db().$transaction(async (tx) => {
    await lockPeople(tx);
    const { id, role } = await ensureConfirmedUser(tx, email, email.split("@")[0]!);
    await tx.user.update({ where: { id }, data: { role: "admin", ssoIssuer: null, ssoSubject: null } });
    await tx.invitation.deleteMany({ where: { email, tenantId: null } });
    await tx.installation.updateMany({ data: { setupTokenHash: null } });
    const change = await createResetLink(tx, id);
    await writeAuditRows(tx, { actor: "command-line", action: "user.recover" }, [
      { ...change, before: { email, role }, after: { ...change.after, role: "admin" } },
    ]);
    return change.result;
  });
}
