import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { RangePicker } from "@/components/charts/range-picker";
import type { Range } from "@/components/charts/use-range";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Live } from "@/components/ui/live";
import { ErrorState } from "@/components/ui/states";

interface ReportFrameProps {
  range: Range;
  query: UseQueryResult;
  /** Beside the range. */
  controls?: ReactNode;
  /** At the far end of the row. */
  trailing?: ReactNode;
  children: ReactNode;
}

/** A range's controls above its charts, which dim while another range loads. */
export function ReportFrame({ range, query, controls, trailing, children }: ReportFrameProps): ReactNode {
  const { data, error, refetch, isPlaceholderData } = query;
  return (
    <div className="flex flex-col gap-4">
      <div className="flex flex-wrap items-center gap-2">
        <RangePicker range={range} />
        {controls}
        <span className="mr-auto pl-1.5">{range.live && <Live stalled={Boolean(error)} />}</span>
        {trailing}
      </div>
      {error && !data ? (
        <Card>
          <ErrorState error={error} onRetry={refetch} />
        </Card>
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
