import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { DecimalField } from "@/components/forms/amount-field";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { FieldRow } from "@/components/ui/field";
import type { ProviderBills } from "@/lib/contracts/bills";

interface Closable {
  onClose: () => void;
}

export function SourceDialog({ provider, onClose }: Closable & { provider: ProviderBills }): ReactNode {
  const { id, source } = provider;
  const form = useForm({ defaultValues: { adminKey: "", projects: source?.projects.join(", ") ?? "" } });
  return (
    <FormDialog
      title={`Pull the bills of ${id}`}
      description="Every six hours, Sluice reads the last 30 days from the vendor's usage and cost APIs."
      submitLabel="Save"
      done="Saved. The bills are being pulled"
      form={form}
      save={({ adminKey, projects }) =>
        api.putBillSource({
          params: { provider: id },
          body: { adminKey: adminKey || undefined, projects: projects.split(/[\s,]+/).filter(Boolean) },
        })
      }
      onClose={onClose}
    >
      <TextField
        name="adminKey"
        label="Admin key"
        type="password"
        autoComplete="new-password"
        placeholder={source ? "Unchanged" : undefined}
        hint="From the organization's settings, and not the key that calls use. It is never shown again."
      />
      <TextField
        name="projects"
        label="Projects or workspaces"
        placeholder="The whole organization"
        hint="Their ids, with commas between. Anthropic's default workspace is “default”."
      />
    </FormDialog>
  );
}

export function PullDialog({ provider, onClose }: Closable & { provider: string }): ReactNode {
  return (
    <FormDialog
      title={`Pull the bills of ${provider} now`}
      description="Finished days that were uploaded stay as they are."
      submitLabel="Pull"
      done="Pulled the bills"
      form={useForm({ defaultValues: { from: "" } })}
      save={({ from }) => api.pullBills({ params: { provider }, body: { from: from || undefined } })}
      onClose={onClose}
    >
      <TextField name="from" label="From" type="date" hint="Leave it empty for the last 30 days." />
    </FormDialog>
  );
}

export function ToleranceDialog({ onClose }: Closable): ReactNode {
  const { data, error } = useQuery({ queryKey: ["bill-tolerance"], queryFn: () => api.getBillTolerance() });
  return (
    <FormDialog
      title="Tolerance"
      description={
        error?.message ??
        "A day differs, and raises an alert, when its difference is larger than both of these."
      }
      submitLabel="Save"
      done="Saved the tolerance"
      form={useForm({ values: data })}
      save={(body) => api.putBillTolerance({ body })}
      onClose={onClose}
    >
      <FieldRow>
        <DecimalField name="amount" label="Amount" leading="$" />
        <TextField name="percent" label="Share of what was booked" unit="%" inputMode="decimal" />
      </FieldRow>
    </FormDialog>
  );
}
