import { newSecret } from "@/lib/core/ids";
import { db } from "@/lib/stores/postgres";
import { withPassword } from "../passwords";
import { ATTEMPTS_PER_MINUTE, forgetAttempts, sweepAttempts, withinLimit } from "../throttle";
import { lockPeople, mergeUsers, usersAt } from "./addresses";
import { sign, verify } from "./signatures";
import { openSession, type Entry } from "./sessions";

// A browser that has signed in before carries a device token and has its own count of attempts at that
// one user, so a stranger who guesses at the same address does not lock it out.

/** For all new browsers together. It bounds the processor time that strangers can spend on hashing. */
const STRANGERS_PER_MINUTE = 120;

export function newDeviceToken(userId: string): string {
  return sign("devices", `${userId}.${newSecret()}`);
}

/** Null for a wrong password and for an unknown address alike. */
export async function enterWithPassword(
  email: string,
  password: string,
  deviceToken = "",
): Promise<Entry | null | "throttled"> {
  await sweepAttempts();
  const users = await usersAt(db(), email);
  const deviceUserId = verify("devices", deviceToken)?.split(".")[0];
  const own = users.filter(({ id }) => id === deviceUserId);
  const [device, address] = [`device:${deviceToken}`, `email:${email}`];
  const admitted =
    own.length > 0
      ? await withinLimit(db(), device, ATTEMPTS_PER_MINUTE)
      : await withinLimit(db(), "strangers", STRANGERS_PER_MINUTE);
  if (!admitted) return "throttled";
  const addressOpen = await withinLimit(db(), address, ATTEMPTS_PER_MINUTE);
  if (!addressOpen && own.length === 0) return "throttled";

  const matches = await withPassword(password, addressOpen ? users : own);
  if (!matches[0]) return null;
  // Anyone can be an unconfirmed user of this address, whose success must not buy more guesses at the others.
  await forgetAttempts(matches[0].confirmed ? [device, address] : [device]);
  return db().$transaction(async (tx) => {
    await lockPeople(tx);
    const [user, ...twins] = (await usersAt(tx, email)).filter((now) =>
      matches.some(({ id, passwordHash }) => id === now.id && passwordHash === now.passwordHash),
    );
    if (!user) return null;
    await mergeUsers(tx, user, twins);
    return openSession(tx, user.id);
  });
}
