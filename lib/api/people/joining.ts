import { z } from "zod";
import { writeAuditRows } from "@/lib/audit/rows";
import { password, personName } from "@/lib/contracts/setup";
import { SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import type { Invitation, User } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { parseInput } from "../input";
import { actorOf } from "../users";
import { claimAddress, confirmedUserAt, hashPasswordAt, lockPeople } from "./addresses";
import { aboutInvitation, invitationOf, placeOf } from "./invitations";
import { senderFor } from "./letters";
import { liveLink } from "./links";
import { openSession, type Entry } from "./sessions";

interface Offer {
  email: string;
  role: string;
  place: string;
  confirms: boolean;
  /** What the holder of the link does next. */
  step: "accept" | "sign-in" | "register";
}

const newcomer = z.object({ name: personName, password });

/** No tenant's owner has seen such a link, so it may confirm an address, and tell that it is taken. */
const confirms = ({ mailed, tenantId }: Invitation): boolean => mailed || tenantId === null;

const homeOf = ({ tenantId }: Invitation): string => (tenantId ? `/portal/${tenantId}` : "/");

async function acceptingUser(
  tx: Transaction,
  invitation: Invitation,
  userId: string | undefined,
): Promise<User | null> {
  if (!userId) return null;
  return tx.user.findUnique({
    where: { id: userId, email: invitation.email, confirmed: confirms(invitation) || undefined },
  });
}

async function mustSignIn(tx: Transaction, invitation: Invitation): Promise<boolean> {
  return confirms(invitation) && (await confirmedUserAt(tx, invitation.email)) !== null;
}

/** Uses nothing up. `userId` is whoever is signed in. */
export async function readOffer(token: string, userId: string | undefined): Promise<Offer | null> {
  const invitation = await db().invitation.findUnique({ where: liveLink(token) });
  if (!invitation) return null;
  const { email, role, tenantId } = invitation;
  const place = await placeOf(db(), tenantId, (await senderFor(db(), tenantId === null)).sender);
  const offer = { email, role, place, confirms: confirms(invitation) };
  if (await acceptingUser(db(), invitation, userId)) return { ...offer, step: "accept" };
  return { ...offer, step: (await mustSignIn(db(), invitation)) ? "sign-in" : "register" };
}

async function requireInvitation(tx: Transaction, token: string): Promise<Invitation> {
  const invitation = await tx.invitation.findUnique({ where: liveLink(token) });
  if (!invitation) throw new SluiceError("forbidden", "This invitation was used or revoked, or has expired.");
  return invitation;
}

export async function join(tx: Transaction, invitation: Invitation, user: User): Promise<void> {
  const { id, tenantId, role } = invitation;
  await tx.invitation.delete({ where: { id } });
  if (tenantId) await tx.membership.create({ data: { tenantId, userId: user.id, role } });
  else await tx.user.update({ where: { id: user.id }, data: { role } });
  const after = { person: user.id, email: user.email, role };
  await writeAuditRows(tx, { actor: actorOf(user), action: "invitation.accept" }, [
    { ...aboutInvitation(invitation), before: invitationOf(invitation), after },
  ]);
}

/** For someone who is signed in. Returns the page to go to. */
export function acceptInvitation(token: string, userId: string | undefined): Promise<string> {
  return db().$transaction(async (tx) => {
    await lockPeople(tx);
    const invitation = await requireInvitation(tx, token);
    const user = await acceptingUser(tx, invitation, userId);
    if (!user) throw new SluiceError("forbidden", `Sign in as ${invitation.email} to accept.`);
    await join(tx, invitation, user);
    return homeOf(invitation);
  });
}

/** Accepts with a new user. It never opens one that exists. */
export async function register(
  token: string,
  input: z.input<typeof newcomer>,
): Promise<Entry & { path: string }> {
  const { name, password: chosen } = parseInput(newcomer, input);
  const { email } = await requireInvitation(db(), token);
  const passwordHash = await hashPasswordAt(email, chosen);
  return db().$transaction(async (tx) => {
    await lockPeople(tx);
    const invitation = await requireInvitation(tx, token);
    if (await mustSignIn(tx, invitation)) {
      throw new SluiceError("conflict", `${email} has an account. Sign in, then open this link again.`);
    }
    const user = await tx.user.create({
      data: { id: newId("user"), email, name, passwordHash, confirmed: confirms(invitation) },
    });
    if (invitation.mailed) await claimAddress(tx, email, name);
    await join(tx, invitation, user);
    return { ...(await openSession(tx, user.id)), path: homeOf(invitation) };
  });
}
