import { useMutation } from "@tanstack/react-query";
import { LoaderCircle } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { FilePicker } from "@/components/forms/file-picker";
import { FormDialog } from "@/components/forms/form-dialog";
import { useTenantBase, useTenantId } from "@/components/tenants/use-tenant-id";
import { Notice } from "@/components/ui/notice";
import { hrefOf } from "@/lib/client/client";
import type { Batch } from "@/lib/contracts/batches";
import { MOST_BATCH_BYTES, MOST_BATCH_LINES } from "@/lib/core/batches";
import { SluiceError } from "@/lib/core/errors";
import { cleanText } from "@/lib/core/text";
import { Estimate, type Speed } from "./estimate";

const MEGABYTES = MOST_BATCH_BYTES / 2 ** 20;
const LONGEST_NAME = 200;

export function NewBatchDialog({ onClose }: { onClose: () => void }): ReactNode {
  const tenant = useTenantId();
  const base = useTenantBase();

  const form = useForm({ defaultValues: { speed: "withinDay" as Speed } });
  // A file that starts no batch is not left to take up the tenant's room.
  const discard = useRef<() => void>(undefined);
  const check = useMutation({
    async mutationFn(file: File) {
      discard.current?.();
      form.clearErrors();
      if (file.size > MOST_BATCH_BYTES)
        throw new SluiceError(
          "too_large",
          `The file is over ${MEGABYTES} MB. Split it into several batches.`,
        );
      const stopping = new AbortController();
      const { signal } = stopping;
      discard.current = () => stopping.abort();
      const query = { name: cleanText(file.name, LONGEST_NAME) };
      const stored = await api.uploadBatchFile({ params: { tenant }, query, file, signal });
      const params = { tenant, file: stored.id };
      // If this fails, the file still goes when its time is up.
      signal.onabort = () => void api.deleteBatchFile({ params }).catch(() => {});
      return { stored, estimate: await api.estimateBatch({ params, signal }) };
    },
  });
  async function save({ speed }: { speed: Speed }): Promise<Batch> {
    if (!check.data)
      throw new SluiceError("invalid_request", check.isPending ? "Wait for the estimate." : "Choose a file.");
    const { stored, estimate } = check.data;
    if (estimate.badLines.length > 0) throw new SluiceError("invalid_request", "Correct the file first.");
    const body = { file: stored.id, name: stored.name, sooner: speed === "sooner" };
    return api.createBatch({ params: { tenant }, body });
  }
  return (
    <FormDialog
      wide
      title="New batch"
      description={
        <>
          One request a line, in OpenAI&apos;s batch format. Nothing runs until you have seen the estimate.{" "}
          <a
            download
            href={hrefOf("getBatchSample", { params: { tenant } })}
            className="text-accent underline"
          >
            Download a sample file
          </a>
        </>
      }
      submitLabel="Start batch"
      done="Started the batch"
      form={form}
      save={save}
      onSaved={onClose}
      leadsTo={({ id }) => `${base}/batches/${id}`}
      onClose={() => {
        discard.current?.();
        onClose();
      }}
    >
      <FilePicker
        format="JSON Lines"
        file={check.variables}
        maxRows={MOST_BATCH_LINES}
        maxMegabytes={MEGABYTES}
        onPick={check.mutate}
      />
      {check.isPending && (
        <p role="status" className="flex items-center gap-2 text-muted">
          <LoaderCircle className="size-3.5 animate-spin" /> Uploading and checking every line…
        </p>
      )}
      {check.error && <Notice tone="bad">{check.error.message}</Notice>}
      {check.data && <Estimate estimate={check.data.estimate} />}
    </FormDialog>
  );
}
