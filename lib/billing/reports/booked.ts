import { Prisma } from "@/lib/stores/generated/client";
import { GRAIN_MS, GRAINS, spansOf, type Period } from "@/lib/usage/grains";
import { booked, type Dimension } from "@/lib/usage/rollup-sql";

/** A subquery with the rollups that cover a period exactly, still to be added up. */
export function bookedIn(period: Period, dimension: Dimension, overall = false): Prisma.Sql {
  const spans = spansOf(period);
  const parts = GRAINS.flatMap((grain) => {
    const starts: string[] = [];
    for (const { fromMs, toMs } of spans.filter((span) => span.grain === grain))
      for (let startMs = fromMs; startMs < toMs; startMs += GRAIN_MS[grain])
        starts.push(new Date(startMs).toISOString());
    if (starts.length === 0) return [];
    return Prisma.sql`SELECT * FROM ${booked(dimension, grain, overall)} WHERE start = ANY (${starts}::timestamptz[])`;
  });
  return Prisma.sql`(${Prisma.join(parts, " UNION ALL ")}) AS booked`;
}
