import type { ReactNode } from "react";
import { Area, Bar, type BarShapeProps, type DotItemDotProps, Line, Rectangle } from "recharts";
import { type ChartSpec, paint, type Series } from "./series";

export interface Row {
  start: string;
  running: boolean;
  /** One for each series. */
  values: (number | null)[];
  /** The values again: those of the steps that have ended, and the two that the running step joins. */
  ended?: (number | null)[];
  tail?: (number | null)[];
}

/** A point between two gaps has no line to show it. */
function loneDot({ cx, cy, index, points, stroke }: DotItemDotProps): ReactNode {
  const alone = [index - 1, index + 1].every((other) => (points[other]?.y ?? null) === null);
  return alone && typeof cy === "number" && <circle key={index} cx={cx} cy={cy} r={2.5} fill={stroke} />;
}

function bar({ x, y, width, height, fill, payload }: BarShapeProps): ReactNode {
  const radius = Math.min(1.5, width / 4);
  return <Rectangle {...{ x, y, width, height, fill, radius }} fillOpacity={payload.running ? 0.5 : 0.92} />;
}

interface MarksProps<Point> extends Pick<ChartSpec<Point>, "shape"> {
  series: Series<Point>;
  /** Its place in a row's values. */
  column: number;
  /** Unique on the page. */
  id: string;
}

/** What draws one series. */
export function Marks<Point>({ shape, series, column, id }: MarksProps<Point>): ReactNode {
  const colour = paint(series.colour);
  const all = { name: series.label, dataKey: `values.${column}`, isAnimationActive: false };
  const line = {
    ...all,
    strokeLinejoin: "round",
    stroke: colour,
    strokeWidth: 1.75,
    dot: false,
    activeDot: false,
  } as const;
  const activeDot = { r: 4, fill: colour, stroke: "var(--color-surface)", strokeWidth: 2 };
  if (shape === "stacked") return <Bar {...all} stackId="all" fill={colour} shape={bar} maxBarSize={32} />;
  if (shape === "lines") {
    return (
      <Line
        {...line}
        strokeWidth={1.5}
        strokeDasharray={series.dashed ? "4 3" : undefined}
        dot={loneDot}
        activeDot={activeDot}
      />
    );
  }
  return (
    <>
      <linearGradient id={id} x2="0" y2="1">
        <stop stopColor={colour} stopOpacity={column === 0 ? 0.2 : 0.06} />
        <stop offset="1" stopColor={colour} stopOpacity={0} />
      </linearGradient>
      <Area {...line} stroke="none" fill={`url(#${id})`} fillOpacity={1} activeDot={activeDot} />
      <Line {...line} dataKey={`ended.${column}`} dot={loneDot} />
      <Line {...line} strokeDasharray="3 4" dataKey={`tail.${column}`} dot={loneDot} />
    </>
  );
}
