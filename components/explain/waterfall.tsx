import type { ReactNode } from "react";
import { formatSpan } from "@/components/charts/spans";
import { Amount, Change } from "@/components/format/amounts";
import { countOf } from "@/components/format/numbers";
import { cn } from "@/components/ui/cn";
import { type Cause, CAUSE_LABELS, type PeriodExplanation } from "@/lib/contracts/explain";

const HINTS: Record<Cause, string> = {
  volume: "More or fewer calls",
  modelMix: "Which models they went to",
  promptSize: "Tokens in, for each call",
  answerSize: "Tokens out, for each call",
  cacheHits: "The cached share of prompts",
  extras: "Searches, long context, service tiers",
  rates: "New rates for the same use",
  observed: "Metered, but not charged",
};
const ONLY_IF_ANY: Cause[] = ["extras", "observed"];

interface Bar {
  label: string;
  hint: string;
  /** In dollars, for drawing only. */
  from: number;
  to: number;
  figure: ReactNode;
  isTotal?: true;
}

function barsOf({ before, now, causes, timeZone }: PeriodExplanation): Bar[] {
  const total = (side: PeriodExplanation["now"]): Bar => ({
    label: formatSpan(side, timeZone),
    hint: countOf(side.calls, "call"),
    ...{ from: 0, to: Number(side.charge), isTotal: true },
    figure: <Amount of={side.charge} style="brief" />,
  });
  const bars = [total(before)];
  for (const { cause, amount } of causes) {
    if (amount === "0" && ONLY_IF_ANY.includes(cause)) continue;
    const from = bars.at(-1)!.to;
    bars.push({
      label: CAUSE_LABELS[cause],
      hint: HINTS[cause],
      from,
      to: from + Number(amount),
      figure: <Change of={amount} />,
    });
  }
  return [...bars, total(now)];
}

/** From the earlier charge to this one, a cause to a row. It is a table, so it needs no other for screen readers. */
export function Waterfall({ explanation }: { explanation: PeriodExplanation }): ReactNode {
  const bars = barsOf(explanation);
  const ends = bars.map(({ to }) => to);
  const [low, high] = [Math.min(0, ...ends), Math.max(...ends)];
  const share = (dollars: number): string => `${(100 * dollars) / (high - low || 1)}%`;
  return (
    <table aria-label="Causes" className="w-full table-fixed">
      <tbody>
        {bars.map(({ label, hint, from, to, figure, isTotal }, index) => (
          <tr key={index}>
            <th
              scope="row"
              className={cn("h-11 w-28 pr-3 text-left sm:w-56", isTotal ? "font-semibold" : "font-medium")}
            >
              {label}
              <span
                className={cn("block truncate text-xs font-normal text-faint", !isTotal && "max-sm:hidden")}
              >
                {hint}
              </span>
            </th>
            <td aria-hidden className="relative">
              {index < bars.length - 1 && (
                <span
                  className="absolute top-1/2 h-full border-l border-edge"
                  style={{ left: share(to - low) }}
                />
              )}
              {from !== to && (
                <span
                  className="absolute top-1/2 h-5 min-w-0.5 -translate-y-1/2 rounded-xs"
                  style={{
                    left: share(Math.min(from, to) - low),
                    width: share(Math.abs(to - from)),
                    background: `var(--series-${isTotal ? "blue" : to > from ? "amber" : "teal"})`,
                  }}
                />
              )}
            </td>
            <td className={cn("w-22 pl-3 text-right tabular-nums sm:w-32", isTotal && "font-semibold")}>
              {figure}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
