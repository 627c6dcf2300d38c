import { type ReactNode, useEffect, useMemo } from "react";
import {
  Bar,
  type BarShapeProps,
  CartesianGrid,
  ComposedChart,
  type DotItemDotProps,
  Line,
  Rectangle,
  ReferenceArea,
  Tooltip,
  useActiveTooltipLabel,
  XAxis,
  YAxis,
} from "recharts";
import { cn } from "@/components/ui/cn";
import { Readout } from "./readout";
import { type ChartActions, type ChartSpec, paint, type Series, type Step, type Timeline } from "./series";
import { stepLabel, timeTicks } from "./time-axis";
import { useGestures } from "./use-gestures";

export type TimeChartProps<Point> = ChartSpec<Point> &
  Timeline<Point> &
  ChartActions<Point> & { label: string };

const AXIS = { axisLine: false, tickLine: false, tick: { fill: "var(--color-faint)", fontSize: 11 } };
const MARGIN = { top: 8, right: 2, bottom: 0, left: 0 };

/** A point between two gaps has no line to show it. */
function loneDot({ cx, cy, index, points, stroke }: DotItemDotProps): ReactNode {
  const alone = [index - 1, index + 1].every((other) => (points[other]?.y ?? null) === null);
  return alone && typeof cy === "number" && <circle key={index} cx={cx} cy={cy} r={2.5} fill={stroke} />;
}

function bar({ x, y, width, height, fill, payload }: BarShapeProps): ReactNode {
  return <Rectangle {...{ x, y, width, height, fill }} fillOpacity={payload.running ? 0.55 : 1} />;
}

function drawSeries<Point>(
  series: Series<Point>,
  column: number,
  shape: ChartSpec<Point>["shape"],
): ReactNode {
  const shared = { name: series.label, dataKey: `values.${column}`, isAnimationActive: false };
  const colour = paint(series.colour);
  return shape === "stacked" && !series.overlay ? (
    <Bar key={column} {...shared} stackId="all" fill={colour} shape={bar} maxBarSize={40} />
  ) : (
    <Line
      key={column}
      {...shared}
      stroke={colour}
      strokeWidth={1.5}
      strokeLinejoin="round"
      strokeDasharray={series.dashed ? "4 3" : undefined}
      dot={loneDot}
      activeDot={{ r: 3, strokeWidth: 0 }}
    />
  );
}

function ActivePoint({
  starts,
  onChange,
}: {
  starts: string[];
  onChange: (index: number | undefined) => void;
}): null {
  const index = starts.indexOf(String(useActiveTooltipLabel()));
  useEffect(() => onChange(index < 0 ? undefined : index));
  return null;
}

/** Load it lazily, as ChartCard does: Recharts is larger than the rest of a page. */
export function TimeChart<Point extends Step>(props: TimeChartProps<Point>): ReactNode {
  const { label, shape, series, notes, formatTick, whole, points, stepMs, timeZone, running, open } = props;
  const { onActive, dragged, handlers } = useGestures(points, props);
  const starts = useMemo(() => points.map(({ start }) => start), [points]);
  const ticks = useMemo(() => timeTicks(starts, stepMs, timeZone), [starts, stepMs, timeZone]);
  const rows = useMemo(
    () =>
      points.map((point, index) => ({
        start: point.start,
        running: running && index === points.length - 1,
        values: series.map(({ value }) => value(point, index)),
      })),
    [points, series, running],
  );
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
        barCategoryGap="12%"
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
          tickCount={5}
          niceTicks="snap125"
          allowDecimals={!whole}
          tickFormatter={formatTick}
        />
        <Tooltip
          isAnimationActive={false}
          filterNull={false}
          wrapperStyle={{ zIndex: 10 }}
          cursor={{ stroke: "var(--color-faint)", strokeDasharray: "2 3" }}
          content={({ active, label: start }) => active && readout(starts.indexOf(String(start)))}
        />
        {series.map((each, column) => drawSeries(each, column, shape))}
        {dragged && (
          <ReferenceArea
            x1={starts[dragged[0]]}
            x2={starts[dragged[1]]}
            fill="var(--color-accent)"
            fillOpacity={0.14}
          />
        )}
        <ActivePoint starts={starts} onChange={onActive} />
      </ComposedChart>
    </div>
  );
}
