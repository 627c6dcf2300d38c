import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { formatActor } from "@/components/format/words";
import { DecimalField } from "@/components/forms/amount-field";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { Notice } from "@/components/ui/notice";
import type { TopUp } from "@/lib/contracts/top-ups";

interface DecisionProps {
  topUp: TopUp;
  onClose: () => void;
}

function describe({ orderedBy = "", credit, tenant }: TopUp): string {
  return `${formatActor(orderedBy)} asked for ${formatMoney(credit)} of credit for ${tenant}.`;
}

export function ApproveDialog({ topUp, onClose }: DecisionProps): ReactNode {
  return (
    <FormDialog
      title="Approve top-up"
      description={`${describe(topUp)} Approving grants it at once, and cannot be undone.`}
      submitLabel="Approve"
      done="Approved the top-up"
      form={useForm({ defaultValues: { paid: topUp.credit } })}
      save={({ paid }) => api.approveTopUp({ params: { topUp: topUp.id }, body: { paid: paid.trim() } })}
      onClose={onClose}
    >
      {topUp.note && <Notice>{topUp.note}</Notice>}
      <DecimalField name="paid" label="Paid" leading="$" hint="What the tenant pays you for it." />
    </FormDialog>
  );
}

export function DeclineDialog({ topUp, onClose }: DecisionProps): ReactNode {
  return (
    <FormDialog
      danger
      title="Decline top-up"
      description={describe(topUp)}
      submitLabel="Decline"
      done="Declined the top-up"
      form={useForm({ defaultValues: { reason: "" } })}
      save={(body) => api.declineTopUp({ params: { topUp: topUp.id }, body })}
      onClose={onClose}
    >
      <TextField name="reason" label="Reason" hint="The tenant reads it." />
    </FormDialog>
  );
}
