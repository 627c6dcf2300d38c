import type { ChartCardProps } from "@/components/charts/chart-card";
import { counted } from "@/components/charts/series";
import type { Series } from "@/components/charts/time-chart";
import { formatMoney, formatMoneyBrief } from "@/components/format/money";
import { countOf, formatCompact, formatCount, formatDuration } from "@/components/format/numbers";
import { CLASS_LABELS } from "@/components/format/words";
import type { UsagePoint, UsageTotals } from "@/lib/contracts/usage";
import { inputTokens, outputTokens } from "@/lib/core/usage";

type Line = Series<UsagePoint>;

interface UsageChart extends Omit<ChartCardProps<UsagePoint>, "data"> {
  headline: (totals: UsageTotals) => string;
  aside: (totals: UsageTotals) => string;
}

function money(label: string, colour: Line["colour"], name: "charge" | "cost" | "observedCharge"): Line {
  return {
    label,
    colour,
    value: (point) => Number(point[name]),
    text: (point) => formatMoney(point[name] ?? "0"),
  };
}

function percentile(label: keyof UsagePoint["latencyMs"], colour: Line["colour"]): Line {
  const value = (point: UsagePoint): number | null => point.latencyMs[label];
  return { label, colour, value, text: (point) => formatDuration(value(point)) };
}

export const USAGE_CHARTS: UsageChart[] = [
  {
    title: "Tokens",
    shape: "stacked",
    whole: true,
    series: [
      counted(CLASS_LABELS.input, "blue", ({ tokens }) => tokens.input),
      counted(CLASS_LABELS.cacheRead, "sky", ({ tokens }) => tokens.cacheRead),
      counted(CLASS_LABELS.cacheWrite, "grey", ({ tokens }) => tokens.cacheWrite + tokens.cacheWriteLong),
      counted(CLASS_LABELS.output, "teal", ({ tokens }) => tokens.output),
      counted(CLASS_LABELS.reasoning, "violet", ({ tokens }) => tokens.reasoning),
    ],
    formatTick: formatCompact,
    headline: ({ tokens }) => formatCompact(inputTokens(tokens) + outputTokens(tokens)),
    aside: ({ calls, errors }) =>
      `in ${countOf(calls, "call")}${errors ? `, ${formatCount(errors)} failed` : ""}`,
    emptyText: "No tokens in this range",
  },
  {
    title: "Charge and cost",
    shape: "lines",
    series: [
      money("Charge", "blue", "charge"),
      { ...money("Cost", "teal", "cost"), dashed: true },
      money("Would-be charge", "grey", "observedCharge"),
    ],
    formatTick: (value) => formatMoney(value.toFixed(9)).replace(/\.00$/, ""),
    headline: ({ charge }) => formatMoneyBrief(charge),
    aside: ({ cost = "0" }) => `charged, at a cost of ${formatMoneyBrief(cost)}`,
    emptyText: "No charge or cost in this range",
  },
  {
    title: "429s",
    shape: "stacked",
    whole: true,
    series: [
      counted("Tenant's limits", "amber", (point) => point.tenant429s),
      counted("Shared capacity", "violet", (point) => point.capacity429s),
      counted("Provider", "red", (point) => point.provider429s),
      counted("Would-be refusals", "grey", (point) => point.wouldBeRefusals),
    ],
    formatTick: formatCompact,
    headline: ({ tenant429s, capacity429s, provider429s }) =>
      formatCount(tenant429s + capacity429s + provider429s),
    aside: ({ capacity429s, provider429s }) =>
      capacity429s + provider429s
        ? `of which ${formatCount(capacity429s + provider429s)} for want of capacity`
        : "",
    emptyText: "No 429s in this range",
  },
  {
    title: "Latency",
    shape: "lines",
    whole: true,
    series: [percentile("p99", "grey"), percentile("p95", "violet"), percentile("p50", "blue")],
    formatTick: formatDuration,
    headline: ({ latencyMs }) => formatDuration(latencyMs.p50),
    aside: ({ latencyMs }) =>
      latencyMs.p95 === null ? "" : `median, and ${formatDuration(latencyMs.p95)} at p95`,
    emptyText: "No finished calls in this range",
  },
];
