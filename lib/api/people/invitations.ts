import { changeAt, type Change, type Place } from "@/lib/audit/change";
import type { Deleted } from "@/lib/contracts/fields";
import type { Invitation, SentInvitation } from "@/lib/contracts/people";
import type { Principal, Role } from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { DAY_MS, HOUR_MS } from "@/lib/core/time";
import type { Invitation as Row } from "@/lib/stores/generated/client";
import { sendMail } from "@/lib/stores/mail";
import type { Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { withinLimit } from "../throttle";
import { personBehind } from "../tokens/principal";
import { lockPeople } from "./addresses";
import { invitationMail, senderFor } from "./letters";
import { newLink } from "./links";

// Throughout, a `tenantId` of null stands for the operator.

const INVITATION_MS = 7 * DAY_MS;
const MAX_PEOPLE = 500;
const MAILS_PER_HOUR = 50;
export const MAILS_PER_ADDRESS_PER_HOUR = 3;

export function invitationOf({ id, email, role, mailed, expiresAt }: Row): Invitation {
  return { id, email, role: role as Role, mailed, expiresAt: expiresAt.toISOString() };
}

export const aboutInvitation = ({ id, tenantId }: Row): Place => changeAt(tenantId, `invitations/${id}`);

/** What an invitation is to, in words. */
export async function placeOf(tx: Transaction, tenantId: string | null, sender: string): Promise<string> {
  return tenantId ? `${(await requireTenant(tx, tenantId)).name ?? tenantId} on ${sender}` : sender;
}

export async function listInvitations(
  tx: Transaction,
  tenantId: string | null,
): Promise<{ items: Invitation[] }> {
  const rows = await tx.invitation.findMany({ where: { tenantId }, orderBy: { email: "asc" } });
  return { items: rows.map(invitationOf) };
}

/** Counted for each tenant apart, so that one cannot learn of, or block, another's invitations. */
async function countMail(tx: Transaction, tenantId: string | null, email: string): Promise<void> {
  const name = `invitations:${tenantId ?? ""}`;
  if (!(await withinLimit(tx, `${name}:${email}`, MAILS_PER_ADDRESS_PER_HOUR, HOUR_MS))) {
    throw new SluiceError(
      "too_many_attempts",
      `An address gets at most ${MAILS_PER_ADDRESS_PER_HOUR} invitations an hour.`,
    );
  }
  if (!(await withinLimit(tx, name, MAILS_PER_HOUR, HOUR_MS))) {
    throw new SluiceError(
      "too_many_attempts",
      `At most ${MAILS_PER_HOUR} invitations are mailed in an hour.`,
    );
  }
}

/** Gives an invitation a new link. It is either mailed or shown, so a mailed one proves its address. */
async function issue(
  tx: Transaction,
  by: Principal,
  { id, tenantId, email, role }: Pick<Row, "id" | "tenantId" | "email" | "role">,
  before: Invitation | null,
): Promise<Change<SentInvitation>> {
  const { sender, mails } = await senderFor(tx, tenantId === null);
  const place = await placeOf(tx, tenantId, sender);
  if (mails) await countMail(tx, tenantId, email);
  const { url, kept } = newLink("/invitation", INVITATION_MS);
  const update = { ...kept, mailed: mails, issuerId: (await personBehind(tx, by))?.id ?? null };
  const row = await tx.invitation.upsert({
    where: { id },
    create: { id, tenantId, email, role, ...update },
    update,
  });
  const after = invitationOf(row);
  return {
    result: { ...after, url: mails ? null : url },
    ...aboutInvitation(row),
    before,
    after,
    afterCommit: mails ? () => sendMail(invitationMail(sender, email, place, role, url)) : undefined,
  };
}

export async function invite(
  tx: Transaction,
  by: Principal,
  tenantId: string | null,
  { email, role }: { email: string; role: Role },
): Promise<Change<SentInvitation>> {
  await lockPeople(tx);
  const belongs = tenantId ? { memberships: { some: { tenantId } } } : { role: { not: null } };
  const people = await tx.user.findMany({ where: belongs, select: { email: true } });
  const invited = await tx.invitation.findMany({ where: { tenantId }, select: { email: true } });
  if (people.some((each) => each.email === email)) {
    throw new SluiceError("conflict", "This person has a role here already. Change that instead.", "email");
  }
  if (invited.some((each) => each.email === email)) {
    throw new SluiceError(
      "conflict",
      "This address has an invitation already. Resend or revoke that.",
      "email",
    );
  }
  if (people.length + invited.length >= MAX_PEOPLE) {
    throw new SluiceError("conflict", `There can be at most ${MAX_PEOPLE} people and invitations here.`);
  }
  return issue(tx, by, { id: newId("inv"), tenantId, email, role }, null);
}

async function lockInvitation(tx: Transaction, tenantId: string | null, id: string): Promise<Row> {
  await lockPeople(tx);
  const row = await tx.invitation.findFirst({ where: { id, tenantId } });
  if (!row) throw new SluiceError("not_found", `There is no open invitation ${id}.`);
  return row;
}

export async function resendInvitation(
  tx: Transaction,
  by: Principal,
  tenantId: string | null,
  id: string,
): Promise<Change<SentInvitation>> {
  const row = await lockInvitation(tx, tenantId, id);
  return issue(tx, by, row, invitationOf(row));
}

async function withdraw(tx: Transaction, row: Row): Promise<Change<Deleted>> {
  await tx.invitation.delete({ where: { id: row.id } });
  return {
    result: { id: row.id, deleted: true },
    ...aboutInvitation(row),
    before: invitationOf(row),
    after: null,
  };
}

export async function revokeInvitation(
  tx: Transaction,
  tenantId: string | null,
  id: string,
): Promise<Change<Deleted>> {
  return withdraw(tx, await lockInvitation(tx, tenantId, id));
}

/**
 * Someone who loses the right to invite may have kept links, or mailed one to another address of theirs.
 * An operator's are revoked for every tenant.
 */
export async function revokeLinksOf(
  tx: Transaction,
  issuerId: string,
  tenantId: string | null,
): Promise<Change<Deleted>[]> {
  const rows = await tx.invitation.findMany({ where: { issuerId, tenantId: tenantId ?? undefined } });
  const changes = [];
  for (const row of rows) changes.push(await withdraw(tx, row));
  if (!tenantId) await tx.passwordReset.deleteMany({ where: { issuerId } });
  return changes;
}
