import type { ReactNode } from "react";
import { ChartCard } from "@/components/charts/chart-card";
import { counted, type Series } from "@/components/charts/series";
import { formatCompact, formatCount } from "@/components/format/numbers";
import { Section } from "@/components/ui/card";
import type { ProviderCapacity } from "@/lib/contracts/capacity";
import { MINUTE_MS } from "@/lib/core/time";

type Point = ProviderCapacity["points"][number];

export const tokensOf = (use: ProviderCapacity["recent"]): number => use.inputTokens + use.outputTokens;

const TOKENS: Series<Point>[] = [
  counted("Input", "blue", (point) => point.inputTokens),
  counted("Output", "teal", (point) => point.outputTokens),
];

const ATTEMPTS: Series<Point>[] = [
  counted("Answered", "blue", (point) => point.attempts - point.provider429s - point.errors),
  counted("429s", "amber", (point) => point.provider429s),
  counted("Failures", "red", (point) => point.errors),
];

export function HourCharts({ points }: { points: Point[] }): ReactNode {
  const sum = (value: (point: Point) => number): number =>
    points.reduce((total, point) => total + value(point), 0);
  const chart = { shape: "stacked", whole: true, formatTick: formatCompact } as const;
  const data = { points, stepMs: MINUTE_MS };
  const peak = Math.max(0, ...points.map(tokensOf));
  const troubled = sum((point) => point.provider429s + point.errors);
  return (
    <Section title="Last hour">
      <div className="grid gap-4 md:grid-cols-2">
        <ChartCard
          {...chart}
          title="Tokens"
          series={TOKENS}
          data={{
            ...data,
            headline: formatCompact(sum(tokensOf)),
            aside: peak ? `with ${formatCompact(peak)} in the busiest minute` : "",
          }}
          emptyText="No tokens in the last hour"
        />
        <ChartCard
          {...chart}
          title="Attempts"
          series={ATTEMPTS}
          data={{
            ...data,
            headline: formatCount(sum((point) => point.attempts)),
            aside: troubled ? `of which ${formatCount(troubled)} failed or drew a 429` : "",
          }}
          emptyText="No attempts in the last hour"
        />
      </div>
    </Section>
  );
}
