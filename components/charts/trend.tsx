import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { formatCompact, formatPercent, formatShare } from "@/components/format/numbers";
import { cn } from "@/components/ui/cn";

interface TrendProps {
  now: number | null;
  before: number | null;
  /** Which way is good news. Without it, neither is coloured. */
  better?: "up" | "down";
}

function sizeOf(now: number, before: number): string {
  if (before === 0) return "from 0";
  const change = Math.abs((now - before) / before);
  if (before > 0 && now >= 10 * before) return `${formatCompact(now / before)}×`;
  return change < 0.1 ? formatShare(change) : formatPercent(change);
}

/** A figure's change against the period before. */
export function Trend({ now, before, better }: TrendProps): ReactNode {
  if (now === null || before === null || now === before) return null;
  const way = now > before ? "up" : "down";
  const Arrow = way === "up" ? ArrowUp : ArrowDown;
  return (
    <span
      className={cn(
        "inline-flex items-baseline gap-0.5 text-xs font-medium whitespace-nowrap text-muted tabular-nums",
        better && (better === way ? "text-good" : "text-bad"),
      )}
    >
      <Arrow
        role="img"
        aria-hidden={false}
        aria-label={way}
        className="size-3 self-center"
        strokeWidth={2.25}
      />
      {sizeOf(now, before)}
    </span>
  );
}
