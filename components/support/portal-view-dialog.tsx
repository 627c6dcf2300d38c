import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import type { TenantDialogProps } from "@/components/tenants/tenant-dialogs";
import { portalViewInput, VIEW_MINUTES } from "@/lib/contracts/support";
import { loadAfresh } from "./portal-view-banner";

export function PortalViewDialog({ tenant, onClose }: TenantDialogProps): ReactNode {
  return (
    <FormDialog
      title="View as tenant"
      description={`See the portal of ${tenant.name ?? tenant.id} as its viewers do, read-only, for up to ${VIEW_MINUTES} minutes. Meanwhile this browser cannot use the console.`}
      submitLabel="View portal"
      form={useForm({ defaultValues: { reason: "" } })}
      save={async (values) => {
        await api.startPortalView({ params: { tenant: tenant.id }, body: portalViewInput.parse(values) });
        return loadAfresh(`/portal/${tenant.id}`);
      }}
      onClose={onClose}
    >
      <TextField name="reason" label="Reason" hint="For the audit log." />
    </FormDialog>
  );
}
