import type { ReactNode } from "react";
import { useFormContext } from "react-hook-form";
import { useCan, useInPortal } from "@/components/access/principal";
import { countOf } from "@/components/format/numbers";
import { formatDatedMinute } from "@/components/format/times";
import { useFault } from "@/components/forms/fields";
import { useTenantBase } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { TextArea } from "@/components/ui/controls";
import { Field, type FieldProps } from "@/components/ui/field";
import { TextLink } from "@/components/ui/text";
import type { Case } from "@/lib/contracts/cases";

/** Where cases lie: in the console they are not below their tenant. */
export function useCasesPath(): string {
  const base = useTenantBase();
  return `${useInPortal() ? base : ""}/cases`;
}

export function LinkToCase({ id, children }: { id: string; children: ReactNode }): ReactNode {
  const path = useCasesPath();
  return useCan()("cases:read") ? (
    <TextLink href={`${path}/${id}`} prefetch={false}>
      {children}
    </TextLink>
  ) : null;
}

export function CaseStatus({ status, awaitsApproval }: Case): ReactNode {
  if (awaitsApproval) return <Badge tone="warn">Needs approval</Badge>;
  if (status === "resolved") return <Badge tone="good">Resolved</Badge>;
  return status === "open" ? <Badge tone="accent">Open</Badge> : <Badge>Answered</Badge>;
}

export function formatPeriod({ from, to }: { from: string; to: string }): string {
  return `${formatDatedMinute(from)} to ${formatDatedMinute(to)}`;
}

export function formatMatter({ topUp, period, callCount }: Case): string {
  return topUp ? "A top-up" : period ? "A period" : countOf(callCount, "call");
}

export function ParagraphsField({ name, ...field }: Omit<FieldProps, "error"> & { name: string }): ReactNode {
  const { register } = useFormContext();
  return (
    <Field {...field} error={useFault(name)}>
      {(control) => (
        <TextArea {...control} {...register(name)} rows={4} spellCheck className="font-sans sm:text-sm" />
      )}
    </Field>
  );
}
