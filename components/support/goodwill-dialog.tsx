import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { AmountField } from "@/components/forms/amount-field";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { useIdempotencyKey } from "@/components/forms/use-idempotency-key";
import { wholeOrNull } from "@/components/forms/values";
import type { TenantDialogProps } from "@/components/tenants/tenant-dialogs";
import { FieldRow } from "@/components/ui/field";
import { goodwillInput } from "@/lib/contracts/support";
import { useAllowance } from "./use-allowance";

export function GoodwillDialog({ tenant, onClose }: TenantDialogProps): ReactNode {
  const headers = useIdempotencyKey();
  const allowance = useAllowance(tenant.id).data;
  return (
    <FormDialog
      title="Give goodwill"
      description={`Free credit for ${tenant.name ?? tenant.id}, from its next call on. What is unspent expires.`}
      submitLabel="Give goodwill"
      done="Gave the goodwill"
      form={useForm({ defaultValues: { amount: "", days: "", reason: "" } })}
      save={({ amount, days, reason }) =>
        api.giveGoodwill({
          params: { tenant: tenant.id },
          headers,
          body: goodwillInput.parse({ amount: amount.trim(), days: wholeOrNull(days) ?? undefined, reason }),
        })
      }
      onClose={onClose}
    >
      <FieldRow>
        <AmountField
          name="amount"
          label="Amount"
          hint={`You can give up to ${allowance ? formatMoney(allowance.goodwill) : "…"}.`}
        />
        <TextField
          name="days"
          label="Expires after"
          unit="days"
          inputMode="numeric"
          placeholder={allowance?.caps.goodwillDays.toString()}
        />
      </FieldRow>
      <TextField name="reason" label="Reason" hint="For the audit log. The tenant does not see it." />
    </FormDialog>
  );
}
