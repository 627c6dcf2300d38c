import { SAMPLE_DAYS, SAMPLES_KEPT, type RefusedCall } from "@/lib/contracts/support";
import { firstCallIdAt, timeOfCall } from "@/lib/core/ids";
import { DAY_MS } from "@/lib/core/time";
import type { RefusalSample } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import type { RefusalTally } from "./settled-call";

/** Of each tenant and code it keeps the newest, taking turns among keys, so that one key's flood spares another's. */
export async function recordSamples(tallies: RefusalTally[]): Promise<void> {
  const rows = tallies.flatMap(({ tenantId, code, samples = [] }) =>
    samples.map((sample) => ({ ...sample, tenantId, code })),
  );
  if (rows.length === 0) return;
  const json = JSON.stringify(rows);
  await db().$executeRaw`
    INSERT INTO refusal_samples (id, tenant_id, code, key_id, model, end_user, message, param, retry_at)
    SELECT id, "tenantId", code, "keyId", model, "endUser", message, param, to_timestamp("retryMs" / 1000)
    FROM json_to_recordset(${json}::json) AS sample(id uuid, "tenantId" text, code text, "keyId" text,
      model text, "endUser" text, message text, param text, "retryMs" float8)
    ORDER BY id ON CONFLICT DO NOTHING`;
  await db().$executeRaw`
    DELETE FROM refusal_samples WHERE id = ANY (ARRAY(
      SELECT surplus.id
      FROM (SELECT DISTINCT * FROM json_to_recordset(${json}::json) AS sample("tenantId" text, code text)) grown,
      LATERAL (
        SELECT id FROM refusal_samples WHERE tenant_id = grown."tenantId" AND code = grown.code
        ORDER BY row_number() OVER (PARTITION BY key_id ORDER BY id DESC), id DESC
        OFFSET ${SAMPLES_KEPT}) surplus))`;
}

export async function pruneSamples(): Promise<void> {
  await db().refusalSample.deleteMany({
    where: { id: { lt: firstCallIdAt(Date.now() - SAMPLE_DAYS * DAY_MS) } },
  });
}

export function refusedCallOf(row: RefusalSample): RefusedCall {
  const { id, code, keyId: key, model, endUser, message, param, retryAt } = row;
  const at = new Date(timeOfCall(id)).toISOString();
  return { id, at, code, key, model, endUser, message, param, retryAt: retryAt?.toISOString() ?? null };
}

/** Newest first. The table holds few enough to need no pages. */
export async function listRefusals(tx: Transaction, tenantId: string): Promise<{ items: RefusedCall[] }> {
  const rows = await tx.refusalSample.findMany({ where: { tenantId }, orderBy: { id: "desc" } });
  return { items: rows.map(refusedCallOf) };
}
