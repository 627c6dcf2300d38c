"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { ChartCard } from "@/components/charts/chart-card";
import type { Series } from "@/components/charts/series";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { formatCompact, formatCount } from "@/components/format/numbers";
import { Section } from "@/components/ui/card";
import { Segmented } from "@/components/ui/segmented";
import { ErrorCard } from "@/components/ui/states";
import { DRIFT_RANGES, type DriftReport, type DriftTotals } from "@/lib/contracts/drift";

const RANGE_OPTIONS = DRIFT_RANGES.map((value) => ({ value, label: value }));
const PERCENT = new Intl.NumberFormat("en-US", {
  style: "percent",
  signDisplay: "exceptZero",
  maximumFractionDigits: 1,
});

const SIDES = [
  {
    title: "Input estimates",
    estimated: "estimatedInput",
    actual: "actualInput",
    note: ({ textFactor }) =>
      textFactor === null ? "not calibrated yet" : `text is now counted × ${textFactor}`,
  },
  {
    title: "Output estimates",
    estimated: "estimatedOutput",
    actual: "actualOutput",
    note: ({ answerTokens }) =>
      answerTokens === null ? "not calibrated yet" : `an answer is now taken as ${formatCount(answerTokens)}`,
  },
] as const satisfies {
  title: string;
  estimated: keyof DriftTotals;
  actual: keyof DriftTotals;
  note: (calibration: DriftReport["calibration"]) => string;
}[];

function line(
  label: string,
  name: keyof DriftTotals,
  dashed: boolean,
): Series<DriftReport["points"][number]> {
  return {
    label,
    colour: dashed ? "amber" : "blue",
    dashed,
    value: (point) => point[name],
    text: (point) => formatCount(point[name]),
  };
}

/** How far the tokens that limits take up front are from what providers then report. */
export function DriftSection({ model }: { model: string }): ReactNode {
  const [chosenRange, setRange] = useQueryState("range", { defaultValue: "" });
  const range = DRIFT_RANGES.find((value) => value === chosenRange) ?? "24h";
  const query = useQuery({
    queryKey: ["drift", model, range],
    queryFn: ({ signal }) => api.getDrift({ params: { model }, query: { range }, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: LIVE_MS,
  });
  const { data: report, error } = query;
  const controls = <Segmented label="Range" value={range} options={RANGE_OPTIONS} onChange={setRange} />;
  return (
    <Section title="Drift" actions={controls}>
      {error && !report ? (
        <ErrorCard query={query} />
      ) : (
        <div className="grid gap-4 md:grid-cols-2">
          {SIDES.map(({ title, estimated, actual, note }) => (
            <ChartCard
              key={title}
              title={title}
              shape="lines"
              whole
              series={[line("Actual tokens", actual, false), line("Estimated", estimated, true)]}
              formatTick={formatCompact}
              emptyText="No calls in this range"
              data={
                report && {
                  ...report,
                  headline:
                    report.totals[actual] > 0
                      ? PERCENT.format(report.totals[estimated] / report.totals[actual] - 1)
                      : "–",
                  aside: report.totals.calls > 0 ? `against actual; ${note(report.calibration)}` : "",
                }
              }
            />
          ))}
        </div>
      )}
    </Section>
  );
}
