import { z } from "zod";
import { writeAuditRows } from "@/lib/audit/rows";
import { email as address, personName } from "@/lib/contracts/setup";
import { db } from "@/lib/stores/postgres";
import { actorOf } from "../users";
import { claimAddress, lockPeople, usersAt } from "./addresses";
import { join } from "./joining";
import { unexpired } from "./links";
import { openSession, type Entry } from "./sessions";

export type SsoRefusal = "unverified" | "uninvited" | "other-subject";

const verified = z.object({
  email: address,
  email_verified: z.literal(true),
  name: personName.optional().catch(undefined),
});

/** The address counts the first time only. From then on a person is known by issuer and subject. */
export function enterWithSso(
  ssoIssuer: string,
  ssoSubject: string,
  claims: unknown,
): Promise<Entry | SsoRefusal> {
  return db().$transaction(async (tx) => {
    await lockPeople(tx);
    const bound = await tx.user.findFirst({ where: { ssoIssuer, ssoSubject } });
    if (bound) return openSession(tx, bound.id);

    const { data } = verified.safeParse(claims);
    if (!data) return "unverified";
    const { email, name = email } = data;
    const [known] = await usersAt(tx, email);
    if (known?.ssoIssuer === ssoIssuer) return "other-subject";
    // A person who is already in chooses which invitations to accept.
    const invitations = known?.confirmed
      ? []
      : await tx.invitation.findMany({ where: { email, ...unexpired() } });
    if (!known && invitations.length === 0) return "uninvited";

    const user = await claimAddress(tx, email, name);
    const after = { ssoIssuer, ssoSubject };
    await tx.user.update({ where: { id: user.id }, data: after });
    await writeAuditRows(tx, { actor: actorOf(user), action: "user.bind" }, [
      { subject: `people/${user.id}`, before: null, after },
    ]);
    for (const invitation of invitations) await join(tx, invitation, user);
    return openSession(tx, user.id);
  });
}
