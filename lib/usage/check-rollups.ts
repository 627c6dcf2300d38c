import { Prisma } from "@/lib/stores/generated/client";
import { GRAIN_MS, GRAINS, oldestMinuteMs, type Grain } from "./grains";
import { booked, INPUT_TOKENS, OUTPUT_TOKENS, startOfGrain, type Dimension } from "./rollup-sql";

/** The number of the quarter of an hour in which a row of `calls` began. */
export const QUARTER_OF_CALL = Prisma.raw(
  `('x' || left(id::text, 8) || substr(id::text, 10, 4))::bit(48)::bigint / ${GRAIN_MS.quarter}`,
);

function differences(dimension: Dimension, grain: Grain, overall: boolean): Prisma.Sql {
  const start = startOfGrain(grain === "minute" ? "quarter" : grain, "start");
  const since = new Date(grain === "minute" ? oldestMinuteMs() + GRAIN_MS.day : 0);
  return Prisma.sql`
    SELECT format('%s: the %s rollups%s differ from the calls from %s UTC',
      coalesce('Tenant ' || nullif(tenant_id, ''), 'All tenants'), ${grain}::text,
      ${dimension === "total" ? "" : ` by ${dimension}`}::text, ${start} AT TIME ZONE 'UTC')
    FROM (
      SELECT tenant_id, start, calls, cost, charge, ${INPUT_TOKENS} AS input, ${OUTPUT_TOKENS} AS output
      FROM ${booked(dimension, grain, overall)}
      UNION ALL
      SELECT ${Prisma.raw(overall ? "''" : "tenant_id")}, to_timestamp(quarter * ${GRAIN_MS.quarter / 1000}::int),
        -calls, -cost, -charge, -input, -output
      FROM called) AS both_sides
    WHERE start >= ${since} GROUP BY tenant_id, ${start}
    HAVING (sum(calls), sum(cost), sum(charge), sum(input), sum(output)) <> (0, 0, 0, 0, 0)`;
}

/**
 * A sentence for each place where the rollups differ from `called`, which the statement around it defines:
 * calls, cost, charge, input and output by `tenant_id` and `quarter`.
 */
export function rollupProblems(): Prisma.Sql {
  const totals = GRAINS.flatMap((grain) =>
    [false, true].map((overall) => differences("total", grain, overall)),
  );
  const splits = (["model", "key", "provider"] as const).map((name) => differences(name, "week", false));
  return Prisma.join([...totals, ...splits], " UNION ALL ");
}
