"use client";

import { useQuery } from "@tanstack/react-query";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { formatSpan, spanBefore } from "@/components/charts/spans";
import { useRange } from "@/components/charts/use-range";
import { api } from "@/components/data/api";
import { TextLink } from "@/components/ui/link";
import { ReportFrame } from "@/components/usage/report-frame";
import { UsageChart } from "@/components/usage/usage-chart";
import { withSearch } from "@/components/usage/use-scope";
import { periodOf, refreshing } from "@/components/usage/use-usage";
import { Standings } from "./standings";
import { TILE_NAMES, TILES, Tiles } from "./tiles";

export function OverviewPage(): ReactNode {
  const range = useRange("30d");
  const [chosen, choose] = useQueryState("chart", parseAsStringLiteral(TILE_NAMES).withDefault("revenue"));
  const query = useQuery({
    queryKey: ["overview", range.key],
    queryFn: ({ signal }) => api.getOverview({ query: periodOf(range), signal }),
    ...refreshing(range),
  });
  const overview = query.data;
  const against = (
    <p className="text-xs text-faint max-md:hidden">
      {overview &&
        !query.isPlaceholderData &&
        `Compared with ${formatSpan(spanBefore(overview, query.dataUpdatedAt), range.tz)}`}
    </p>
  );
  return (
    <ReportFrame range={range} query={query} trailing={against}>
      <Tiles overview={overview} live={range.live} chosen={chosen} onChoose={choose} />
      <UsageChart
        key={chosen}
        tall
        measure={TILES[chosen].measure}
        range={range}
        report={overview}
        action={<TextLink href={withSearch("/usage", range.search)}>Explore</TextLink>}
      />
      <Standings overview={overview} range={range} />
    </ReportFrame>
  );
}
