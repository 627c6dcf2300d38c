import { hashSecret } from "@/lib/core/ids";
import { MINUTE_MS } from "@/lib/core/time";
import { db, type Transaction } from "@/lib/stores/postgres";

export const ATTEMPTS_PER_MINUTE = 10;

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

export async function forgetAttempts(names: string[]): Promise<void> {
  await db().signInAttempts.deleteMany({ where: { name: { in: names.map(hashSecret) } } });
}

export async function sweepAttempts(): Promise<void> {
  await db().$executeRaw`
    DELETE FROM sign_in_attempts
    WHERE name IN (SELECT name FROM sign_in_attempts WHERE expires_at <= now() FOR UPDATE SKIP LOCKED)`;
}
