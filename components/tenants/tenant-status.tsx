import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { hasCredit, type Tenant, type TenantStatusName } from "@/lib/contracts/tenants";

export const STATUSES: Record<TenantStatusName, { label: string; tone: Tone }> = {
  active: { label: "Active", tone: "good" },
  "no-credit": { label: "No credit", tone: "warn" },
  observed: { label: "Observed", tone: "accent" },
  suspended: { label: "Suspended", tone: "bad" },
};

function statusOf(tenant: Tenant): TenantStatusName {
  if (tenant.suspended) return "suspended";
  if (tenant.terms.observe) return "observed";
  return hasCredit(tenant.balance, tenant.terms.creditLimit) ? "active" : "no-credit";
}

export function TenantStatus({ tenant }: { tenant: Tenant }): ReactNode {
  const { label, tone } = STATUSES[statusOf(tenant)];
  return <Badge tone={tone}>{label}</Badge>;
}
