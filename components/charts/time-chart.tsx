import { type ReactNode, useEffect, useId, useMemo } from "react";
import {
  CartesianGrid,
  ComposedChart,
  ReferenceArea,
  Tooltip,
  useActiveTooltipLabel,
  usePlotArea,
  XAxis,
  YAxis,
} from "recharts";
import { cn } from "@/components/ui/cn";
import { Marks, type Row } from "./marks";
import { Readout } from "./readout";
import { type ChartActions, type ChartSpec, type Series, type Step, type Timeline } from "./series";
import { stepLabel, timeTicks } from "./time-axis";
import { type Sight, useGestures } from "./use-gestures";
import { valueTicks } from "./value-axis";

type TimeChartProps<Point> = ChartSpec<Point> & Timeline<Point> & ChartActions<Point> & { label: string };

const AXIS = { axisLine: false, tickLine: false, tick: { fill: "var(--color-faint)", fontSize: 11 } };
const MARGIN = { top: 8, right: 2, bottom: 0, left: 0 };

function rowsOf<Point extends Step>(points: Point[], series: Series<Point>[], running = false): Row[] {
  return points.map((point, index) => {
    const values = series.map(({ value }) => value(point, index));
    const toEnd = running ? points.length - 1 - index : Infinity;
    return {
      start: point.start,
      running: toEnd === 0,
      values,
      ended: toEnd > 0 ? values : undefined,
      tail: toEnd <= 1 ? values : undefined,
    };
  });
}

function ticksOf(rows: Row[], stacked: boolean, whole?: boolean): number[] {
  const ends = rows.flatMap((row) => {
    const values = row.values.map((value) => value ?? 0);
    const pile = (sign: number): number =>
      values.reduce((sum, value) => (Math.sign(value) === sign ? sum + value : sum), 0);
    return stacked ? [pile(-1), pile(1)] : values;
  });
  return valueTicks(Math.min(...ends), Math.max(...ends), whole);
}

function Lookout({ starts, onSight }: { starts: string[]; onSight: (sight: Sight) => void }): null {
  const active = starts.indexOf(String(useActiveTooltipLabel()));
  const plot = usePlotArea();
  useEffect(() => onSight({ active, plot }));
  return null;
}

/** Load it lazily, as ChartCard does: Recharts is larger than the rest of a page. */
export function TimeChart<Point extends Step>(props: TimeChartProps<Point>): ReactNode {
  const { label, shape, series, notes, formatTick, whole, points, stepMs, timeZone, running, open } = props;
  const { onSight, dragged, handlers } = useGestures(points, props);
  const starts = useMemo(() => points.map(({ start }) => start), [points]);
  const ticks = useMemo(() => timeTicks(starts, stepMs, timeZone), [starts, stepMs, timeZone]);
  const rows = useMemo(() => rowsOf(points, series, running), [points, series, running]);
  const heights = ticksOf(rows, shape === "stacked", whole);
  const id = useId();
  function readout(index: number): ReactNode {
    const [point, row] = [points[index], rows[index]];
    if (!point) return null;
    const title = stepLabel(point, stepMs, timeZone) + (row?.running ? ", so far" : "");
    return <Readout {...{ title, shape, series, notes, point, index }} hint={open?.hint(point)} />;
  }
  return (
    <div {...handlers} className={cn("size-full select-none", open && "[&_svg]:cursor-pointer")}>
      <ComposedChart
        responsive
        aria-label={`${label} over time`}
        data={rows}
        stackOffset="sign"
        barCategoryGap="16%"
        margin={MARGIN}
        className="size-full [&_g]:outline-none [&_svg]:rounded-sm [&_svg:not(:focus-visible)]:outline-none"
      >
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis
          {...AXIS}
          {...ticks}
          dataKey="start"
          scale="band"
          height={22}
          minTickGap={16}
          interval="equidistantPreserveStart"
        />
        <YAxis
          {...AXIS}
          width="auto"
          ticks={heights}
          domain={[heights[0]!, heights.at(-1)!]}
          interval={0}
          tickFormatter={formatTick}
        />
        <Tooltip
          isAnimationActive={false}
          filterNull={false}
          wrapperStyle={{ zIndex: 10 }}
          cursor={{ stroke: "var(--color-faint)", strokeDasharray: "2 3" }}
          content={({ active, label: start }) => active && readout(starts.indexOf(String(start)))}
        />
        {series.map((each, column) => (
          <Marks key={column} id={`${id}-${column}`} shape={shape} series={each} column={column} />
        ))}
        {dragged && (
          <ReferenceArea
            x1={starts[dragged[0]]}
            x2={starts[dragged[1]]}
            fill="var(--color-accent)"
            fillOpacity={0.14}
          />
        )}
        <Lookout starts={starts} onSight={onSight} />
      </ComposedChart>
    </div>
  );
}
