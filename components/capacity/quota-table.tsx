import type { ReactNode } from "react";
import { countOf, formatCompact, formatPercent, NONE } from "@/components/format/numbers";
import { capitalise, LIMIT_WORDS } from "@/components/format/words";
import { Section } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { Faint } from "@/components/ui/text";
import type { ProviderCapacity, Quota } from "@/lib/contracts/capacity";

function Figure({ value, note, alarm }: { value: number | null; note?: string; alarm?: boolean }): ReactNode {
  if (value === null) return <Faint>{NONE}</Faint>;
  return (
    <>
      {formatCompact(value)}
      {note && <p className={cn("text-xs", alarm ? "text-warn" : "text-faint")}>{note}</p>}
    </>
  );
}

function sold({ sold, owned, unlimitedTenants }: Quota): ReactNode {
  if (!sold) return <Figure value={unlimitedTenants ? null : 0} />;
  if (!owned) return <Figure value={sold} />;
  const oversold = sold > owned;
  const note = oversold ? `${formatCompact(sold / owned)}× owned` : formatPercent(sold / owned);
  return <Figure value={sold} note={note} alarm={oversold} />;
}

function headroom(value: number | null, { owned }: Quota): ReactNode {
  if (value === null || !owned) return <Figure value={null} />;
  return <Figure value={value} note={formatPercent(value / owned)} alarm={value <= 0} />;
}

const COLUMNS: Column<Quota>[] = [
  {
    header: "Limit",
    cell: ({ name, unlimitedTenants }) => (
      <div className="whitespace-normal">
        <p className="font-medium">{capitalise(LIMIT_WORDS[name])}</p>
        {unlimitedTenants > 0 && (
          <p className="text-xs text-faint">{countOf(unlimitedTenants, "tenant")} without this limit</p>
        )}
      </div>
    ),
  },
  { header: "Owned", width: "w-16", kind: "number", cell: ({ owned }) => <Figure value={owned} /> },
  { header: "Sold", width: "w-24", kind: "number", cell: sold },
  {
    header: "Peak, 24h",
    width: "w-28",
    from: "md",
    kind: "number",
    cell: ({ peakDay }) => <Figure value={peakDay} />,
  },
  {
    header: "Peak, 7d",
    width: "w-28",
    from: "sm",
    kind: "number",
    cell: ({ peakWeek }) => <Figure value={peakWeek} />,
  },
  {
    header: "Headroom, 24h",
    width: "w-32",
    from: "lg",
    kind: "number",
    cell: (quota) => headroom(quota.headroomDay, quota),
  },
  {
    header: "Headroom, 7d",
    width: "w-28",
    from: "sm",
    kind: "number",
    cell: (quota) => headroom(quota.headroomWeek, quota),
  },
];

export function QuotaTable({ provider: { quotas, tenantCount } }: { provider: ProviderCapacity }): ReactNode {
  const items = quotas.filter((quota) => quota.owned || quota.sold || quota.peakWeek);
  return (
    <Section
      title="Sold against owned"
      actions={<span className="text-xs text-faint">{countOf(tenantCount, "tenant")} can reach it</span>}
    >
      <DataTable
        label="Sold against owned"
        query={{ data: { items } }}
        rowKey={({ name }) => name}
        columns={COLUMNS}
        empty={<NoRows>No limits, quotas or use to compare yet</NoRows>}
      />
    </Section>
  );
}
