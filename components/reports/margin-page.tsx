"use client";

import { useQuery } from "@tanstack/react-query";
import { Percent } from "lucide-react";
import { parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Cents } from "@/components/format/amounts";
import { formatCount, formatShare, NONE } from "@/components/format/numbers";
import { capitalise } from "@/components/format/words";
import { PageHeader } from "@/components/shell/page-header";
import { Card } from "@/components/ui/card";
import { type Column, DataTable, TableNote } from "@/components/ui/data-table";
import { DownloadLink } from "@/components/ui/download-link";
import { Fact, Facts } from "@/components/ui/facts";
import { RowLink } from "@/components/ui/link";
import { Segmented } from "@/components/ui/segmented";
import { EmptyState, Skeleton } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import { hrefOf } from "@/lib/client/client";
import {
  type Margin,
  MARGIN_ORDERS,
  MARGIN_SPLITS,
  type MarginQuery,
  type MarginRow,
} from "@/lib/contracts/reports";
import { MonthPicker, useMonth } from "./month-picker";

const PARAMETERS = {
  by: parseAsStringLiteral(MARGIN_SPLITS).withDefault("tenant"),
  order: parseAsStringLiteral(MARGIN_ORDERS).withDefault("revenue"),
};
const SPLITS = MARGIN_SPLITS.map((value) => ({ value, label: capitalise(value) }));
const ORDERS = [
  { value: "revenue", label: "Highest revenue" },
  { value: "margin", label: "Lowest margin" },
] as const;

function shareOf({ margin, revenue }: Margin["totals"]): string {
  return revenue === "0" ? NONE : formatShare(Number(margin) / Number(revenue));
}

function columnsFor(by: MarginQuery["by"]): Column<MarginRow>[] {
  return [
    {
      header: capitalise(by),
      cell: ({ id, name }) =>
        by === "tenant" ? (
          <RowLink href={`/tenants/${id}`}>{name ?? id}</RowLink>
        ) : (
          <span className="font-medium">{id}</span>
        ),
    },
    { header: "Calls", kind: "number", width: "w-28", from: "lg", cell: ({ calls }) => formatCount(calls) },
    { header: "Revenue", kind: "number", width: "w-28", cell: ({ revenue }) => <Cents of={revenue} /> },
    { header: "Cost", kind: "number", width: "w-28", from: "sm", cell: ({ cost }) => <Cents of={cost} /> },
    {
      header: "Margin",
      kind: "number",
      width: "w-28",
      cell: ({ margin }) => (
        <span className={margin.startsWith("-") ? "text-bad" : undefined}>
          <Cents of={margin} />
        </span>
      ),
    },
    { header: "Of revenue", kind: "number", width: "w-28", from: "md", cell: shareOf },
  ];
}

function Totals({ totals }: { totals?: Margin["totals"] }): ReactNode {
  const figure = (name: "revenue" | "cost" | "margin"): ReactNode => (
    <span className="text-xl font-semibold tracking-tight">
      {totals ? <Cents of={totals[name]} /> : <Skeleton />}
    </span>
  );
  return (
    <Card className="px-4 py-3">
      <Facts>
        <Fact label="Revenue">{figure("revenue")}</Fact>
        <Fact label="Cost">{figure("cost")}</Fact>
        <Fact label="Margin">
          {figure("margin")}
          {totals && totals.revenue !== "0" && <Faint> {shareOf(totals)}</Faint>}
        </Fact>
      </Facts>
    </Card>
  );
}

export function MarginPage(): ReactNode {
  const [month, chooseMonth] = useMonth();
  const [{ by, order }, choose] = useQueryStates(PARAMETERS);
  const wanted = { month, by, order };
  const query = useQuery({ queryKey: ["margin", wanted], queryFn: () => api.getMargin({ query: wanted }) });
  const { data } = query;
  const footer = data && data.count > data.items.length && (
    <TableNote>
      The first {data.items.length} of {formatCount(data.count)}. The CSV has them all.
    </TableNote>
  );
  const empty = (
    <EmptyState icon={Percent} title="No calls in this month">
      A call counts in the month in which it began.
    </EmptyState>
  );
  return (
    <>
      <PageHeader
        title="Margin"
        description="A month's charges after refunds and corrections, less what the calls cost."
        actions={<DownloadLink href={hrefOf("getMarginCsv", { query: wanted })}>Export CSV</DownloadLink>}
      />
      <div className="flex flex-col gap-3">
        <div className="flex flex-wrap items-center gap-2">
          <MonthPicker month={month ?? data?.month} onChange={chooseMonth} />
          <Segmented label="By" value={by} options={SPLITS} onChange={(by) => void choose({ by })} />
          <Segmented
            label="Order"
            value={order}
            options={ORDERS}
            onChange={(order) => void choose({ order })}
          />
        </div>
        {(data || !query.error) && <Totals totals={data?.totals} />}
        <DataTable
          label="Margin"
          columns={columnsFor(by)}
          query={query}
          rowKey={({ id }) => id}
          empty={empty}
          footer={footer}
        />
      </div>
    </>
  );
}
