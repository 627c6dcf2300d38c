import { SIGNED_KEY_PREFIX } from "@/lib/contracts/documents";
import { timeOfCall } from "@/lib/core/ids";
import type { Statements } from "@/lib/stores/postgres";
import type { SettledCall } from "@/lib/usage/settled-call";

/** Writes a key's row at most once a minute. Booking never waits for one that someone else is changing. */
export async function recordLastUse(tx: Statements, calls: SettledCall[]): Promise<void> {
  const latest = new Map<string, string>();
  for (const { keyId, id } of calls) if (id > (latest.get(keyId) ?? "")) latest.set(keyId, id);
  const uses = [...latest].map(([id, callId]) => ({ id, at: new Date(timeOfCall(callId)) }));
  await tx.$executeRaw`
    WITH uses AS (SELECT * FROM json_to_recordset(${JSON.stringify(uses)}::json) AS uses(id text, at timestamptz)),
    due_keys AS (
      SELECT keys.id, at FROM keys JOIN uses USING (id)
      WHERE last_used_at IS NULL OR last_used_at <= at - interval '1 minute'
      FOR NO KEY UPDATE OF keys SKIP LOCKED),
    due_signing_keys AS (
      SELECT signing_keys.id, at FROM signing_keys JOIN uses ON uses.id = ${SIGNED_KEY_PREFIX}::text || signing_keys.id
      WHERE last_used_at IS NULL OR last_used_at <= at - interval '1 minute'
      FOR NO KEY UPDATE OF signing_keys SKIP LOCKED),
    written AS (UPDATE keys SET last_used_at = at FROM due_keys WHERE keys.id = due_keys.id)
    UPDATE signing_keys SET last_used_at = at FROM due_signing_keys WHERE signing_keys.id = due_signing_keys.id`;
}
