import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { RangePicker } from "@/components/charts/range-picker";
import { formatSpan, type Span } from "@/components/charts/spans";
import type { Range } from "@/components/charts/use-range";
import { cn } from "@/components/ui/cn";
import { Live } from "@/components/ui/live";
import { ErrorCard } from "@/components/ui/states";

interface ReportFrameProps {
  range: Range;
  query: UseQueryResult<Span>;
  /** Beside the range. */
  controls?: ReactNode;
  /** At the far end of the row. */
  trailing?: ReactNode;
  children: ReactNode;
}

/** Older usage is kept in longer steps, so a report may cover more than the times that were chosen. */
function widened({ search: { from, to }, tz }: Range, report: Span): string | undefined {
  const wider = from && (report.from < from || (to && report.to > to));
  return wider ? `Widened to ${formatSpan({ from: report.from, to: to && report.to }, tz)}` : undefined;
}

/** A range's controls above its charts, which dim while another range loads. */
export function ReportFrame({ range, query, controls, trailing, children }: ReportFrameProps): ReactNode {
  const { data, error, isPlaceholderData } = query;
  return (
    <div className="flex flex-col gap-4">
      <div className="flex flex-wrap items-center gap-2">
        <RangePicker range={range} />
        {controls}
        <span className="mr-auto flex gap-3 pl-1.5 text-xs text-faint">
          {range.live && <Live stalled={Boolean(error)} />}
          {data && !isPlaceholderData && widened(range, data)}
        </span>
        {trailing}
      </div>
      {error && !data ? (
        <ErrorCard query={query} />
      ) : (
        <div
          aria-busy={!data || isPlaceholderData}
          className={cn(
            "flex flex-col gap-4 transition-opacity",
            isPlaceholderData && "opacity-60 delay-200",
          )}
        >
          {children}
        </div>
      )}
    </div>
  );
}
