import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import { SelectField, TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { LabelledOptions } from "@/components/ui/controls";
import { FieldRow } from "@/components/ui/field";
import type { PriceSheet } from "@/lib/contracts/documents";
import { SluiceError } from "@/lib/core/errors";
import type { Unit } from "./classes";
import { SheetFields } from "./sheet-fields";
import { sheetBody, type SheetValues } from "./sheet-values";

export interface SheetChange {
  sheet: PriceSheet | null;
  effectiveFrom?: string;
}

interface ChangeDialogProps {
  title: string;
  description: string;
  unit: Unit;
  initial: SheetValues;
  /** The words for each choice: a sheet, or the API's null. The first is chosen at the start. */
  choices: Partial<Record<"sheet" | "none", string>>;
  save: (change: SheetChange) => Promise<unknown>;
  onClose: () => void;
}

interface Values {
  choice: string;
  when: "now" | "later";
  effectiveFrom: string;
  prices: SheetValues;
  rates: SheetValues;
}

function startOf({ when, effectiveFrom }: Values): string | undefined {
  if (when === "now") return undefined;
  const start = new Date(effectiveFrom);
  if (start.getTime() > Date.now()) return start.toISOString();
  throw new SluiceError("invalid_request", "Choose a date and time to come", "effectiveFrom");
}

/** Replaces a sheet, now or at a time to come. */
export function ChangeDialog({ unit, initial, choices, save, ...dialog }: ChangeDialogProps): ReactNode {
  const name = `${unit}s` as const;
  const options = Object.keys(choices);
  const form = useForm<Values>({
    defaultValues: { choice: options[0], when: "now", effectiveFrom: "", [name]: initial },
  });
  const [choice, when] = useWatch({ control: form.control, name: ["choice", "when"] });
  return (
    <FormDialog
      wide
      {...dialog}
      submitLabel={when === "now" ? "Apply now" : "Schedule"}
      done={when === "now" ? `Changed the ${name}` : "Scheduled the change"}
      form={form}
      save={(values) =>
        save({
          effectiveFrom: startOf(values),
          sheet: choice === "sheet" ? sheetBody(values[name], name) : null,
        })
      }
    >
      <FieldRow columns={3}>
        {options.length > 1 && (
          <SelectField name="choice" label="Source">
            <LabelledOptions labels={choices} />
          </SelectField>
        )}
        <SelectField name="when" label="Takes effect">
          <option value="now">With the next call</option>
          <option value="later">At a set time</option>
        </SelectField>
        {when === "later" && (
          <TextField
            name="effectiveFrom"
            label="Date and time"
            type="datetime-local"
            hint={`In ${Intl.DateTimeFormat().resolvedOptions().timeZone}`}
          />
        )}
      </FieldRow>
      {choice === "sheet" && <SheetFields name={name} unit={unit} />}
    </FormDialog>
  );
}
