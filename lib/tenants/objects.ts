import { timeOfCall } from "@/lib/core/ids";
import { objectKey, type OwnedObject } from "@/lib/core/objects";
import { cleanText } from "@/lib/core/text";
import { db, gatewayDb, type Statements } from "@/lib/stores/postgres";
import type { SettledCall } from "@/lib/usage/settled-call";
import { DAY_MS } from "@/lib/core/time";

interface NewObject extends OwnedObject {
  createdAtMs: number;
  callId?: string;
  label?: string;
}

export function labelOf(text: string | undefined): string | undefined {
  return text && cleanText(text, 256);
}

/** The first owner wins, unless it had deleted the object before this one was made. */
export async function recordObjects(tx: Statements, objects: NewObject[]): Promise<void> {
  if (objects.length === 0) return;
  const rows = objects.map((object) => (object.label ? { ...object, label: labelOf(object.label) } : object));
  await tx.$executeRaw`
    INSERT INTO objects (id, kind, provider, tenant_id, call_id, label, created_at)
    SELECT DISTINCT ON (id, kind, provider)
      id, kind, provider, "tenantId", "callId", label, to_timestamp("createdAtMs" / 1000.0)
    FROM ROWS FROM (json_to_recordset(${JSON.stringify(rows)}::text::json) AS (
      id text, kind text, provider text, "tenantId" text, "callId" uuid, label text, "createdAtMs" bigint
    )) WITH ORDINALITY
    ORDER BY id, kind, provider, ordinality
    ON CONFLICT (id, kind, provider) DO UPDATE
    SET tenant_id = excluded.tenant_id, call_id = excluded.call_id, label = excluded.label,
      created_at = excluded.created_at, missing = false, deleted_at = NULL
    WHERE objects.deleted_at < excluded.created_at`;
}

export function recordObjectsOf(tx: Statements, calls: SettledCall[]): Promise<void> {
  const objects = calls.flatMap(({ id: callId, provider, tenantId, created = [] }) =>
    created.map(({ kind, id }) => ({
      kind,
      id,
      provider,
      tenantId,
      callId,
      createdAtMs: timeOfCall(callId),
    })),
  );
  return recordObjects(tx, objects);
}

export interface FoundObject extends OwnedObject {
  deleted: boolean;
}

/** Whatever has one of these ids, on any provider and of any tenant, by `objectKey`. */
export async function findObjects(ids: string[]): Promise<Map<string, FoundObject>> {
  const rows = await gatewayDb().$queryRaw<FoundObject[]>`
    SELECT id, kind, provider, tenant_id AS "tenantId", deleted_at IS NOT NULL AS deleted
    FROM objects WHERE id = ANY (${ids}::text[])`;
  return new Map(rows.map((row) => [objectKey(row.provider, row), row]));
}

/** Leaves a mark, because the call that created the object may be booked after this. */
export async function forgetObject({ id, kind, provider, tenantId }: OwnedObject): Promise<void> {
  const now = new Date();
  await gatewayDb().$executeRaw`
    INSERT INTO objects (id, kind, provider, tenant_id, created_at, deleted_at)
    VALUES (${id}, ${kind}, ${provider}, ${tenantId}, ${now}, ${now})
    ON CONFLICT (id, kind, provider) DO UPDATE SET deleted_at = excluded.deleted_at
    WHERE objects.tenant_id = excluded.tenant_id`;
}

/** Long after any booking or page of a list could still need the mark. */
const MARKS_KEPT_MS = 30 * DAY_MS;
const ROWS_PER_PRUNING = 10_000;

/** Says whether there is more to drop. */
export async function pruneObjects(): Promise<boolean> {
  const dropped = await db().$executeRaw`
    DELETE FROM objects WHERE deleted_at IS NOT NULL AND ctid = ANY (ARRAY(
      SELECT ctid FROM objects WHERE deleted_at < ${new Date(Date.now() - MARKS_KEPT_MS)} LIMIT ${ROWS_PER_PRUNING}))`;
  return dropped === ROWS_PER_PRUNING;
}
