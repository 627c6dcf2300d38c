import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { Tenant, TenantStatusName } from "@/lib/contracts/tenants";
import { parseDecimal } from "@/lib/core/money";

export const STATUSES: Record<TenantStatusName, { label: string; tone: Tone }> = {
  active: { label: "Active", tone: "good" },
  "no-credit": { label: "No credit", tone: "warn" },
  observed: { label: "Observed", tone: "accent" },
  suspended: { label: "Suspended", tone: "bad" },
};

export const hasCredit = ({ balance }: { balance: string }): boolean => parseDecimal(balance) > 0n;

function statusOf(tenant: Tenant): TenantStatusName {
  if (tenant.suspended) return "suspended";
  if (tenant.terms.observe) return "observed";
  return parseDecimal(tenant.balance) + parseDecimal(tenant.terms.creditLimit) > 0n ? "active" : "no-credit";
}

export function TenantStatus({ tenant }: { tenant: Tenant }): ReactNode {
  const { label, tone } = STATUSES[statusOf(tenant)];
  return <Badge tone={tone}>{label}</Badge>;
}
