import { SluiceError } from "@/lib/core/errors";
import { hashSecret } from "@/lib/core/ids";
import { MINUTE_MS } from "@/lib/core/time";
import { db, type Transaction } from "@/lib/stores/postgres";

export const ATTEMPTS_PER_MINUTE = 10;
export const CHANGES_PER_MINUTE = 120;

/** Counts one attempt, and tells whether it is among the first `limit` of its window. Racing ones gain nothing. */
export async function withinLimit(
  tx: Transaction,
  name: string,
  limit: number,
  windowMs = MINUTE_MS,
): Promise<boolean> {
  const [row] = await tx.$queryRaw<{ count: number }[]>`
    INSERT INTO sign_in_attempts AS old (name, count, expires_at)
    VALUES (${hashSecret(name)}, 1, now() + ${windowMs}::int * interval '1 millisecond')
    ON CONFLICT (name) DO UPDATE SET
      count = CASE WHEN old.expires_at > now() THEN old.count + 1 ELSE 1 END,
      expires_at = CASE WHEN old.expires_at > now() THEN old.expires_at ELSE excluded.expires_at END
    RETURNING count`;
  return row!.count <= limit;
}

/** Each change leaves an audit row for good, and many take a lock that other tenants wait for. */
export async function countChange(by: string): Promise<void> {
  if (await withinLimit(db(), `changes:${by}`, CHANGES_PER_MINUTE)) return;
  throw new SluiceError(
    "too_many_attempts",
    `At most ${CHANGES_PER_MINUTE} changes can be made in a minute. Wait, then try again.`,
  );
}

export async function forgetAttempts(names: string[]): Promise<void> {
  await db().signInAttempts.deleteMany({ where: { name: { in: names.map(hashSecret) } } });
}

export async function sweepAttempts(): Promise<void> {
  await db().$executeRaw`
    DELETE FROM sign_in_attempts
    WHERE name IN (SELECT name FROM sign_in_attempts WHERE expires_at <= now() FOR UPDATE SKIP LOCKED)`;
}
