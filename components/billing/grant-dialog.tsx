import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { AmountField } from "@/components/forms/amount-field";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { useIdempotencyKey } from "@/components/forms/use-idempotency-key";
import { textOrNull } from "@/components/forms/values";
import type { TenantDialogProps } from "@/components/tenants/tenant-dialogs";
import { FieldRow } from "@/components/ui/field";
import { grantInput } from "@/lib/contracts/billing";

export function GrantDialog({ tenant, onClose }: TenantDialogProps): ReactNode {
  const headers = useIdempotencyKey();
  const form = useForm({ defaultValues: { amount: "", paid: "", expiresAt: "", note: "" } });
  return (
    <FormDialog
      title="Grant credit"
      description={`Adds to the balance of ${tenant.name ?? tenant.id}. Only what is unspent can be taken back.`}
      submitLabel="Grant credit"
      form={form}
      save={({ amount, paid, expiresAt, note }) =>
        api.createGrant({
          params: { tenant: tenant.id },
          headers,
          body: grantInput.parse({
            amount: amount.trim(),
            paid: textOrNull(paid),
            expiresAt: expiresAt ? (new Date(`${expiresAt}T24:00`).toJSON() ?? expiresAt) : null,
            note: textOrNull(note),
          }),
        })
      }
      done={({ amount }) => `Granted ${formatMoney(amount)}`}
      onClose={onClose}
    >
      <FieldRow>
        <AmountField name="amount" label="Amount" placeholder="25.00" />
        <AmountField name="paid" label="Paid for it" placeholder="0.00" hint="Empty for goodwill." />
      </FieldRow>
      <TextField
        name="expiresAt"
        type="date"
        label="Last day"
        hint="It expires when this day ends in your time zone. Empty, it never does."
      />
      <TextField name="note" label="Note" placeholder="Optional, such as an invoice number" />
    </FormDialog>
  );
}
