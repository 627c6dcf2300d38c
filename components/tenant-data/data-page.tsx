"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { DownloadLink } from "@/components/ui/download-link";
import { Notice } from "@/components/ui/notice";
import { ErrorState } from "@/components/ui/states";
import { hrefOf } from "@/lib/client/client";

const CARD = "flex flex-col items-start gap-3 p-5";
const HEADING = "text-[15px] font-semibold tracking-tight";

function EraseDialog({ tenant, onClose }: { tenant: string; onClose: () => void }): ReactNode {
  return (
    <FormDialog
      danger
      title={`Erase ${tenant}?`}
      description="Its keys stop working at once, and free credit is taken back. This cannot be undone, and the ID cannot be used again."
      submitLabel="Erase tenant"
      done={`Erasing ${tenant}`}
      form={useForm({ defaultValues: { confirm: "" } })}
      save={(body) => api.eraseTenant({ params: { tenant }, body })}
      onClose={onClose}
    >
      <TextField name="confirm" label={`Type ${tenant} to confirm`} autoComplete="off" />
    </FormDialog>
  );
}

function Erase({ tenant }: { tenant: string }): ReactNode {
  const [asking, setAsking] = useState(false);
  const mayErase = useCan()("erasures:write");
  const query = useQuery({
    queryKey: ["erasure", tenant],
    queryFn: () => api.getErasure({ params: { tenant } }),
    refetchInterval: LIVE_MS,
  });
  const { data, error } = query;
  return (
    <Card aria-label="Erase" className={CARD}>
      <h2 className={HEADING}>Erase</h2>
      <p className="text-muted">
        Removes its keys, people, files, batches, cases, end users, tags and names. Its ID, ledger, usage
        totals and the sums of its statements stay.
      </p>
      {error && !data && <ErrorState query={query} />}
      {data?.status === "erasing" && <Notice>It is being erased.</Notice>}
      {data?.finishedAt && <Notice>It was erased on {data.finishedAt.slice(0, 10)} (UTC).</Notice>}
      {mayErase && (data?.status ?? "none") === "none" && (
        <Button
          variant="danger"
          disabled={!data || data.obstacles.length > 0}
          onClick={() => setAsking(true)}
        >
          Erase tenant
        </Button>
      )}
      {data?.obstacles.map((obstacle) => (
        <Notice key={obstacle} tone="warn">
          {obstacle}
        </Notice>
      ))}
      {asking && <EraseDialog tenant={tenant} onClose={() => setAsking(false)} />}
    </Card>
  );
}

export function DataPage(): ReactNode {
  const tenant = useTenantId();
  const inPortal = useInPortal();
  return (
    <div className="grid items-start gap-4 md:grid-cols-2">
      <Card aria-label="Export" className={CARD}>
        <h2 className={HEADING}>Export</h2>
        <p className="text-muted">
          Calls, usage, the ledger, statements, cases, people, settings and batches, in one file of gzipped
          JSON Lines. It holds no secrets.
        </p>
        <div className="flex flex-wrap gap-2">
          <DownloadLink href={hrefOf("exportTenant", { params: { tenant }, query: { view: "tenant" } })}>
            Download archive
          </DownloadLink>
          {!inPortal && (
            <DownloadLink href={hrefOf("exportTenant", { params: { tenant }, query: {} })}>
              With our costs
            </DownloadLink>
          )}
        </div>
      </Card>
      {!inPortal && <Erase tenant={tenant} />}
    </div>
  );
}
