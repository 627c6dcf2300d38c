"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Permitted } from "@/components/access/principal";
import { BalanceStrip } from "@/components/billing/balance-strip";
import { CallsTable } from "@/components/calls/calls-table";
import { spanBefore } from "@/components/charts/spans";
import { Trend } from "@/components/charts/trend";
import { useRange } from "@/components/charts/use-range";
import { api } from "@/components/data/api";
import { WhyLink } from "@/components/explain/why-link";
import { Amount } from "@/components/format/amounts";
import { useMoney } from "@/components/format/use-money";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Section } from "@/components/ui/card";
import { TextLink } from "@/components/ui/link";
import { MEASURES, measuresIn } from "@/components/usage/measures";
import { ReportFrame } from "@/components/usage/report-frame";
import { SplitTable } from "@/components/usage/split-table";
import { UsageChart } from "@/components/usage/usage-chart";
import { useScope } from "@/components/usage/use-scope";
import { useUsage } from "@/components/usage/use-usage";
import type { UsageReport } from "@/lib/contracts/usage";

function SpendTrend({ report, readAtMs }: { report: UsageReport; readAtMs: number }): ReactNode {
  const tenant = useTenantId();
  const span = spanBefore(report, readAtMs);
  const { data: before } = useQuery({
    queryKey: ["usage before", tenant, report.from, report.to],
    queryFn: ({ signal }) => api.getUsage({ params: { tenant }, query: span, signal }),
    placeholderData: keepPreviousData,
  });
  if (!before || before.totals.charge === "0") return null;
  return (
    <span className="flex items-baseline gap-1.5 text-xs text-faint max-sm:hidden">
      <Trend now={Number(report.totals.charge)} before={Number(before.totals.charge)} /> against{" "}
      <Amount of={before.totals.charge} style="brief" /> in the period before
    </span>
  );
}

function UsageSummary(): ReactNode {
  const router = useRouter();
  const { tenant, inPortal, href } = useScope();
  const { spend } = measuresIn(useMoney());
  const range = useRange("30d");
  const query = useUsage(range, { split: "model", top: 5 });
  const report = query.data;
  const shared = { range, report };
  return (
    <ReportFrame
      range={range}
      query={query}
      trailing={
        <span className="flex gap-4">
          <WhyLink range={range} tenant={tenant} />
          <TextLink href={href("/usage", range.search)}>Explore</TextLink>
        </span>
      }
    >
      <UsageChart
        {...shared}
        tall
        measure={inPortal ? spend : MEASURES.chargeAndCost}
        action={
          report &&
          !query.isPlaceholderData && (
            <SpendTrend key={range.key} report={report} readAtMs={query.dataUpdatedAt} />
          )
        }
      />
      <div className="mb-2 grid gap-4 md:grid-cols-3">
        <UsageChart {...shared} measure={MEASURES.tokens} />
        <UsageChart {...shared} measure={inPortal ? MEASURES.portal429s : MEASURES.all429s} />
        <UsageChart {...shared} measure={MEASURES.latency} />
      </div>
      <Section title="Top models">
        <SplitTable
          split="model"
          groups={report?.groups}
          onChoose={({ value }) => router.push(href("/usage", { ...range.search, model: value }))}
        />
      </Section>
    </ReportFrame>
  );
}

/** A tenant's first page, in the console and in the portal. */
export function TenantOverview(): ReactNode {
  const { href } = useScope();
  return (
    <>
      <Permitted to="billing:read">
        <BalanceStrip />
      </Permitted>
      <Permitted to="usage:read">
        <UsageSummary />
      </Permitted>
      <Permitted to="calls:read">
        <Section title="Recent calls" actions={<TextLink href={href("/calls")}>See all</TextLink>}>
          <CallsTable limit={5} />
        </Section>
      </Permitted>
    </>
  );
}
