import type { ReactNode } from "react";
import { type Colour, paint } from "./series";

const HEIGHT = 100;

/** The shape of a figure over time, from zero. Plain SVG, so that it need not wait for Recharts. */
export function Sparkline({ values, colour }: { values: (number | null)[]; colour: Colour }): ReactNode {
  const known = values.flatMap((value, x) => (value === null ? [] : [{ x, value }]));
  const top = Math.max(0, ...known.map(({ value }) => value));
  const bottom = Math.min(0, ...known.map(({ value }) => value));
  const flat = top === bottom;
  const y = (value: number): number => (flat ? HEIGHT : ((top - value) / (top - bottom)) * HEIGHT);
  const line = known.map(({ x, value }) => `${x},${y(value).toFixed(1)}`).join(" ");
  return (
    <svg
      aria-hidden
      viewBox={`0 0 ${Math.max(1, values.length - 1)} ${HEIGHT}`}
      preserveAspectRatio="none"
      className="size-full overflow-visible"
      style={{ color: flat ? "var(--color-edge)" : paint(colour) }}
    >
      {known.length > 0 && (
        <polygon
          points={`${known[0]!.x},${y(0)} ${line} ${known.at(-1)!.x},${y(0)}`}
          fill="currentColor"
          fillOpacity={0.09}
        />
      )}
      <polyline
        points={line}
        fill="none"
        stroke="currentColor"
        strokeWidth={1.5}
        strokeLinejoin="round"
        strokeLinecap="round"
        vectorEffect="non-scaling-stroke"
      />
    </svg>
  );
}
