import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { newIdempotencyKey, textOrNull } from "@/components/forms/values";
import type { TenantDialogProps } from "@/components/tenants/tenant-dialogs";
import { grantInput } from "@/lib/contracts/billing";

export function GrantDialog({ tenant, onClose }: TenantDialogProps): ReactNode {
  // One key for as long as the dialog is open: trying again after a lost answer cannot grant twice.
  const [idempotencyKey] = useState(newIdempotencyKey);
  return (
    <FormDialog
      title="Grant credit"
      description={`Adds to the balance of ${tenant.name ?? tenant.id}. This cannot be undone.`}
      submitLabel="Grant credit"
      form={useForm({ defaultValues: { amount: "", note: "" } })}
      save={({ amount, note }) =>
        api.createGrant({
          params: { tenant: tenant.id },
          headers: { "idempotency-key": idempotencyKey },
          body: grantInput.parse({ amount: amount.trim(), note: textOrNull(note) }),
        })
      }
      onSaved={({ amount }) => {
        toast.success(`Granted ${formatMoney(amount)}`);
        onClose();
      }}
      onClose={onClose}
    >
      <TextField name="amount" label="Amount" leading="$" placeholder="25.00" inputMode="decimal" />
      <TextField name="note" label="Note" placeholder="Optional, such as an invoice number" />
    </FormDialog>
  );
}
