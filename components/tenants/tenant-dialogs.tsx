import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api, CREATE_ONLY } from "@/components/data/api";
import { usePlans } from "@/components/data/queries";
import { IdField, TextField } from "@/components/forms/fields";
import { ConfirmDialog, editorWords, FormDialog } from "@/components/forms/form-dialog";
import { useVersioned } from "@/components/forms/use-versioned";
import { textOrNull, toText } from "@/components/forms/values";
import { type Tenant, tenantParams } from "@/lib/contracts/tenants";

export interface TenantDialogProps {
  tenant: Tenant;
  onClose: () => void;
}

async function create(values: { tenant: string; name: string; plan: string }): Promise<Tenant> {
  const params = tenantParams.parse(values);
  return api.putTenant({
    params,
    headers: CREATE_ONLY,
    body: { plan: values.plan, name: textOrNull(values.name) },
  });
}

export function NewTenantDialog({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <FormDialog
      {...editorWords("tenant")}
      description="It starts with its plan's terms, and without keys or credit."
      form={useForm({ defaultValues: { tenant: "", name: "", plan: "" } })}
      save={create}
      leadsTo={({ id }) => `/tenants/${id}`}
      onClose={onClose}
    >
      <TextField
        name="tenant"
        label="ID"
        placeholder="acme"
        hint="Names the tenant in the API. It cannot be changed."
      />
      <TextField name="name" label="Name" placeholder="Optional" />
      <IdField name="plan" label="Plan" query={usePlans()} />
    </FormDialog>
  );
}

export function RenameDialog({ tenant, onClose }: TenantDialogProps): ReactNode {
  const params = { tenant: tenant.id };
  const { guard, notice } = useVersioned(tenant, () => api.getTenant({ params }));
  return (
    <FormDialog
      {...editorWords("tenant", tenant.id)}
      description="The name is for people. The ID stays as it is."
      form={useForm({ defaultValues: { name: toText(tenant.name) } })}
      save={({ name }) =>
        guard((headers) => api.putTenant({ params, headers, body: { name: textOrNull(name) } }))
      }
      notice={notice}
      onClose={onClose}
    >
      <TextField name="name" label="Name" />
    </FormDialog>
  );
}

export function SuspendDialog({ tenant: { id }, onClose }: TenantDialogProps): ReactNode {
  return (
    <ConfirmDialog
      title={`Suspend ${id}?`}
      description="Its new calls get 403 until you resume it. Running calls finish, and its keys and credit are kept."
      submitLabel="Suspend tenant"
      done={`Suspended ${id}`}
      save={() => api.putTenant({ params: { tenant: id }, body: { suspended: true } })}
      onClose={onClose}
    />
  );
}

export function ResumeDialog({ tenant: { id }, onClose }: TenantDialogProps): ReactNode {
  return (
    <ConfirmDialog
      danger={false}
      title={`Resume ${id}?`}
      description="Its keys work again from the next call."
      submitLabel="Resume tenant"
      done={`Resumed ${id}`}
      save={() => api.putTenant({ params: { tenant: id }, body: { suspended: false } })}
      onClose={onClose}
    />
  );
}
