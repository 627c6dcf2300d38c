"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { DateTime } from "luxon";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { DisputeButton } from "@/components/cases/dispute";
import { type Range, useRange } from "@/components/charts/use-range";
import { api } from "@/components/data/api";
import { Amount, Change } from "@/components/format/amounts";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Card } from "@/components/ui/card";
import { LabelledOptions, Select } from "@/components/ui/controls";
import { CopyButton } from "@/components/ui/copy";
import { Skeleton } from "@/components/ui/states";
import { ReportFrame } from "@/components/usage/report-frame";
import { periodOf } from "@/components/usage/use-usage";
import { type Comparison, COMPARISONS, type PeriodExplanation } from "@/lib/contracts/explain";
import { type PeriodQuery, USAGE_RANGES } from "@/lib/contracts/usage";
import { MINUTE_MS } from "@/lib/core/time";
import { Findings } from "./findings";
import { MomentInput } from "./moment-input";
import { Movers } from "./movers";
import { Waterfall } from "./waterfall";

const COMPARISON_LABELS: Record<Comparison, string> = {
  previous: "Against the period before",
  day: "Against a day earlier",
  week: "Against a week earlier",
  month: "Against a month earlier",
};
const AGAINST = parseAsStringLiteral(COMPARISONS).withDefault("previous").withOptions({ history: "push" });

/** By its name where the API has one, so that the last 24 hours are compared with the same hours of the day. */
function askedFor(range: Range): Partial<PeriodQuery> {
  const named = USAGE_RANGES.find((name) => name === range.preset);
  return named ? { range: named, timeZone: range.tz } : periodOf(range);
}

/** Most questions are about one day, which the range's own form would take four fields for. */
function DayPicker({ range }: { range: Range }): ReactNode {
  const { from, to } = range.search;
  const start = from && to ? DateTime.fromISO(from, { zone: range.tz }).startOf("day") : undefined;
  const spanOf = (day: DateTime): { from: string; to: string } => ({
    from: day.toJSDate().toISOString(),
    to: day.plus({ days: 1 }).startOf("day").toJSDate().toISOString(),
  });
  const isOneDay = start && spanOf(start).from === from && spanOf(start).to === to;
  return (
    <MomentInput
      label="One day"
      type="date"
      zone={range.tz}
      value={isOneDay ? from : undefined}
      onChange={(day) => range.choose(spanOf(day))}
    />
  );
}

function Explanation({ explanation }: { explanation: PeriodExplanation }): ReactNode {
  const { now, change, summary } = explanation;
  return (
    <div className="flex flex-col gap-6">
      <div className="grid gap-4 xl:grid-cols-[3fr_2fr]">
        <Card aria-label="Charge" className="p-4">
          <h2 className="font-medium text-muted">Charge</h2>
          <p className="mb-2 flex items-baseline gap-2 tabular-nums">
            <span className="text-xl leading-8 font-semibold tracking-tight">
              <Amount of={now.charge} style="brief" />
            </span>
            <span className="text-muted">
              <Change of={change} />
            </span>
          </p>
          <Waterfall explanation={explanation} />
        </Card>
        <Card aria-label="Summary" className="flex flex-col p-4">
          <div className="-mt-1.5 -mr-1.5 flex items-center justify-between">
            <h2 className="font-medium text-muted">Summary</h2>
            <CopyButton label="summary" text={summary} />
          </div>
          <p tabIndex={0} className="grow overflow-y-auto wrap-anywhere whitespace-pre-line xl:basis-0">
            {summary}
          </p>
        </Card>
      </div>
      <Findings explanation={explanation} />
      <Movers explanation={explanation} />
    </div>
  );
}

/** Why a tenant's charge for a period differs from an earlier one's, in the console and the portal. */
export function PeriodPage(): ReactNode {
  const tenant = useTenantId();
  const range = useRange();
  const [against, setAgainst] = useQueryState("against", AGAINST);
  const query = useQuery({
    queryKey: ["explanation", tenant, range.key, against],
    queryFn: async ({ signal }) => {
      const explanation = await api.explainPeriod({
        params: { tenant },
        query: { ...askedFor(range), against },
        signal,
      });
      return { ...explanation.now, explanation };
    },
    placeholderData: keepPreviousData,
    // Seldom, since people read and copy this text.
    refetchInterval: range.live && MINUTE_MS,
  });
  const dispute = (
    <DisputeButton
      tenant={tenant}
      disabled={!query.data?.calls || query.isPlaceholderData}
      matter={() => ({ period: { from: query.data!.from, to: query.data!.to, timeZone: range.tz, against } })}
    />
  );
  const controls = (
    <>
      <DayPicker range={range} />
      <Select
        aria-label="Compare"
        value={against}
        onChange={({ target }) => setAgainst(target.value as Comparison)}
      >
        <LabelledOptions labels={COMPARISON_LABELS} />
      </Select>
    </>
  );
  return (
    <ReportFrame range={range} query={query} controls={controls} trailing={dispute}>
      {query.data ? (
        <Explanation explanation={query.data.explanation} />
      ) : (
        <Skeleton className="h-dvh w-full" />
      )}
    </ReportFrame>
  );
}
