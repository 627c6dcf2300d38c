"use client";

import { Layers } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { usePlans } from "@/components/data/queries";
import { formatMoney } from "@/components/format/money";
import { countOf, formatCount, formatDuration } from "@/components/format/numbers";
import { CatalogPage } from "@/components/shell/catalog-page";
import { Badge } from "@/components/ui/badge";
import type { Column } from "@/components/ui/data-table";
import { LimitsText } from "@/components/ui/text";
import type { Plan } from "@/lib/contracts/plans";
import { PlanEditor } from "./plan-editor";

const COLUMNS: Column<Plan>[] = [
  {
    header: "Limits",
    width: "w-72",
    from: "md",
    cell: ({ limits, observe }) => (
      <>
        {observe && <Badge tone="accent">Observed</Badge>} <LimitsText limits={limits} />
      </>
    ),
  },
  {
    header: "Credit",
    width: "w-40",
    from: "lg",
    cell: ({ creditLimit, monthlyGrant }) => (
      <>
        {creditLimit === "0" ? "Prepaid" : `Postpaid to ${formatMoney(creditLimit)}`}
        {monthlyGrant !== "0" && (
          <p className="truncate text-xs text-faint">{formatMoney(monthlyGrant)} a month included</p>
        )}
      </>
    ),
  },
  {
    header: "Models",
    width: "w-24",
    from: "lg",
    cell: ({ models }) =>
      models ? <span title={models.join(", ")}>{countOf(models.length, "model")}</span> : "All",
  },
  {
    header: "Wait",
    width: "w-20",
    from: "lg",
    kind: "number",
    cell: (plan) => formatDuration(plan.maxWaitMs),
  },
  { header: "Weight", width: "w-20", from: "lg", kind: "number", cell: (plan) => formatCount(plan.weight) },
  { header: "Markup", width: "w-20", kind: "number", cell: (plan) => `${plan.markupPercent}%` },
  { header: "Tenants", width: "w-20", kind: "number", cell: (plan) => formatCount(plan.tenantCount) },
];

export function PlansPage(): ReactNode {
  return (
    <CatalogPage
      kind="plan"
      icon={Layers}
      description="The limits, models, markup and credit that tenants inherit."
      emptyText="Every tenant is on a plan. Create one to set limits and a markup for many tenants at once."
      query={usePlans()}
      columns={COLUMNS}
      editor={PlanEditor}
      deleteText="Only a plan that no tenant is on can be deleted. This cannot be undone."
      remove={(plan) => api.deletePlan({ params: { plan } })}
    />
  );
}
