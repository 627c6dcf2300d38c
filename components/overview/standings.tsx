import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Trend } from "@/components/charts/trend";
import type { Range } from "@/components/charts/use-range";
import { Change } from "@/components/format/amounts";
import { formatMoneyBrief } from "@/components/format/money";
import { Badge } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { Link, TextLink } from "@/components/ui/link";
import { FIGURES } from "@/components/usage/figures";
import { withSearch } from "@/components/usage/use-scope";
import type { Overview, TenantStanding, UsageSums } from "@/lib/contracts/usage";
import { formatDecimal, parseDecimal } from "@/lib/core/money";

/** What tenants are ranked by, so that those being observed count too. */
function spendOf({ charge, observedCharge }: UsageSums): string {
  return formatDecimal(parseDecimal(charge) + parseDecimal(observedCharge));
}

const TOP_COLUMNS: Column<TenantStanding>[] = [
  {
    header: "Calls",
    kind: "number",
    width: "w-20",
    from: "sm",
    cell: ({ totals }) => FIGURES.calls.brief(totals),
  },
  {
    header: "Margin",
    kind: "number",
    width: "w-26",
    from: "lg",
    cell: ({ totals }) => FIGURES.margin.brief(totals),
  },
  {
    header: "Charge",
    kind: "number",
    width: "w-28",
    cell: ({ totals }) => formatMoneyBrief(spendOf(totals)),
  },
];

const MOVER_COLUMNS: Column<TenantStanding>[] = [
  {
    header: "Before",
    kind: "number",
    width: "w-26",
    from: "lg",
    cell: ({ previous }) => formatMoneyBrief(spendOf(previous)),
  },
  {
    header: "Trend",
    kind: "number",
    width: "w-22",
    cell: ({ totals, previous }) => (
      <Trend now={Number(spendOf(totals))} before={Number(spendOf(previous))} better="up" />
    ),
  },
  {
    header: "Change",
    kind: "number",
    width: "w-28",
    cell: ({ change }) => <Change of={change} />,
  },
];

export function Standings({ overview, range }: { overview?: Overview; range: Range }): ReactNode {
  const router = useRouter();
  const hrefOf = ({ tenant }: TenantStanding): string => withSearch(`/tenants/${tenant}`, range.search);
  const name = (standing: TenantStanding): ReactNode => (
    <span className="flex items-center gap-2">
      <Link href={hrefOf(standing)} className="truncate rounded-sm font-medium">
        {standing.name}
      </Link>
      {standing.totals.observedCharge !== "0" && <Badge>Would-be</Badge>}
    </span>
  );
  const table = (
    label: string,
    columns: Column<TenantStanding>[],
    empty: string,
    items?: TenantStanding[],
  ): ReactNode => (
    <DataTable
      label={label}
      columns={[{ header: "Tenant", cell: name }, ...columns]}
      query={{ data: items && { items } }}
      rowKey={({ tenant }) => tenant}
      onOpen={(standing) => router.push(hrefOf(standing))}
      empty={<NoRows>{empty}</NoRows>}
    />
  );
  const compare = (
    <TextLink href={withSearch("/usage", { ...range.search, split: "tenant" })}>Compare tenants</TextLink>
  );
  return (
    <div className="mt-2 grid gap-x-4 gap-y-6 md:grid-cols-2">
      <Section title="Top tenants">
        {table("Top tenants", TOP_COLUMNS, "No tenant was charged in this range", overview?.topTenants)}
      </Section>
      <Section title="Movers" actions={compare}>
        {table("Movers", MOVER_COLUMNS, "No change from the period before", overview?.movers)}
      </Section>
    </div>
  );
}
