import { REFUSAL_STATUS, type RefusalCode } from "@/lib/core/refusals";
import { db } from "@/lib/stores/postgres";
import { recordSamples } from "./refusal-samples";
import type { RefusalTally } from "./settled-call";

const CAPACITY_CODE: RefusalCode = "capacity_exceeded";
const TENANT_CODES = Object.entries(REFUSAL_STATUS).flatMap(([code, status]) =>
  status === 429 && code !== CAPACITY_CODE ? [code] : [],
);

/** Tallies are running counts. Only what one has grown by goes to the rollups, so a replay adds nothing. */
export async function recordRefusals(tallies: RefusalTally[]): Promise<void> {
  if (tallies.length === 0) return;
  await db().$executeRaw`
    WITH grown AS (
      INSERT INTO refusal_counts AS counted (tenant_id, minute, code, observed, gateway_id, count)
      SELECT "tenantId", to_timestamp("minuteMs" / 1000), code, observed, "gatewayId", max(count)
      FROM json_to_recordset(${JSON.stringify(tallies)}::json)
        AS tally("tenantId" text, "minuteMs" bigint, code text, observed boolean, "gatewayId" text, count int)
      GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
      ON CONFLICT (tenant_id, minute, code, observed, gateway_id)
      DO UPDATE SET count = excluded.count, count_before = counted.count WHERE excluded.count > counted.count
      RETURNING tenant_id, minute, observed, count - count_before AS added,
        NOT observed AND code = ANY (${TENANT_CODES}::text[]) AS by_tenant,
        NOT observed AND code = ${CAPACITY_CODE} AS by_capacity)
    INSERT INTO rollup_changes (tenant_id, minute, tenant_429s, capacity_429s, would_be_refusals)
    SELECT tenant_id, minute, sum(added * by_tenant::int), sum(added * by_capacity::int), sum(added * observed::int)
    FROM grown WHERE by_tenant OR by_capacity OR observed GROUP BY 1, 2`;
  await recordSamples(tallies);
}
