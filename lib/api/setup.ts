import { writeAuditRows } from "@/lib/audit/rows";
import type { Role } from "@/lib/contracts/permissions";
import { setupInput, type SetupInput } from "@/lib/contracts/setup";
import { SluiceError } from "@/lib/core/errors";
import { hashSecret, newId, newSecret } from "@/lib/core/ids";
import { db, type Transaction } from "@/lib/stores/postgres";
import { parseInput } from "./input";
import { hashPassword } from "./passwords";
import { lockPeople } from "./people/addresses";
import { actorOf, USER_FIELDS, type User } from "./users";

const ADMIN: Role = "admin";

export async function hasAdmin(tx: Transaction): Promise<boolean> {
  return (await tx.user.count({ where: { role: ADMIN } })) > 0;
}

/** Replaces any earlier token. Null once an admin exists. */
export async function issueSetupToken(): Promise<string | null> {
  if (await hasAdmin(db())) return null;
  const token = newSecret();
  await db().installation.update({ where: { singleton: true }, data: { setupTokenHash: hashSecret(token) } });
  return token;
}

export async function isSetupTokenValid(token: string, tx: Transaction = db()): Promise<boolean> {
  const matches = await tx.installation.count({ where: { setupTokenHash: hashSecret(token) } });
  return matches > 0 && !(await hasAdmin(tx));
}

/** Creates the first admin. Throws a SluiceError for bad input and for a token that is wrong or used. */
export async function completeSetup(input: SetupInput): Promise<User> {
  const { token, name, email, password } = parseInput(setupInput, input);
  return db().$transaction(async (tx) => {
    await lockPeople(tx);
    if (!(await isSetupTokenValid(token, tx))) {
      throw new SluiceError(
        "forbidden",
        "This setup link was used or replaced. Until there is an admin, each start prints a new one.",
        "token",
      );
    }
    await tx.installation.updateMany({ data: { setupTokenHash: null } });
    const data = { id: newId("user"), name, email, role: ADMIN, passwordHash: await hashPassword(password) };
    const user = await tx.user.create({ data, select: USER_FIELDS });
    const change = { subject: `people/${user.id}`, before: null, after: user };
    await writeAuditRows(tx, { actor: actorOf(user), action: "user.setup" }, [change]);
    return user;
  });
}
