import type { DayBuckets } from "@/lib/admission/leases";
import { bulkScope, keyScope, tenantScope } from "@/lib/admission/scripts";
import { firstCallIdAt } from "@/lib/core/ids";
import type { BucketName, Limits } from "@/lib/core/limits";
import { DAY_MS, HOUR_MS, startOfSpan } from "@/lib/core/time";
import { booksDb } from "@/lib/stores/postgres";
import {
  booked,
  INPUT_TOKENS,
  LIVE_INPUT_TOKENS,
  LIVE_OUTPUT_TOKENS,
  OUTPUT_TOKENS,
} from "@/lib/usage/rollup-sql";

const DAY_BUCKETS: BucketName[] = ["rpd", "inputTpd", "outputTpd"];

interface HourOfUse {
  tenantId: string;
  /** Null in the rows for the tenant as a whole. */
  keyId: string | null;
  /** It is of the lines of batches. */
  bulk: boolean;
  limits: Limits;
  start: Date;
  /** Requests, input tokens and output tokens, from this hour until now. */
  since: number[];
}

/** What the day buckets held, replayed from the rollups, so that a wiped Redis grants no second day. */
export async function rebuildDayBuckets(): Promise<DayBuckets[]> {
  const nowMs = Date.now();
  const since = startOfSpan(nowMs - DAY_MS, HOUR_MS);
  // A key's rollups do not tell lines of batches from live calls, so the lines are read from `calls` and taken out.
  const hours = await booksDb().$queryRaw<HourOfUse[]>`
    WITH scopes AS (
      SELECT tenants.id AS tenant_id, '' AS value, false AS bulk, plans.limits || tenants.limits AS limits
      FROM tenants JOIN plans ON plans.id = plan_id
      UNION ALL
      SELECT tenants.id, '', true, plans.bulk_limits || tenants.bulk_limits FROM tenants JOIN plans ON plans.id = plan_id
      UNION ALL
      SELECT tenant_id, id, false, limits FROM keys WHERE revoked_at IS NULL)
    SELECT scopes.tenant_id AS "tenantId", nullif(scopes.value, '') AS "keyId", bulk, limits, hour AS start, since
    FROM scopes, LATERAL (
      SELECT date_trunc('hour', start) AS hour, json_build_array(
        sum(sum(calls)) OVER later, sum(sum(inputs)) OVER later, sum(sum(outputs)) OVER later) AS since
      FROM (
        SELECT start, calls, ${LIVE_INPUT_TOKENS} AS inputs, ${LIVE_OUTPUT_TOKENS} AS outputs
        FROM (SELECT * FROM ${booked("total", "quarter")} UNION ALL SELECT * FROM ${booked("key", "quarter")}) AS quarters
        WHERE NOT bulk AND tenant_id = scopes.tenant_id AND value = scopes.value AND start >= ${new Date(since)}
        UNION ALL
        SELECT to_timestamp(('x' || translate(left(id::text, 13), '-', ''))::bit(48)::bigint / 1000),
          sign, sign * (${INPUT_TOKENS}), sign * (${OUTPUT_TOKENS})
        FROM calls, (SELECT CASE WHEN bulk THEN 1 ELSE -1 END::bigint AS sign) AS signed
        WHERE tenant_id = scopes.tenant_id AND id >= ${firstCallIdAt(since)}::uuid AND 'batch' = ANY (flags)
          AND scopes.value IN ('', key_id)
          AND EXISTS (SELECT FROM batches WHERE tenant_id = scopes.tenant_id AND coalesce(ended_at, now()) >= ${new Date(since)})
      ) AS used
      GROUP BY 1 WINDOW later AS (ORDER BY date_trunc('hour', start) DESC)) AS hours
    WHERE limits ?| ${DAY_BUCKETS}::text[]`;

  const days = new Map<string, DayBuckets>();
  for (const hour of hours) {
    const scope = hour.keyId ? keyScope(hour.keyId) : (hour.bulk ? bulkScope : tenantScope)(hour.tenantId);
    const limits = DAY_BUCKETS.map((name) => hour.limits[name] ?? 0);
    // Counted from the hour's end, which errs on the side of the limit.
    const drained = Math.max(0, nowMs - hour.start.getTime() - HOUR_MS) / DAY_MS;
    const used = limits.map((limit, kind) =>
      Math.min(limit, Math.max(days.get(scope)?.used[kind] ?? 0, hour.since[kind]! - limit * drained)),
    );
    days.set(scope, { scope, limits, used });
  }
  return [...days.values()];
}
