import type { Overview, PeriodQuery, TenantStanding } from "@/lib/contracts/usage";
import { abs, formatDecimal, type Nanos } from "@/lib/core/money";
import type { Transaction } from "@/lib/stores/postgres";
import { roundDown } from "./grains";
import { rank, sizeOf, SPEND_WEIGHT, type Ranked } from "./ranking";
import { readNames, timelineView } from "./report";
import { EVERYONE } from "./rollup-sql";
import { allOf, readSeries } from "./series";
import { spendOf, sumsView, totalsView, type Sums } from "./sums";
import { timelineOf } from "./timeline";

const TENANTS_NAMED = 5;

function changeOf([before, now]: Sums[]): Nanos {
  return spendOf(now!) - spendOf(before!);
}

function movementOf(sums: Sums[]): bigint {
  const change = changeOf(sums);
  return abs(change) * SPEND_WEIGHT;
}

export async function readOverview(tx: Transaction, query: PeriodQuery): Promise<Overview> {
  const timeline = timelineOf(query);
  const { fromMs, toMs } = timeline;
  // What is still to come of the period does not count, or every morning would look like a fall.
  const elapsedMs = Math.max(1, Math.min(toMs, Date.now()) - fromMs);
  const beforeMs = roundDown(Math.max(0, fromMs - elapsedMs));
  const [series] = await readSeries(tx, [allOf(EVERYONE)], [beforeMs, ...timeline.edges]);
  const [previous, ...points] = series!;

  const [largest = [], movers = []] = await rank(
    tx,
    { tenantId: null, dimension: "total", ranking: "charge" },
    [beforeMs, fromMs, toMs],
    TENANTS_NAMED,
    [([, now]) => sizeOf(now!, "charge"), movementOf],
  );
  const names = await readNames(
    tx,
    "tenant",
    [...largest, ...movers].map(({ tenantId }) => tenantId),
  );
  const standingOf = ({ tenantId, sums }: Ranked): TenantStanding => ({
    tenant: tenantId,
    name: names.get(tenantId) ?? tenantId,
    totals: sumsView(sums[1]!),
    previous: sumsView(sums[0]!),
    change: formatDecimal(changeOf(sums)),
  });
  return {
    ...timelineView(query, timeline, points),
    previous: totalsView(previous!),
    topTenants: largest.map(standingOf),
    movers: movers.map(standingOf),
  };
}
