import { formatAmount, formatMoney, formatMoneyBrief, formatMoneyShort } from "@/components/format/money";
import { formatCompact, formatCount, formatDuration } from "@/components/format/numbers";
import type { Percentiles, UsageSums, UsageTotals } from "@/lib/contracts/usage";
import { inputTokens, outputTokens } from "@/lib/core/usage";

/** One number of a report: its height in a chart, and its text. */
export interface Figure<Source = UsageSums> {
  value: (source: Source) => number | null;
  text: (source: Source) => string;
  brief: (source: Source) => string;
  formatTick: (value: number) => string;
  whole?: boolean;
}

export function count(value: (sums: UsageSums) => number): Figure {
  const text = (sums: UsageSums): string => formatCount(value(sums));
  const brief = (sums: UsageSums): string =>
    value(sums) < 100_000 ? text(sums) : formatCompact(value(sums));
  return { value, text, brief, formatTick: formatCompact, whole: true };
}

function amount(name: "charge" | "observedCharge" | "cacheSavings"): Figure {
  return {
    value: (sums) => Number(sums[name]),
    text: (sums) => formatAmount(sums[name]),
    brief: (sums) => formatAmount(sums[name], "brief"),
    formatTick: (value) => formatAmount(value.toFixed(9), "short"),
  };
}

/** For the console alone, since only an operator's answers have these fields. */
function operatorMoney(name: "cost" | "margin"): Figure {
  return {
    value: (sums) => Number(sums[name]),
    text: (sums) => formatMoney(sums[name]!),
    brief: (sums) => formatMoneyBrief(sums[name]!),
    formatTick: (value) => formatMoneyShort(value.toFixed(9)),
  };
}

export type Timing = "latencyMs" | "firstTokenMs" | "waitMs";

export function percentile(timing: Timing, rank: keyof Percentiles): Figure<UsageTotals> {
  const value = (totals: UsageTotals): number | null => totals[timing][rank];
  const text = (totals: UsageTotals): string => formatDuration(value(totals));
  return { value, text, brief: text, formatTick: formatDuration, whole: true };
}

export const FIGURES = {
  charge: amount("charge"),
  observedCharge: amount("observedCharge"),
  cacheSavings: amount("cacheSavings"),
  cost: operatorMoney("cost"),
  margin: operatorMoney("margin"),
  calls: count((sums) => sums.calls),
  errors: count((sums) => sums.errors),
  tokens: count(({ tokens }) => inputTokens(tokens) + outputTokens(tokens)),
  all429s: count((sums) => sums.tenant429s + sums.capacity429s + sums.provider429s),
};
