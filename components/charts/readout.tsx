import type { ReactNode } from "react";
import { type ChartSpec, idOf, Swatch } from "./series";

interface ReadoutProps<Point> extends Pick<ChartSpec<Point>, "shape" | "series" | "notes"> {
  title: string;
  point: Point;
  index: number;
  hint?: string;
}

function Figure({ label, text, children }: { label: string; text: string; children?: ReactNode }): ReactNode {
  return (
    <p className="flex items-center gap-1.5">
      {children}
      <span className="mr-auto truncate pr-4 text-muted">{label}</span>{" "}
      <span className="font-medium tabular-nums">{text}</span>
    </p>
  );
}

/** The tooltip: one point's exact figures. */
export function Readout<Point>(props: ReadoutProps<Point>): ReactNode {
  const { title, shape, series, notes = [], point, index, hint } = props;
  return (
    <div
      role="status"
      className="max-w-72 min-w-48 divide-y rounded-lg border bg-raised text-xs whitespace-nowrap shadow-float *:px-3 *:py-1.5"
    >
      <p className="font-medium">{title}</p>
      <div className="flex flex-col gap-1">
        {series.map((each) => (
          <Figure key={idOf(each)} label={each.label} text={each.text(point, index)}>
            <Swatch colour={each.colour} line={shape === "lines" || each.overlay} />
          </Figure>
        ))}
        {notes.map(({ label, text }) => (
          <Figure key={label} label={label} text={text(point)}>
            <span className="w-2 shrink-0" />
          </Figure>
        ))}
      </div>
      {hint && <p className="text-faint">{hint}</p>}
    </div>
  );
}
