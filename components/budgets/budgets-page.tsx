"use client";

import { useQuery } from "@tanstack/react-query";
import { PiggyBank, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { PageOrTabHeader } from "@/components/shell/page-header";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { EmptyState, Pending } from "@/components/ui/states";
import { BudgetCard } from "./budget-card";
import { useBudgetDialogs } from "./use-budget-dialogs";

export function BudgetsPage(): ReactNode {
  const tenant = useTenantId();
  const inPortal = useInPortal();
  const mayWrite = useCan()("budgets:write");
  const { create, menu, dialog } = useBudgetDialogs({ tenant });
  const query = useQuery({
    queryKey: ["budgets", tenant],
    queryFn: () => api.listBudgets({ params: { tenant } }),
    refetchInterval: LIVE_MS,
  });
  const { data } = query;

  const add = mayWrite && (
    <Button variant={inPortal ? "primary" : undefined} onClick={create}>
      <Plus /> New budget
    </Button>
  );
  return (
    <>
      <PageOrTabHeader title="Budgets" description="Caps on spending, by the calendar." actions={add} />
      {!data && <Pending query={query} className="h-48" />}
      {data?.items.length === 0 && (
        <Card>
          <EmptyState icon={PiggyBank} title="No budgets yet">
            Cap what the account, a key, a model or each end user may spend in a day, a week or a month.
          </EmptyState>
        </Card>
      )}
      <div className="gap-4 empty:hidden md:columns-2">
        {data?.items.map((budget) => (
          <BudgetCard
            key={`${budget.setBy} ${budget.id}`}
            budget={budget}
            menu={mayWrite && (!inPortal || budget.setBy === "tenant") && menu(budget)}
          />
        ))}
      </div>
      {data && data.items.length > 0 && (
        <p className="-mt-6 text-xs text-faint">Days, weeks and months begin in {data.timeZone}.</p>
      )}
      {dialog}
    </>
  );
}
