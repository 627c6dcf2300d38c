"use client";

import { useQuery } from "@tanstack/react-query";
import { FileText } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { PageHeader } from "@/components/shell/page-header";
import { useTenantBase, useTenantId } from "@/components/tenants/use-tenant-id";
import { type Column, DataTable } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { EmptyState } from "@/components/ui/states";
import type { StatementSummary } from "@/lib/contracts/statements";
import { formatMonth } from "@/lib/core/months";
import { moneyOf, StatementStatus } from "./parts";

export function StatementsPage(): ReactNode {
  const [tenant, base, inPortal, router] = [useTenantId(), useTenantBase(), useInPortal(), useRouter()];
  const query = useQuery({
    queryKey: ["statements", tenant],
    queryFn: () => api.listStatements({ params: { tenant } }),
    refetchInterval: LIVE_MS,
  });
  const pathOf = ({ month }: StatementSummary): string => `${base}/statements/${month}`;
  const amount = (header: string, of: (row: StatementSummary) => string): Column<StatementSummary> => ({
    header,
    kind: "number",
    cell: (row) => moneyOf(row, inPortal).exact(of(row)),
  });
  const columns: Column<StatementSummary>[] = [
    {
      header: "Month",
      width: "w-48",
      cell: (row) => (
        <span className="flex items-center gap-2">
          <RowLink href={pathOf(row)}>{formatMonth(row.month)}</RowLink>
          <StatementStatus closedAt={row.closedAt} />
        </span>
      ),
    },
    { ...amount("Opening balance", (row) => row.opening.amount), from: "md" },
    { ...amount("Charges", (row) => row.charges), from: "sm" },
    amount("Closing balance", (row) => row.closing.amount),
  ];
  const empty = (
    <EmptyState icon={FileText} title="No statements yet">
      Each month with a balance, a grant or a charge gets one.
    </EmptyState>
  );
  return (
    <>
      {inPortal && (
        <PageHeader title="Statements" description="One for each month. Once closed, it never changes." />
      )}
      <DataTable
        label="Statements"
        columns={columns}
        query={query}
        rowKey={({ month }) => month}
        empty={empty}
        onOpen={(row) => router.push(pathOf(row))}
      />
    </>
  );
}
