import type { Publication } from "@/lib/stores/generated/client";
import { db, type Statements } from "@/lib/stores/postgres";

/** Versions follow the clock, so they keep rising even after Postgres is restored from a backup. */
export async function markPending(tx: Statements, names: string[]): Promise<void> {
  if (names.length === 0) return;
  await tx.$executeRaw`
    INSERT INTO publications (name, version, pending)
    SELECT name, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, true
    FROM json_array_elements_text(${JSON.stringify([...new Set(names)].sort())}::json) AS name
    ON CONFLICT (name) DO UPDATE
    SET version = greatest(publications.version + 1, excluded.version), pending = true`;
}

/** A locked row is being changed again or cleared by another publisher, so it is left alone. */
export async function clearPending(sent: Publication[]): Promise<void> {
  const versions = sent.map(({ name, version }) => ({ name, version: String(version) }));
  await db().$executeRaw`
    UPDATE publications SET pending = false WHERE name IN (
      SELECT name FROM publications
      JOIN json_to_recordset(${JSON.stringify(versions)}::json) AS sent(name text, version bigint) USING (name, version)
      WHERE pending FOR UPDATE OF publications SKIP LOCKED)`;
}
