"use client";

import { Building2, FileUp, Plus, Search } from "lucide-react";
import { useRouter } from "next/navigation";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { Amount } from "@/components/format/amounts";
import { formatDate } from "@/components/format/times";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { type Column, DataTable } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { EmptyState } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import { type ListedTenant, RECENT_DAYS } from "@/lib/contracts/tenants";
import { BulkActions } from "./bulk-actions";
import { ImportDialog } from "./import-dialog";
import { NewTenantDialog } from "./tenant-dialogs";
import { FILTERS, TenantFilters } from "./tenant-filters";
import { TenantStatus } from "./tenant-status";
import { useSelection } from "./use-selection";

const COLUMNS: Column<ListedTenant>[] = [
  {
    header: "Tenant",
    cell: ({ id, name }) => (
      <RowLink href={`/tenants/${id}`}>
        <span className="mr-1.5">{name ?? id}</span>{" "}
        {name && (
          <span className="max-sm:hidden">
            <Mono>{id}</Mono>
          </span>
        )}
      </RowLink>
    ),
  },
  { header: "Status", width: "w-26", cell: (tenant) => <TenantStatus tenant={tenant} /> },
  { header: "Plan", width: "w-28", from: "sm", cell: ({ plan }) => plan },
  {
    header: "Balance",
    width: "w-24",
    kind: "number",
    cell: ({ balance }) => <Amount of={balance} style="brief" />,
  },
  {
    header: `Charged, ${RECENT_DAYS} days`,
    width: "w-32",
    from: "md",
    kind: "number",
    cell: ({ recentCharge }) => <Amount of={recentCharge} style="brief" />,
  },
  {
    header: "Created",
    width: "w-32",
    from: "lg",
    kind: "number",
    cell: ({ createdAt }) => <Faint>{formatDate(createdAt)}</Faint>,
  },
];

function NoTenants({ filtered }: { filtered: boolean }): ReactNode {
  return filtered ? (
    <EmptyState icon={Search} title="No tenant matches">
      Try another search, plan or status.
    </EmptyState>
  ) : (
    <EmptyState icon={Building2} title="No tenants yet">
      Create a tenant for each customer whose calls you meter, or import them from a CSV file.
    </EmptyState>
  );
}

export function TenantsPage(): ReactNode {
  const router = useRouter();
  const mayChange = useCan()("tenants:write");
  const [filters, setFilters] = useQueryStates(FILTERS);
  const [dialog, opener] = useDialog();
  const pages = usePages({
    key: ["tenants", JSON.stringify(filters)],
    read: (page) => api.listTenants({ query: { ...page, ...filters, status: filters.status ?? undefined } }),
  });
  const narrowing = [filters.search, filters.plan, filters.status];
  const selection = useSelection(pages.query.data?.items, narrowing.join());
  const actions = mayChange && (
    <>
      <Button onClick={opener(ImportDialog, {})}>
        <FileUp /> Import
      </Button>
      <Button variant="primary" onClick={opener(NewTenantDialog, {})}>
        <Plus /> New tenant
      </Button>
    </>
  );
  return (
    <>
      <PageHeader
        title="Tenants"
        description="Your customers, each with its own keys, quotas and credit."
        actions={actions}
      />
      <TenantFilters filters={filters} onChange={setFilters} />
      <DataTable<ListedTenant>
        label="Tenants"
        columns={[mayChange && selection.column, ...COLUMNS]}
        {...pages}
        rowKey={({ id }) => id}
        onOpen={({ id }) => router.push(`/tenants/${id}`)}
        empty={<NoTenants filtered={narrowing.some(Boolean)} />}
      />
      <BulkActions ids={selection.ids} onClear={selection.clear} />
      {dialog}
    </>
  );
}
