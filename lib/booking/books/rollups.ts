import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { GRAIN_MS, type Grain, type Period } from "@/lib/usage/grains";
import { booked, INPUT_TOKENS, OUTPUT_TOKENS, startOfGrain, type Dimension } from "@/lib/usage/rollup-sql";
import { MOST_FINDINGS, type Finding } from "./parts";

/** Rows of tenant, start, calls, cost, charge, input and output. */
export function rolledUp(
  dimension: Dimension,
  grain: Grain,
  overall: boolean,
  { fromMs, toMs }: Period,
): Prisma.Sql {
  return Prisma.sql`
    SELECT tenant_id, start, calls, cost, charge, ${INPUT_TOKENS}, ${OUTPUT_TOKENS} FROM ${booked(dimension, grain, overall)}
    WHERE start >= to_timestamp(${fromMs / 1000}::float8) AND start < to_timestamp(${toMs / 1000}::float8)`;
}

/** A finding for each tenant and span of `grain` in which two such sets of rows have different sums. */
export function differences(problem: string, grain: Grain, these: Prisma.Sql, those: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`
    SELECT ${problem}::text, nullif(tenant_id, '') COLLATE "default", (extract(epoch FROM span) * 1000)::bigint, ${GRAIN_MS[grain]}::int
    FROM (
      SELECT ${startOfGrain(grain, "start")} AS span, * FROM (
        SELECT 1, * FROM (${these}) AS these UNION ALL SELECT -1, * FROM (${those}) AS those
      ) AS sides(sign, tenant_id, start, calls, cost, charge, input, output)) AS spanned
    GROUP BY tenant_id, span
    HAVING (sum(sign * calls), sum(sign * cost), sum(sign * charge), sum(sign * input), sum(sign * output)) <> (0, 0, 0, 0, 0)`;
}

/** Our side of the providers' bills. Calls on own keys are not in it, and cost nothing. */
function providerCostProblems(period: Period): Prisma.Sql {
  return differences(
    "the costs that bills are compared with differ from the day rollups",
    "day",
    Prisma.sql`
      SELECT '', day::timestamptz, 0, cost, 0, 0, 0 FROM provider_costs
      WHERE day >= to_timestamp(${period.fromMs / 1000}::float8) AND day < to_timestamp(${period.toMs / 1000}::float8)`,
    Prisma.sql`SELECT '', start, 0, cost, 0, 0, 0 FROM (${rolledUp("total", "day", true, period)}) AS days`,
  );
}

/** Checks the coarser rollups of whole weeks against the finer, and the splits and providers' costs against the totals. */
export function checkRollups(tx: Transaction, period: Period): Promise<Finding[]> {
  const totals = (
    [
      ["day", "quarter"],
      ["week", "day"],
    ] as const
  ).flatMap(([grain, finer]) =>
    [false, true].map((overall) =>
      differences(
        `the ${grain} rollups differ from the ${finer} rollups`,
        grain,
        rolledUp("total", grain, overall, period),
        rolledUp("total", finer, overall, period),
      ),
    ),
  );
  const splits = (["model", "key", "provider", "basis"] as const).flatMap((dimension) =>
    (["day", "week"] as const).map((grain) =>
      differences(
        `the ${grain} rollups by ${dimension} differ from the totals`,
        grain,
        rolledUp(dimension, grain, false, period),
        rolledUp("total", grain, false, period),
      ),
    ),
  );
  return tx.$queryRaw<Finding[]>`
    SELECT problem, tenant_id AS "tenantId", at::float8, span AS "spanMs"
    FROM (${Prisma.join([...totals, ...splits, providerCostProblems(period)], " UNION ALL ")}) AS found(problem, tenant_id, at, span) LIMIT ${MOST_FINDINGS}`;
}
