import type { ReactNode } from "react";
import { type ChartSpec, idOf, Swatch } from "./series";

interface ReadoutProps<Point> extends Pick<ChartSpec<Point>, "shape" | "series" | "notes"> {
  title: string;
  point: Point;
  index: number;
  hint?: string;
}

/** Parts an exact amount after its cents. */
const PAST_CENTS = /(?<=\.\d\d)(?=\d+$)/;

/** The tooltip: one point's exact figures. */
export function Readout<Point>(props: ReadoutProps<Point>): ReactNode {
  const { title, shape, series, notes = [], point, index, hint } = props;
  const lines = [
    ...series.map((each) => ({ ...each, text: each.text(point, index) })),
    ...notes.map(({ label, text }) => ({ id: `note ${label}`, label, colour: undefined, text: text(point) })),
  ].map((line) => ({ ...line, parts: line.text.split(PAST_CENTS) }));
  const fineDigits = Math.max(...lines.map(({ parts }) => parts[1]?.length ?? 0));
  return (
    <div
      role="status"
      className="max-w-72 min-w-48 divide-y rounded-lg border bg-raised text-xs whitespace-nowrap shadow-float *:px-3 *:py-1.5"
    >
      <p className="font-medium">{title}</p>
      <div className="flex flex-col gap-1">
        {lines.map((line) => (
          <p key={idOf(line)} className="flex items-center gap-1.5">
            {line.colour ? (
              <Swatch colour={line.colour} line={shape !== "stacked"} />
            ) : (
              <span className="w-2 shrink-0" />
            )}
            <span className="mr-auto truncate pr-4 text-muted">{line.label}</span>{" "}
            <span className="font-medium tabular-nums">
              {line.parts[0]}
              <span className="font-normal text-faint">{line.parts[1]}</span>
              {/* Figure spaces, which line up the points. */}
              {"\u2007".repeat(fineDigits - (line.parts[1]?.length ?? 0))}
            </span>
          </p>
        ))}
      </div>
      {hint && <p className="text-faint">{hint}</p>}
    </div>
  );
}
