import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { api, hasCode } from "@/components/data/api";
import { countOf, formatCount } from "@/components/format/numbers";
import { FilePicker } from "@/components/forms/file-picker";
import { FormDialog } from "@/components/forms/form-dialog";
import { Notice } from "@/components/ui/notice";
import { Skeleton } from "@/components/ui/states";
import { hrefOf } from "@/lib/client/client";
import {
  importRoutes,
  type ImportSummary,
  MAX_IMPORT_MEGABYTES,
  MAX_IMPORT_ROWS,
} from "@/lib/contracts/imports";
import { ImportRows } from "./import-rows";

export function ImportDialog({ onClose }: { onClose: () => void }): ReactNode {
  const form = useForm();
  const [picked, setPicked] = useState<{ file: File; atMs: number }>();
  const preview = useQuery({
    queryKey: ["import", picked?.atMs],
    queryFn: () => {
      const { file } = picked!;
      if (file.size > importRoutes.previewImport.upload.maxBytes)
        throw new Error(`The file is over ${MAX_IMPORT_MEGABYTES} MB.`);
      return api.previewImport({ file });
    },
    enabled: Boolean(picked),
    // What is imported must be what was looked at, so nothing refreshes it unasked.
    staleTime: "static",
    gcTime: 0,
  });
  async function save(): Promise<ImportSummary> {
    if (!picked || !preview.data) throw new Error("Choose a file, and look at its preview first.");
    if (preview.data.counts.error > 0)
      throw new Error("Correct the rows with errors, then choose the file again.");
    return api
      .importTenants({ file: picked.file, headers: { "if-match": preview.data.digest } })
      .catch((error: unknown) => {
        if (hasCode(error, "conflict")) setPicked({ ...picked, atMs: Date.now() });
        throw error;
      });
  }
  const changing = preview.data && preview.data.counts.create + preview.data.counts.update;
  return (
    <FormDialog
      wide
      title="Import tenants"
      description={
        <>
          Creates new tenants and updates those that exist, all or none. An empty cell keeps what a tenant
          has.{" "}
          <a href={hrefOf("getImportTemplate", {})} className="rounded-sm font-medium text-accent underline">
            Download the template
          </a>
        </>
      }
      submitLabel={
        changing && !preview.data?.counts.error ? `Import ${countOf(changing, "tenant")}` : "Import"
      }
      form={form}
      save={save}
      done={({ counts }) =>
        `Created ${countOf(counts.create, "tenant")} and updated ${formatCount(counts.update)}`
      }
      onClose={onClose}
    >
      <FilePicker
        file={picked?.file}
        maxRows={MAX_IMPORT_ROWS}
        maxMegabytes={MAX_IMPORT_MEGABYTES}
        onPick={(file) => {
          form.clearErrors();
          setPicked({ file, atMs: Date.now() });
        }}
      />
      {preview.error && <Notice tone="bad">{preview.error.message}</Notice>}
      {preview.isLoading && <Skeleton className="h-40 w-full rounded-lg" />}
      {preview.data && <ImportRows key={preview.data.digest} preview={preview.data} />}
    </FormDialog>
  );
}
