"use client";

import { useQuery } from "@tanstack/react-query";
import { Coins } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Cents } from "@/components/format/amounts";
import { capitalise } from "@/components/format/words";
import { PageHeader } from "@/components/shell/page-header";
import { Badge } from "@/components/ui/badge";
import { type Column, DataTable, TableNote } from "@/components/ui/data-table";
import { DownloadLink } from "@/components/ui/download-link";
import { Segmented } from "@/components/ui/segmented";
import { EmptyState } from "@/components/ui/states";
import { hrefOf } from "@/lib/client/client";
import { type CreditMonth, type Pool, POOLS } from "@/lib/contracts/reports";
import { formatMonth } from "@/lib/core/months";

const WORDS: Record<Pool, { label: string; closing: string; note: string }> = {
  paid: {
    label: "Paid credit",
    closing: "Still owed",
    note: "Credit counts at what was paid for it, so a pack sold at a discount is used in proportion.",
  },
  free: {
    label: "Free credit",
    closing: "Left",
    note: "Goodwill, plans' monthly grants and the discounts on packs.",
  },
  debt: {
    label: "Tenants' debt",
    closing: "Outstanding",
    note: "Charges and refunds that no credit covered at the time. Covered is what later grants paid off.",
  },
};
const NAMES = Object.keys(POOLS) as Pool[];
const OPTIONS = NAMES.map((value) => ({ value, label: WORDS[value].label }));

function columnsFor(pool: Pool): Column<CreditMonth>[] {
  const figure = (name: string): Column<CreditMonth> => ({
    header: capitalise(name.replace(/[A-Z]/, (letter) => ` ${letter.toLowerCase()}`)),
    kind: "number",
    cell: (row) => <Cents of={(row[pool] as Record<string, string>)[name]!} />,
  });
  return [
    {
      header: "Month",
      width: "w-48",
      cell: ({ month, closed }) => (
        <span className="flex items-center gap-2 font-medium">
          {formatMonth(month)} {!closed && <Badge>Open</Badge>}
        </span>
      ),
    },
    { ...figure("opening"), from: "lg" },
    ...POOLS[pool].map((name): Column<CreditMonth> => ({ ...figure(name), from: "sm" })),
    { ...figure("closing"), header: WORDS[pool].closing },
  ];
}

export function CreditPage(): ReactNode {
  const [pool, choose] = useQueryState("of", parseAsStringLiteral(NAMES).withDefault("paid"));
  const query = useQuery({ queryKey: ["credit-report"], queryFn: () => api.getCreditReport() });
  const empty = (
    <EmptyState icon={Coins} title="No credit yet">
      Each month appears here, from the first grant or charge on.
    </EmptyState>
  );
  return (
    <>
      <PageHeader
        title="Credit"
        description="What was sold, used and is still owed to tenants, month by month."
        actions={<DownloadLink href={hrefOf("getCreditReportCsv", {})}>Export CSV</DownloadLink>}
      />
      <div className="flex flex-col gap-3">
        <Segmented label="Report of" value={pool} options={OPTIONS} onChange={(next) => void choose(next)} />
        <DataTable
          label={WORDS[pool].label}
          columns={columnsFor(pool)}
          query={query}
          rowKey={({ month }) => month}
          empty={empty}
          footer={query.data && <TableNote>{WORDS[pool].note} The CSV has every digit.</TableNote>}
        />
      </div>
    </>
  );
}
