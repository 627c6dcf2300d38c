import { BUILT_IN_KEYS } from "@/lib/contracts/documents";
import {
  TENANT_SPLITS,
  type PeriodQuery,
  type UsageGroup,
  type UsageQuery,
  type UsageReport,
  type UsageSplit,
} from "@/lib/contracts/usage";
import { SluiceError } from "@/lib/core/errors";
import type { Transaction } from "@/lib/stores/postgres";
import type { Field } from "./candidates";
import { iso } from "./grains";
import { rank } from "./ranking";
import { EVERYONE, SUM_COLUMNS } from "./rollup-sql";
import { joinTags } from "./rollups";
import { allOf, readSeries, type Slice } from "./series";
import { sizeOf } from "./size";
import { addUp, SUM_NAMES, sumsOf, sumsView, totalsView, type Sums } from "./sums";
import { timelineOf, type Timeline } from "./timeline";

const REST = { value: null, name: "Other", tenant: null };

/** The calls that a query is about. Rollups are kept by one dimension at a time. */
async function sliceOf(tx: Transaction, tenantId: string, query: UsageQuery): Promise<Slice> {
  const [dimension, second] = TENANT_SPLITS.filter((name) => query[name] !== undefined);
  if (!dimension) return allOf(tenantId);
  const clash = second ?? (query.split && "split");
  if (clash)
    throw new SluiceError("invalid_request", `${clash} cannot go with a filter by ${dimension}.`, clash);
  const value = query[dimension]!;
  if (dimension === "tag" && value.includes(","))
    return { tenantId, dimension: "tags", value: joinTags(value.split(",").map((tag) => tag.trim())) };
  if (dimension === "key" && tenantId === EVERYONE) {
    const key = await tx.key.findUnique({ where: { id: value }, select: { tenantId: true } });
    if (!key) throw new SluiceError("not_found", `There is no key ${value}.`, "key");
    return { tenantId: key.tenantId, dimension, value };
  }
  return { tenantId, dimension, value };
}

function fieldOf(tenantId: string, split: UsageSplit): Omit<Field, "ranking"> {
  if (split === "tenant") return { tenantId: tenantId || null, dimension: "total" };
  if (split === "key") return { tenantId: tenantId || null, dimension: "key" };
  return { tenantId, dimension: split === "tag" ? "tags" : split };
}

export async function readNames(
  tx: Transaction,
  split: UsageSplit,
  ids: string[],
): Promise<Map<string, string | null>> {
  if (split !== "tenant" && split !== "key") return new Map();
  const wanted = { where: { id: { in: ids } }, select: { id: true, name: true } } as const;
  const rows = await (split === "key" ? tx.key.findMany(wanted) : tx.tenant.findMany(wanted));
  return new Map([...rows, ...(split === "key" ? BUILT_IN_KEYS : [])].map(({ id, name }) => [id, name]));
}

async function groupsOf(
  tx: Transaction,
  split: UsageSplit,
  leaders: Slice[],
  [whole, ...parts]: Sums[][],
): Promise<UsageGroup[]> {
  const values = leaders.map(({ tenantId, value }) => (split === "tenant" ? tenantId : value));
  const names = await readNames(tx, split, values);
  const figures = (points: Sums[]): Pick<UsageGroup, "totals" | "points"> => ({
    totals: sumsView(addUp(points)),
    points: points.map(sumsView),
  });
  const named = values.map((value, index) => ({
    value,
    name: names.get(value) ?? value,
    tenant: split === "tenant" || split === "key" ? leaders[index]!.tenantId : null,
    ...figures(parts[index]!),
  }));
  const rest = whole!.map((sums, point) =>
    sumsOf(SUM_NAMES, (name) =>
      name in SUM_COLUMNS ? parts.reduce((left, part) => left - part[point]![name], sums[name]) : 0n,
    ),
  );
  return Object.values(addUp(rest)).some(Boolean) ? [...named, { ...REST, ...figures(rest) }] : named;
}

export function timelineView(
  { timeZone }: PeriodQuery,
  { fromMs, toMs, step, stepMs, points }: Timeline,
  sums: Sums[],
): Omit<UsageReport, "groups"> {
  return {
    ...{ from: iso(fromMs), to: iso(toMs), timeZone, step, stepMs },
    points: points.map((point, index) => ({
      start: iso(point.fromMs),
      end: iso(point.toMs),
      ...totalsView(sums[index]!),
    })),
    totals: totalsView(addUp(sums)),
  };
}

/** `tenantId` may be EVERYONE. */
export async function readUsage(tx: Transaction, tenantId: string, query: UsageQuery): Promise<UsageReport> {
  const { split, top, rank: ranking } = query;
  const timeline = timelineOf(query);
  const whole = await sliceOf(tx, tenantId, query);
  const [leaders = []] = split
    ? await rank(tx, { ...fieldOf(tenantId, split), ranking }, [timeline], top, [
        ([sums]) => sizeOf(sums!, ranking),
      ])
    : [];
  const series = await readSeries(tx, [whole, ...leaders], timeline.points, SUM_NAMES);
  const groups = split ? await groupsOf(tx, split, leaders, series) : [];
  return { ...timelineView(query, timeline, series[0]!), groups };
}
