"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Scale, Upload } from "lucide-react";
import { useRouter } from "next/navigation";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { type ReactNode, useState } from "react";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { formatUtcDate } from "@/components/format/times";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { type Column, DataTable } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { Segmented } from "@/components/ui/segmented";
import { EmptyState } from "@/components/ui/states";
import { useDialog } from "@/components/ui/use-dialog";
import type { BillDay } from "@/lib/contracts/bills";
import { dayOf } from "@/lib/core/bills";
import { DAY_MS } from "@/lib/core/time";
import { amountColumns, dayHref, GAP_LABELS, StatusBadge } from "./parts";
import { ProviderTable } from "./provider-table";
import { ToleranceDialog } from "./settings-dialogs";
import { UploadDialog } from "./upload-dialog";

const REFRESH_MS = 15_000;
const ROWS_AT_ONCE = 40;
const SPANS = [
  { value: "30", label: "30 days" },
  { value: "90", label: "90 days" },
  { value: "365", label: "Year" },
] as const;
const SHOWN = [
  { value: "all", label: "All" },
  { value: "differs", label: "Differing" },
] as const;
const PARAMETERS = {
  days: parseAsStringLiteral(SPANS.map(({ value }) => value)).withDefault("30"),
  show: parseAsStringLiteral(SHOWN.map(({ value }) => value)).withDefault("all"),
  provider: parseAsString.withDefault(""),
};

const COLUMNS: Column<BillDay>[] = [
  {
    header: "Day",
    width: "w-28",
    cell: (day) => <RowLink href={dayHref(day)}>{formatUtcDate(day.date)}</RowLink>,
  },
  { header: "Provider", cell: (day) => day.provider },
  { header: "Status", width: "w-36", from: "md", cell: (day) => <StatusBadge status={day.status} /> },
  {
    header: "Main cause",
    width: "w-56",
    from: "lg",
    cell: ({ status, causes: [main] }) =>
      main &&
      status !== "agrees" &&
      status !== "open" && <span className="text-muted">{GAP_LABELS[main.kind]}</span>,
  },
  ...amountColumns((day: BillDay) => day),
];

export function BillsPage(): ReactNode {
  const router = useRouter();
  const [{ days, show, provider }, set] = useQueryStates(PARAMETERS, { history: "push" });
  const [dialog, opener] = useDialog();
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const query = useQuery({
    queryKey: ["bills", days],
    queryFn: () => api.listBills({ query: { from: dayOf(Date.now() - (Number(days) - 1) * DAY_MS) } }),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
  });
  const rows = query.data?.days.filter(
    (day) => (!provider || day.provider === provider) && (show === "all" || day.status === show),
  );

  return (
    <>
      <PageHeader
        title="Provider bills"
        description="What each provider billed against what Sluice booked, by day in UTC."
        actions={
          <Permitted to="bills:write">
            <Button onClick={opener(ToleranceDialog, {})}>Tolerance</Button>
            <Button variant="primary" onClick={opener(UploadDialog, { provider })}>
              <Upload /> Upload a bill
            </Button>
          </Permitted>
        }
      />
      <Section
        title="Providers"
        actions={
          <Segmented label="Range" value={days} options={SPANS} onChange={(days) => void set({ days })} />
        }
      >
        <ProviderTable
          query={{ ...query, data: query.data && { items: query.data.providers } }}
          chosen={provider}
          onChoose={(id) => void set({ provider: id === provider ? "" : id })}
        />
      </Section>
      <Section
        title={provider ? `Days of ${provider}` : "Days"}
        actions={
          <Segmented label="Show" value={show} options={SHOWN} onChange={(show) => void set({ show })} />
        }
      >
        <DataTable
          label="Days"
          columns={COLUMNS}
          query={{ ...query, data: rows && { items: rows.slice(0, most) } }}
          rowKey={dayHref}
          onOpen={(day) => router.push(dayHref(day))}
          empty={
            <EmptyState icon={Scale} title={show === "all" ? "Nothing to compare yet" : "No day differs"}>
              {show === "all"
                ? "A day appears once it has a call or a bill."
                : "Every final bill in this range is within the tolerance."}
            </EmptyState>
          }
          footer={
            (rows?.length ?? 0) > most && (
              <div className="flex justify-center border-t p-2">
                <Button variant="ghost" onClick={() => setMost(most + 5 * ROWS_AT_ONCE)}>
                  Show more
                </Button>
              </div>
            )
          }
        />
      </Section>
      {dialog}
    </>
  );
}
