import { ChevronLeft, ChevronRight } from "lucide-react";
import { createParser, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { IconButton } from "@/components/ui/button";
import { Skeleton } from "@/components/ui/states";
import { month as monthName } from "@/lib/contracts/statements";
import { addMonths, formatMonth } from "@/lib/core/months";

const PARSER = createParser({ parse: (text) => monthName.safeParse(text).data ?? null, serialize: String });

/** The month in the address, if there is one. */
export function useMonth(): [string | undefined, (month: string) => void] {
  const [month, choose] = useQueryState("month", PARSER);
  return [month ?? undefined, (next) => void choose(next)];
}

export function MonthPicker({
  month,
  onChange,
}: {
  month?: string;
  onChange: (month: string) => void;
}): ReactNode {
  return (
    <div
      role="group"
      aria-label="Month"
      className="flex h-8 w-fit items-center rounded-md border border-edge bg-surface px-0.5 shadow-control"
    >
      <IconButton label="Previous month" disabled={!month} onClick={() => onChange(addMonths(month!, -1))}>
        <ChevronLeft />
      </IconButton>
      <span aria-live="polite" className="w-32 text-center font-medium">
        {month ? formatMonth(month) : <Skeleton />}
      </span>
      <IconButton label="Next month" disabled={!month} onClick={() => onChange(addMonths(month!, 1))}>
        <ChevronRight />
      </IconButton>
    </div>
  );
}
