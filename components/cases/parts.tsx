import type { ReactNode } from "react";
import { useCan, useInPortal } from "@/components/access/principal";
import { countOf } from "@/components/format/numbers";
import { useTenantBase } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { TextLink } from "@/components/ui/link";
import type { Case } from "@/lib/contracts/cases";

/** Where cases lie: in the console they are not below their tenant. */
export function useCasesPath(): string {
  const base = useTenantBase();
  return `${useInPortal() ? base : ""}/cases`;
}

export function LinkToCase({ id, children }: { id: string; children: ReactNode }): ReactNode {
  const path = useCasesPath();
  return useCan()("cases:read") ? <TextLink href={`${path}/${id}`}>{children}</TextLink> : null;
}

export function CaseStatus({ status, awaitsApproval }: Case): ReactNode {
  if (awaitsApproval) return <Badge tone="warn">Needs approval</Badge>;
  if (status === "resolved") return <Badge tone="good">Resolved</Badge>;
  return status === "open" ? <Badge tone="accent">Open</Badge> : <Badge>Answered</Badge>;
}

export function formatMatter({ topUp, period, callCount }: Case): string {
  return topUp ? "A top-up" : period ? "A period" : countOf(callCount, "call");
}
