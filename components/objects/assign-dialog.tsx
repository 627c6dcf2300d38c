import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { useProviders } from "@/components/data/queries";
import { countOf } from "@/components/format/numbers";
import { CheckboxField, IdField, SelectField, TextAreaField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { LabelledOptions } from "@/components/ui/controls";
import { FieldRow } from "@/components/ui/field";
import { type Assignments, MOST_ASSIGNMENTS } from "@/lib/contracts/objects";
import { isSluiceError, SluiceError } from "@/lib/core/errors";
import type { ObjectKind } from "@/lib/core/objects";
import { KIND_LABELS } from "./kinds";

const SHOWN_PROBLEMS = 5;

interface Values {
  provider: string;
  kind: ObjectKind | "";
  ids: string;
  move: boolean;
}

/** The API names rows by number; whoever pasted them knows them by id. */
function inTermsOf(ids: string[], error: unknown): unknown {
  if (!isSluiceError(error) || !error.problems) return error;
  const lines = error.problems.slice(0, SHOWN_PROBLEMS).map(({ field, message }) => {
    const [, index, name] = field.split(".");
    return `The ${name === "id" ? "ID" : `${name} of`} ${ids[Number(index)]} ${message}.`;
  });
  const hidden = error.problems.length - lines.length;
  const text = ["Nothing was assigned.", ...lines, ...(hidden > 0 ? [`And ${hidden} more.`] : [])].join("\n");
  return new SluiceError(error.code, text, "ids");
}

async function assign(tenant: string, { provider, kind, ids: pasted, move }: Values): Promise<Assignments> {
  const ids = pasted.split(/[\s,;"']+/).filter(Boolean);
  if (ids.length === 0 || ids.length > MOST_ASSIGNMENTS)
    throw new SluiceError("invalid_request", `Paste from 1 to ${MOST_ASSIGNMENTS} IDs`, "ids");
  const objects = ids.map((id) => ({ tenant, provider, id, kind: kind || undefined }));
  return api.assignObjects({ body: { objects, move } }).catch((error: unknown) => {
    throw inTermsOf(ids, error);
  });
}

export function AssignDialog({ tenant, onClose }: { tenant: string; onClose: () => void }): ReactNode {
  const form = useForm<Values>({ defaultValues: { provider: "", kind: "", ids: "", move: false } });
  return (
    <FormDialog
      title="Assign objects"
      description={`Lets ${tenant} use objects that were stored at a provider without Sluice.`}
      submitLabel="Assign objects"
      form={form}
      save={(values) => assign(tenant, values)}
      done={({ assigned, moved }) =>
        assigned + moved > 0 ? `Assigned ${countOf(assigned + moved, "object")}` : "All were assigned already"
      }
      onClose={onClose}
    >
      <FieldRow>
        <IdField name="provider" label="Provider" query={useProviders()} />
        <SelectField name="kind" label="Kind">
          <option value="">Tell from each ID</option>
          <LabelledOptions labels={KIND_LABELS} />
        </SelectField>
      </FieldRow>
      <TextAreaField
        ids
        name="ids"
        label="IDs"
        hint="One a line, or parted by commas"
        className="whitespace-pre-line"
        rows={7}
        placeholder={"file-abc123\nvs_abc123"}
      />
      <CheckboxField
        name="move"
        label="Move objects that have an owner"
        hint="That tenant loses them at once"
      />
    </FormDialog>
  );
}
