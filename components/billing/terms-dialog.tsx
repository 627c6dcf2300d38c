import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { AmountField } from "@/components/forms/amount-field";
import { FormDialog } from "@/components/forms/form-dialog";
import { KEEP_TYPED, useVersioned } from "@/components/forms/use-versioned";
import { textOrNull, toText } from "@/components/forms/values";
import { ZoneField } from "@/components/forms/zone-field";
import type { TenantDialogProps } from "@/components/tenants/tenant-dialogs";
import { tenantInput } from "@/lib/contracts/tenants";

export function TermsDialog({ tenant, onClose }: TenantDialogProps): ReactNode {
  const params = { tenant: tenant.id };
  const { base, guard, notice } = useVersioned(tenant, () => api.getTenant({ params }));
  const form = useForm({
    values: { creditLimit: toText(base.creditLimit), timeZone: base.timeZone },
    resetOptions: KEEP_TYPED,
  });
  const inherited = base.planTerms!.creditLimit;
  return (
    <FormDialog
      title="Billing terms"
      description={`For ${tenant.name ?? tenant.id} alone. A change binds its next call.`}
      submitLabel="Save changes"
      done="Saved the billing terms"
      form={form}
      save={({ creditLimit, timeZone }) => {
        const body = tenantInput.parse({ creditLimit: textOrNull(creditLimit), timeZone });
        return guard((headers) => api.putTenant({ params, headers, body }));
      }}
      notice={notice}
      onClose={onClose}
    >
      <AmountField
        name="creditLimit"
        label="Credit limit"
        placeholder="Inherit"
        hint={`How much it may owe; 0 is prepaid. Its plan is ${inherited === "0" ? "prepaid" : `postpaid up to ${formatMoney(inherited)}`}.`}
      />
      <ZoneField name="timeZone" label="Time zone" hint="Where its budgets' days, weeks and months begin." />
    </FormDialog>
  );
}
