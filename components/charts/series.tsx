import type { ReactNode } from "react";
import { formatCount } from "@/components/format/numbers";

export type Colour = "blue" | "sky" | "teal" | "violet" | "amber" | "pink" | "green" | "red" | "grey";

export interface Step {
  start: string;
}

export interface Series<Point> {
  label: string;
  /** Tells apart two series of one label. */
  id?: string;
  colour: Colour;
  /** For a line that may lie exactly on an earlier one. */
  dashed?: boolean;
  /** Only for drawing. Null leaves a gap. */
  value: (point: Point, index: number) => number | null;
  /** The exact figure, for the tooltip. */
  text: (point: Point, index: number) => string;
}

export interface ChartSpec<Point> {
  /** "areas" are for sums that lie over each other, and "lines" for what does not add up. */
  shape: "stacked" | "areas" | "lines";
  series: Series<Point>[];
  formatTick: (value: number) => string;
  /** The values are counts, so the axis has no fractions. */
  whole?: boolean;
  /** Further lines of the tooltip, such as a total. */
  notes?: { label: string; text: (point: Point) => string }[];
}

export interface Timeline<Point> {
  points: Point[];
  stepMs: number;
  /** The browser's, unless given. */
  timeZone?: string;
  /** The last step has not ended, so it is drawn paler or dashed. */
  running?: boolean;
}

export interface ChartActions<Point> {
  /** What a click or Enter on a point does, and the tooltip's word on it. Without a hint, nothing. */
  open?: { hint: (point: Point) => string | undefined; act: (point: Point) => void };
  /** Called after a drag across several points. */
  onZoom?: (first: Point, last: Point) => void;
}

export const idOf = ({ id, label }: { id?: string; label: string }): string => id ?? label;
export const paint = (colour: Colour): string => `var(--series-${colour})`;

export function Swatch({ colour, line }: { colour: Colour; line?: boolean }): ReactNode {
  return (
    <span
      className={`w-2 shrink-0 rounded-xs ${line ? "h-0.5" : "h-2"}`}
      style={{ background: paint(colour) }}
    />
  );
}

export function counted<Point>(
  label: string,
  colour: Colour,
  value: (point: Point) => number,
): Series<Point> {
  return { label, colour, value, text: (point) => formatCount(value(point)) };
}
