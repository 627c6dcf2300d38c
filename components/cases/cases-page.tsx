"use client";

import { LifeBuoy } from "lucide-react";
import { useRouter } from "next/navigation";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { Amount } from "@/components/format/amounts";
import { formatDatedMinute } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { PageHeader } from "@/components/shell/page-header";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { Input } from "@/components/ui/controls";
import { type Column, DataTable } from "@/components/ui/data-table";
import { RowLink, TextLink } from "@/components/ui/link";
import { Segmented } from "@/components/ui/segmented";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import { type Case, CASE_FILTERS, NOBODY } from "@/lib/contracts/cases";
import { slug } from "@/lib/contracts/fields";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/core/time";
import { DisputeButton } from "./dispute";
import { OwnerSelect } from "./owner-select";
import { CaseStatus, formatMatter, useCasesPath } from "./parts";

const STATUSES = [...CASE_FILTERS, "all"] as const;
const TENANTS_STATUSES = ["all", "unresolved", "resolved"] as const;

/** It stops counting once the case is resolved. */
function formatAge({ createdAt, resolvedAt }: Case): string {
  const ms = Math.max(0, (resolvedAt ? Date.parse(resolvedAt) : Date.now()) - Date.parse(createdAt));
  if (ms < HOUR_MS) return `${Math.floor(ms / MINUTE_MS)} min`;
  return ms < 2 * DAY_MS ? `${Math.floor(ms / HOUR_MS)} h` : `${Math.floor(ms / DAY_MS)} days`;
}

function columnsOf(path: string, ofAllTenants: boolean, inPortal: boolean): (Column<Case> | false)[] {
  return [
    {
      header: "Case",
      cell: ({ id, title }) => (
        <RowLink href={`${path}/${id}`} title={title}>
          {title}
        </RowLink>
      ),
    },
    ofAllTenants && {
      header: "Tenant",
      width: "w-40",
      from: "md",
      cell: ({ tenant }) => <TextLink href={`/tenants/${tenant}/cases`}>{tenant}</TextLink>,
    },
    { header: "Status", width: "w-34", cell: (row) => <CaseStatus {...row} /> },
    { header: "About", width: "w-24", from: "lg", cell: formatMatter },
    !inPortal && {
      header: "Owner",
      width: "w-44",
      from: "lg",
      cell: ({ owner }) => owner ?? <Faint>Nobody</Faint>,
    },
    {
      header: "In dispute",
      width: inPortal ? "w-40" : "w-28",
      from: "md",
      kind: "number",
      cell: ({ amount }) => <Amount of={amount} style="brief" />,
    },
    {
      header: "Age",
      width: "w-22",
      from: "sm",
      kind: "number",
      cell: (row) => <span title={`Opened ${formatDatedMinute(row.createdAt)}`}>{formatAge(row)}</span>,
    },
  ];
}

/** The cases of the tenant whose page this is, or else the queue of all. */
export function CasesTable(): ReactNode {
  const own = usePageTenant();
  const inPortal = useInPortal();
  const path = useCasesPath();
  const router = useRouter();
  const statuses = own ? TENANTS_STATUSES : STATUSES;
  const [filters, set] = useQueryStates({
    status: parseAsStringLiteral(STATUSES).withDefault(statuses[0]),
    owner: parseAsString.withDefault(""),
    tenant: parseAsString.withDefault(""),
  });
  const { status, owner } = filters;
  const tenant = own ?? slug.safeParse(filters.tenant.trim().toLowerCase()).data;
  const pages = usePages({
    key: ["cases", path, tenant ?? "", status, owner],
    live: true,
    read: (page) => {
      // A queue is worked from its oldest end.
      const order = own || status === "all" || status === "resolved" ? "newest" : "oldest";
      const query = { ...page, status: status === "all" ? undefined : status, order } as const;
      return inPortal
        ? api.listCases({ params: { tenant: own! }, query })
        : api.listAllCases({ query: { ...query, tenant, owner } });
    },
  });
  const filtered = status !== statuses[0] || owner || filters.tenant;
  return (
    <div className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-2">
        <div className="mr-auto max-w-full overflow-x-auto">
          <Segmented
            label="Status"
            value={status}
            options={statuses.map((value) => ({ value, label: capitalise(value) }))}
            onChange={(value) => void set({ status: value })}
          />
        </div>
        {!own && (
          <>
            <Input
              aria-label="Tenant ID"
              placeholder="Tenant ID"
              className="w-40"
              value={filters.tenant}
              onChange={({ target }) => void set({ tenant: target.value })}
            />
            <OwnerSelect className="w-44" value={owner} onChange={(value) => void set({ owner: value })}>
              <option value="">Any owner</option>
              <option value={NOBODY}>Nobody</option>
            </OwnerSelect>
          </>
        )}
        {own && !inPortal && <DisputeButton tenant={own} />}
      </div>
      <DataTable
        {...pages}
        label="Cases"
        columns={columnsOf(path, !own, inPortal)}
        rowKey={({ id }) => id}
        onOpen={({ id }) => router.push(`${path}/${id}`)}
        empty={
          <EmptyState
            icon={LifeBuoy}
            title={filtered ? "No cases match" : own ? "No cases yet" : "Nothing waits for support"}
          >
            A case disputes calls, a period or a top-up, and is settled here with its evidence.
          </EmptyState>
        }
      />
    </div>
  );
}

export function CasesPage(): ReactNode {
  const tenant = usePageTenant();
  return (
    <>
      <PageHeader
        title="Cases"
        description={
          tenant
            ? "Dispute a charge, and follow what support does about it."
            : "Tenants' billing disputes, with the longest waiting first."
        }
        actions={<DisputeButton tenant={tenant} variant="primary" />}
      />
      <CasesTable />
    </>
  );
}
