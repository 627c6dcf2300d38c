import { Prisma } from "@/lib/stores/generated/client";
import { GRAINS, spansOf, startsOf, type Period } from "@/lib/usage/grains";
import { ALL_COLUMNS, booked, eachColumn } from "@/lib/usage/rollup-sql";

interface Choice {
  /** The rollups of all tenants together, in place of each one's. */
  overall?: boolean;
  /** A part of the period whose rollups are left out. */
  without?: Period;
}

/** A subquery with the rollups that cover a period exactly, and in `adjusted` its refunds and corrections, still to be added up. */
export function bookedIn(
  period: Period,
  dimension: "total" | "model",
  { overall, without }: Choice = {},
): Prisma.Sql {
  const spans = without
    ? [...spansOf({ ...period, toMs: without.fromMs }), ...spansOf({ ...period, fromMs: without.toMs })]
    : spansOf(period);
  const parts = GRAINS.flatMap((grain) => {
    const starts = spans.filter((span) => span.grain === grain).flatMap(startsOf);
    if (starts.length === 0) return [];
    return Prisma.sql`SELECT *, 0::bigint AS adjusted FROM ${booked(dimension, grain, overall)} WHERE start = ANY (${starts}::timestamptz[])`;
  });
  const adjustments = Prisma.sql`
    SELECT tenant_id COLLATE "C", model COLLATE "C", effective_at, ${eachColumn(() => "0")}, amount FROM adjustment_sums
    WHERE effective_at >= ${new Date(period.fromMs)} AND effective_at < ${new Date(period.toMs)}`;
  const costs = Prisma.sql`
    SELECT tenant_id COLLATE "C", model_id COLLATE "C", posted_at, ${eachColumn((column) => (column === "cost" ? "cost_change" : "0"))}, 0
    FROM corrections JOIN correction_effects ON correction_id = id
    WHERE route IS NOT NULL AND cost_change <> 0 AND posted_at >= ${new Date(period.fromMs)} AND posted_at < ${new Date(period.toMs)}`;
  return Prisma.sql`(${Prisma.join([...parts, adjustments, costs], " UNION ALL ")}) AS booked(tenant_id, value, start, ${ALL_COLUMNS}, adjusted)`;
}
