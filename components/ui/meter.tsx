import type { ReactNode } from "react";
import { formatPercent } from "@/components/format/numbers";
import { cn } from "./cn";

const FILLS = {
  plain: "bg-(--series-blue)",
  warn: "bg-(--series-amber)",
  bad: "bg-(--series-red)",
};

interface MeterProps {
  label: string;
  /** 1 is full. */
  fraction: number;
  tone?: keyof typeof FILLS;
}

export function Meter({ label, fraction, tone = "plain" }: MeterProps): ReactNode {
  const percent = Math.min(Math.max(fraction, 0), 1) * 100;
  return (
    <div className="flex items-center gap-2">
      <div
        role="meter"
        aria-label={label}
        aria-valuenow={Math.round(percent)}
        className="h-1.5 flex-1 overflow-hidden rounded-full bg-hover"
      >
        <div
          className={cn(
            "h-full rounded-full motion-safe:transition-[width] motion-safe:duration-500",
            FILLS[tone],
          )}
          style={{ width: `${percent}%` }}
        />
      </div>
      <span className="min-w-9 text-right text-xs text-muted tabular-nums">{formatPercent(fraction)}</span>
    </div>
  );
}
