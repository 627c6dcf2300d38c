import type { Overview, PeriodQuery, TenantStanding } from "@/lib/contracts/usage";
import { abs, formatDecimal, type Nanos } from "@/lib/core/money";
import type { Transaction } from "@/lib/stores/postgres";
import { roundDown } from "./grains";
import { rank } from "./ranking";
import { readNames, timelineView } from "./report";
import { EVERYONE } from "./rollup-sql";
import { allOf, readSeries } from "./series";
import { sizeOf, SPEND_WEIGHT } from "./size";
import { spendOf, SUM_NAMES, sumsView, totalsView, type Spending } from "./sums";
import { timelineOf } from "./timeline";

const TENANTS_NAMED = 5;

function changeOf([before, now]: Spending[]): Nanos {
  return spendOf(now!) - spendOf(before!);
}

function movementOf(sums: Spending[]): bigint {
  return abs(changeOf(sums)) * SPEND_WEIGHT;
}

export async function readOverview(tx: Transaction, query: PeriodQuery): Promise<Overview> {
  const timeline = timelineOf(query);
  const { fromMs, toMs } = timeline;
  // What is still to come of the period does not count, or every morning would look like a fall.
  const elapsedMs = Math.max(1, Math.min(toMs, Date.now()) - fromMs);
  const before = { fromMs: roundDown(Math.max(0, fromMs - elapsedMs)), toMs: fromMs };
  const [series] = await readSeries(tx, [allOf(EVERYONE)], [before, ...timeline.points], SUM_NAMES);
  const [previous, ...points] = series!;

  const periods = [before, timeline];
  const [largest = [], movers = []] = await rank(
    tx,
    { tenantId: null, dimension: "total", ranking: "charge" },
    periods,
    TENANTS_NAMED,
    [([, now]) => sizeOf(now!, "charge"), movementOf],
  );
  const named = [...largest, ...movers];
  const sums = await readSeries(tx, named, periods, SUM_NAMES);
  const names = await readNames(
    tx,
    "tenant",
    named.map(({ tenantId }) => tenantId),
  );
  const standings = named.map(({ tenantId }, index): TenantStanding => ({
    tenant: tenantId,
    name: names.get(tenantId) ?? tenantId,
    totals: sumsView(sums[index]![1]!),
    previous: sumsView(sums[index]![0]!),
    change: formatDecimal(changeOf(sums[index]!)),
  }));
  return {
    ...timelineView(query, timeline, points),
    previous: totalsView(previous!),
    topTenants: standings.slice(0, largest.length),
    movers: standings.slice(largest.length),
  };
}
