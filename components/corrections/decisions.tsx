import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { countOf } from "@/components/format/numbers";
import { CheckboxField } from "@/components/forms/fields";
import { ConfirmDialog, FormDialog } from "@/components/forms/form-dialog";
import { Button } from "@/components/ui/button";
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
  const router = useRouter();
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
      onSaved={(id) => router.push(`/corrections/${id}`)}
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

const DIALOGS = { post: PostDialog, again: AgainDialog, discard: DiscardDialog };

export function Decisions({ correction }: { correction: CorrectionDetail }): ReactNode {
  const [open, setOpen] = useState<keyof typeof DIALOGS>();
  const { status } = correction;
  const Dialog = open && DIALOGS[open];
  return (
    <>
      {(status === "previewing" || status === "ready") && (
        <Button onClick={() => setOpen("discard")}>Discard</Button>
      )}
      {status !== "previewing" && status !== "posting" && (
        <Button onClick={() => setOpen("again")}>Preview again</Button>
      )}
      {status === "ready" && (
        <Button variant="primary" onClick={() => setOpen("post")}>
          Post
        </Button>
      )}
      {Dialog && <Dialog correction={correction} onClose={() => setOpen(undefined)} />}
    </>
  );
}
