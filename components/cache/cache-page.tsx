"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useRange } from "@/components/charts/use-range";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { useMoney } from "@/components/format/use-money";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Pending } from "@/components/ui/states";
import { MEASURES, measuresIn } from "@/components/usage/measures";
import { ReportFrame } from "@/components/usage/report-frame";
import { UsageChart } from "@/components/usage/usage-chart";
import { useUsage } from "@/components/usage/use-usage";
import { CacheContents } from "./cache-contents";
import { CacheSettings } from "./cache-settings";

function Savings(): ReactNode {
  const range = useRange();
  const query = useUsage(range, {});
  const { hitSavings } = measuresIn(useMoney());
  return (
    <ReportFrame range={range} query={query}>
      <div className="grid gap-4 md:grid-cols-2">
        <UsageChart range={range} report={query.data} measure={hitSavings} />
        <UsageChart range={range} report={query.data} measure={MEASURES.hits} />
      </div>
    </ReportFrame>
  );
}

export function CachePage(): ReactNode {
  const tenant = useTenantId();
  const query = useQuery({
    queryKey: ["cache", tenant],
    queryFn: () => api.getCache({ params: { tenant } }),
    refetchInterval: LIVE_MS,
  });
  const { data } = query;
  return (
    <div className="flex flex-col gap-4">
      <Savings />
      {data ? (
        <div className="grid items-start gap-4 md:grid-cols-2">
          <CacheSettings tenant={tenant} cache={data} />
          <CacheContents tenant={tenant} cache={data} />
        </div>
      ) : (
        <Pending query={query} className="h-64" />
      )}
    </div>
  );
}
