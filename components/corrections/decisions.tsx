import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { countOf } from "@/components/format/numbers";
import { CheckboxField } from "@/components/forms/fields";
import { ConfirmDialog, FormDialog } from "@/components/forms/form-dialog";
import { Button } from "@/components/ui/button";
import { useDialog } from "@/components/ui/use-dialog";
import type { CorrectionDetail } from "@/lib/contracts/corrections";

interface DecisionProps {
  correction: CorrectionDetail;
  onClose: () => void;
}

function PostDialog({ correction: { id, overcharged, undercharged }, onClose }: DecisionProps): ReactNode {
  return (
    <FormDialog
      title="Post the correction?"
      description={`It credits ${formatMoney(overcharged.amount)} to ${countOf(overcharged.tenants, "tenant")}. Each tenant who gets an entry is notified. Entries cannot be removed.`}
      submitLabel="Post entries"
      form={useForm({ defaultValues: { chargeMore: false } })}
      save={(body) => api.postCorrection({ params: { correction: id }, body })}
      onClose={onClose}
    >
      {undercharged.tenants > 0 ? (
        <CheckboxField
          name="chargeMore"
          label={`Also charge ${formatMoney(undercharged.amount)} to ${countOf(undercharged.tenants, "tenant")} who paid too little`}
        />
      ) : (
        <p className="text-muted">Nobody paid too little.</p>
      )}
    </FormDialog>
  );
}

function AgainDialog({ correction, onClose }: DecisionProps): ReactNode {
  const { model, tenant, from, to, rates, route, note } = correction;
  async function previewAgain(): Promise<string> {
    const { id } = await api.createCorrection({ body: { model, tenant, from, to, rates, route, note } });
    if (correction.status === "ready") await api.discardCorrection({ params: { correction: correction.id } });
    return id;
  }
  return (
    <FormDialog
      title="Preview again?"
      description="The same rates and span, against the charges as they stand now. No money moves."
      submitLabel="Preview"
      form={useForm()}
      save={previewAgain}
      leadsTo={(id) => `/corrections/${id}`}
      onClose={onClose}
    />
  );
}

function DiscardDialog({ correction: { id }, onClose }: DecisionProps): ReactNode {
  return (
    <ConfirmDialog
      title="Discard the preview?"
      description="Nothing has been posted, and no tenant has been told."
      submitLabel="Discard"
      save={() => api.discardCorrection({ params: { correction: id } })}
      onClose={onClose}
    />
  );
}

export function Decisions({ correction }: { correction: CorrectionDetail }): ReactNode {
  const [dialog, opener] = useDialog();
  const { status } = correction;

  return (
    <>
      {(status === "previewing" || status === "ready") && (
        <Button onClick={opener(DiscardDialog, { correction })}>Discard</Button>
      )}
      {status !== "previewing" && status !== "posting" && (
        <Button onClick={opener(AgainDialog, { correction })}>Preview again</Button>
      )}
      {status === "ready" && (
        <Button variant="primary" onClick={opener(PostDialog, { correction })}>
          Post
        </Button>
      )}
      {dialog}
    </>
  );
}
