import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { api } from "@/components/data/api";
import { useProviders } from "@/components/data/queries";
import { countOf } from "@/components/format/numbers";
import { IdField, SelectField } from "@/components/forms/fields";
import { FilePicker } from "@/components/forms/file-picker";
import { FormDialog } from "@/components/forms/form-dialog";
import { LabelledOptions } from "@/components/ui/controls";
import { FieldRow } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { type BillReading, type BillUpload, MAX_BILL_MEGABYTES, MAX_BILL_ROWS } from "@/lib/contracts/bills";
import { isSluiceError, type Problem } from "@/lib/core/errors";

const READINGS = {
  dateOrder: ["Dates", { dmy: "31/12/2027", mdy: "12/31/2027" }],
  decimalMark: ["Numbers", { point: "1,234.56", comma: "1.234,56" }],
  unit: ["Amounts", { dollars: "In dollars", cents: "In cents" }],
} as const;

function tell({ days, skippedLines, ignoredColumns }: BillUpload): void {
  const differing = days.filter(({ status }) => status === "differs").length;
  const skipped =
    skippedLines.length > 0 ? ` Left out ${countOf(skippedLines.length, "row")} of totals or notes.` : "";
  const ignored = ignoredColumns.length > 0 ? ` Not read: ${ignoredColumns.slice(0, 12).join(", ")}.` : "";
  toast.success(`Compared ${countOf(days.length, "day")}`, {
    description: `${differing || "None"} past the tolerance.${skipped}${ignored}`,
  });
}

export function UploadDialog({ provider, onClose }: { provider: string; onClose: () => void }): ReactNode {
  const form = useForm<BillReading & { provider: string }>({ defaultValues: { provider } });
  const [file, setFile] = useState<File>();
  const [problems, setProblems] = useState<Problem[]>([]);
  async function save({ provider, ...query }: BillReading & { provider: string }): Promise<BillUpload> {
    setProblems([]);
    if (!file) throw new Error("Choose a file first.");
    if (file.size > MAX_BILL_MEGABYTES * 2 ** 20)
      throw new Error(`The file is over ${MAX_BILL_MEGABYTES} MB.`);
    return api.uploadBill({ params: { provider }, query, file }).catch((error: unknown) => {
      if (!isSluiceError(error) || !error.problems) throw error;
      // The form has a field for what the API's message asks to be said in the query.
      setProblems(
        error.problems.map((each) => ({ ...each, message: each.message.split(". Say which")[0]! })),
      );
      throw Object.assign(error, { message: error.field ? "Choose one" : "Nothing was saved." });
    });
  }
  return (
    <FormDialog
      title="Upload a bill"
      description="A vendor's cost export, or any table with a date and an amount. It replaces the days that it names."
      submitLabel="Upload"
      form={form}
      save={save}
      onSaved={(upload) => {
        tell(upload);
        onClose();
      }}
      onClose={onClose}
    >
      <IdField name="provider" label="Provider" query={useProviders()} />
      <FilePicker
        file={file}
        maxRows={MAX_BILL_ROWS}
        maxMegabytes={MAX_BILL_MEGABYTES}
        onPick={(picked) => {
          form.clearErrors();
          setProblems([]);
          setFile(picked);
        }}
      />
      <FieldRow columns={3}>
        {Object.entries(READINGS).map(([name, [label, choices]]) => (
          <SelectField key={name} name={name} label={label}>
            <option value="">As in the file</option>
            <LabelledOptions labels={choices} />
          </SelectField>
        ))}
      </FieldRow>
      {problems.length > 0 && (
        <Notice tone="bad">
          <ul>
            {problems.map(({ field, message }) => (
              <li key={field}>{`${field} ${message}.`}</li>
            ))}
          </ul>
        </Notice>
      )}
    </FormDialog>
  );
}
