import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { AmountField } from "@/components/forms/amount-field";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { useIdempotencyKey } from "@/components/forms/use-idempotency-key";
import { textOrNull } from "@/components/forms/values";
import { type Grant, paymentInput, reversalInput, writeOffInput } from "@/lib/contracts/billing";

interface DebtDialogProps {
  tenant: string;
  owed: string;
  onClose: () => void;
}

const REASON = <TextField name="note" label="Reason" hint="The tenant does not see it." />;

export function PaymentDialog({ tenant, owed, onClose }: DebtDialogProps): ReactNode {
  const headers = useIdempotencyKey();
  return (
    <FormDialog
      title="Record a payment"
      description={`${tenant} owes ${formatMoney(owed)}. Anything more becomes credit that never expires.`}
      submitLabel="Record payment"
      done="Recorded the payment"
      form={useForm({ defaultValues: { amount: "", note: "" } })}
      save={({ amount, note }) =>
        api.createPayment({
          params: { tenant },
          headers,
          body: paymentInput.parse({ amount: amount.trim(), note: textOrNull(note) }),
        })
      }
      onClose={onClose}
    >
      <AmountField name="amount" label="Amount" />
      <TextField name="note" label="Note" placeholder="Optional, such as the bank's reference" />
    </FormDialog>
  );
}

export function WriteOffDialog({ tenant, owed, onClose }: DebtDialogProps): ReactNode {
  const headers = useIdempotencyKey();
  return (
    <FormDialog
      danger
      title="Write off a debt"
      description={`${tenant} owes ${formatMoney(owed)}. It can spend again what you write off, unless you suspend it. This cannot be undone.`}
      submitLabel="Write off"
      done="Wrote it off"
      form={useForm({ defaultValues: { amount: owed, note: "" } })}
      save={({ amount, note }) =>
        api.createWriteOff({
          params: { tenant },
          headers,
          body: writeOffInput.parse({ amount: amount.trim(), note }),
        })
      }
      onClose={onClose}
    >
      <AmountField name="amount" label="Amount" />
      {REASON}
    </FormDialog>
  );
}

export function ReversalDialog({
  tenant,
  grant,
  onClose,
}: {
  tenant: string;
  grant: Grant;
  onClose: () => void;
}): ReactNode {
  const headers = useIdempotencyKey();
  return (
    <FormDialog
      danger
      title={`Take back grant #${grant.entry}?`}
      description={`${formatMoney(grant.remaining)} is left of ${formatMoney(grant.amount)}. What is spent stays spent, and no money is paid back.`}
      submitLabel="Take back"
      done="Took back what was left"
      form={useForm({ defaultValues: { note: "" } })}
      save={(values) =>
        api.reverseGrant({ params: { tenant, grant: grant.id }, headers, body: reversalInput.parse(values) })
      }
      onClose={onClose}
    >
      {REASON}
    </FormDialog>
  );
}
