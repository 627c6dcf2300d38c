import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useCan } from "@/components/access/principal";
import { ChartCard, type ChartCardProps } from "@/components/charts/chart-card";
import type { ChartSpec } from "@/components/charts/series";
import type { Range } from "@/components/charts/use-range";
import type { UsagePoint, UsageReport } from "@/lib/contracts/usage";
import type { ColouredGroup } from "./group-colours";
import type { Measure } from "./measures";
import { RefusalsDialog } from "./refusals-dialog";
import { type Filters, useScope } from "./use-scope";

interface UsageChartProps extends Pick<ChartCardProps<UsagePoint>, "tall" | "action"> {
  measure: Measure;
  range: Range;
  report?: Omit<UsageReport, "groups">;
  /** Stacks these in place of the measure's own series. */
  groups?: ColouredGroup[];
  filters?: Filters;
  /** Takes the place of the measure's. */
  aside?: ReactNode;
}

function specOf(
  { shape, series, notes, part, figure }: Measure,
  groups: ColouredGroup[],
): ChartSpec<UsagePoint> {
  const axis = { formatTick: figure.formatTick, whole: figure.whole };
  if (!part || groups.length === 0) return { ...axis, shape, series, notes };
  return {
    ...axis,
    shape: "stacked",
    series: groups.map(({ value, name, colour, points }) => ({
      id: JSON.stringify(value),
      label: name,
      colour,
      value: (_, index) => part.value(points[index]!),
      text: (_, index) => part.text(points[index]!),
    })),
    notes: [{ label: "Total", text: part.text }],
  };
}

/** One measure over time. A point opens its calls, and a drag zooms in. */
export function UsageChart(props: UsageChartProps): ReactNode {
  const { measure, range, report, groups = [], filters = {}, aside, ...card } = props;
  const { opens } = measure;
  const router = useRouter();
  const { href } = useScope();
  const readsCalls = useCan()("calls:read");
  const [explained, explain] = useState<UsagePoint>();

  const callsHref = ({ start, end }: UsagePoint, status?: string): string =>
    href("/calls", { from: start, to: end, tz: range.search.tz, ...filters, status });
  const hasRefusals = (point: UsagePoint): boolean =>
    opens === "refusals" && point.tenant429s + point.capacity429s + point.wouldBeRefusals > 0;
  function hint(point: UsagePoint): string | undefined {
    if (hasRefusals(point)) return "Click or press Enter for the causes";
    const calls = { all: point.calls, errors: point.errors, refusals: point.provider429s }[opens ?? "all"];
    return readsCalls && calls > 0
      ? `Click or press Enter for the ${opens ? "failed " : ""}calls`
      : undefined;
  }
  function act(point: UsagePoint): void {
    if (hasRefusals(point)) explain(point);
    else router.push(callsHref(point, opens && "error"));
  }
  return (
    <>
      <ChartCard
        {...card}
        {...specOf(measure, groups)}
        title={measure.title}
        emptyText={measure.emptyText}
        data={
          report && {
            points: report.points,
            stepMs: report.stepMs,
            timeZone: report.timeZone,
            running: range.live,
            headline: measure.figure.brief(report.totals),
            aside: aside ?? measure.aside(report.totals),
          }
        }
        open={{ hint, act }}
        onZoom={(first, last) => range.choose({ from: first.start, to: last.end })}
      />
      {explained && (
        <RefusalsDialog
          point={explained}
          range={range}
          tenant={filters.tenant}
          callsHref={readsCalls ? (status) => callsHref(explained, status) : undefined}
          onClose={() => explain(undefined)}
        />
      )}
    </>
  );
}
