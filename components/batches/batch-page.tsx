"use client";

import { useQuery } from "@tanstack/react-query";
import { useParams } from "next/navigation";
import { type ReactNode, useState } from "react";
import { Permitted, useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { Amount } from "@/components/format/amounts";
import { countOf, formatCount } from "@/components/format/numbers";
import { formatDatedMinute } from "@/components/format/times";
import { useKeyName } from "@/components/keys/use-keys";
import { PageHeader } from "@/components/shell/page-header";
import { useTenantBase } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { DownloadLink } from "@/components/ui/download-link";
import { Fact, Facts } from "@/components/ui/facts";
import { TextLink } from "@/components/ui/link";
import { Pending } from "@/components/ui/states";
import { Mono } from "@/components/ui/text";
import { hrefOf } from "@/lib/client/client";
import { type Batch, endedLines } from "@/lib/contracts/batches";
import { BatchStatus, CancelDialog, isCancellable, type OfBatch, Progress, TimeLeft, titleOf } from "./parts";
import { Standing } from "./standing";

function ProgressCard({ batch }: OfBatch): ReactNode {
  const { lines, succeeded, errored, cancelled, expired, endedAt, held } = batch;
  return (
    <Card aria-label="Progress" className="flex flex-col gap-4 p-4">
      <Progress batch={batch} />
      <Facts>
        <Fact label="Succeeded">
          {formatCount(succeeded)} of {countOf(lines, "line")}
        </Fact>
        <Fact label="Errors">{formatCount(errored)}</Fact>
        {endedAt ? (
          <Fact label="Not run">{formatCount(cancelled + expired)}</Fact>
        ) : (
          <Fact label="Time left">
            <TimeLeft batch={batch} />
          </Fact>
        )}
        <Fact label={endedAt ? "Charge" : "Charge so far"}>
          <Amount of={batch.charge} />
        </Fact>
        {held !== "0" && (
          <Fact label="Held for lines under way">
            <Amount of={held} style="brief" />
          </Fact>
        )}
      </Facts>
    </Card>
  );
}

function keepingOf({ deleted, deletesAt }: Batch): string {
  if (deleted) return "Its prompts and answers have been deleted.";
  return deletesAt
    ? `Its prompts and answers will be deleted on ${formatDatedMinute(deletesAt)}.`
    : "They can be downloaded once the batch has ended.";
}

function Results({ batch }: OfBatch): ReactNode {
  const { tenant, id, endedAt, deleted, succeeded } = batch;
  const allowed = useCan()("batch-results:read");
  const href = (route: "getBatchResults" | "getBatchErrors", lines: number): string | undefined =>
    endedAt && !deleted && lines > 0 ? hrefOf(route, { params: { tenant, batch: id } }) : undefined;
  return (
    <Section title="Results">
      <Card className="flex flex-wrap items-center gap-2 p-4">
        <p className="min-w-0 flex-1 basis-64 text-muted">
          {allowed ? keepingOf(batch) : "Your role sees a batch's progress, and not its prompts or answers."}
        </p>
        {allowed && (
          <>
            <DownloadLink href={href("getBatchResults", succeeded)}>Results</DownloadLink>
            <DownloadLink href={href("getBatchErrors", endedLines(batch) - succeeded)}>Errors</DownloadLink>
          </>
        )}
      </Card>
    </Section>
  );
}

function Details({ batch }: OfBatch): ReactNode {
  const { id, key, createdAt, endedAt, providers = [] } = batch;
  const base = useTenantBase();
  const inPortal = useInPortal();
  const keyName = useKeyName(batch.tenant);
  return (
    <Section title="Details">
      <Card className="p-4">
        <Facts>
          <Fact label="Endpoint">
            <Mono>{batch.endpoint}</Mono>
          </Fact>
          <Fact label="Speed">{batch.sooner ? "Sooner, at ordinary rates" : "Within 24 hours"}</Fact>
          <Fact label="Key">{keyName(key)}</Fact>
          <Fact label="Created">{formatDatedMinute(createdAt)}</Fact>
          <Fact label={endedAt ? "Ended" : "Expires"}>{formatDatedMinute(endedAt ?? batch.expiresAt)}</Fact>
          <Permitted to="calls:read">
            <Fact label="Calls">
              <TextLink href={`${base}/calls?${new URLSearchParams({ tag: id })}`}>See its calls</TextLink>
            </Fact>
          </Permitted>
          {!inPortal && providers.length > 0 && <Fact label="Now at">{providers.join(", ")}</Fact>}
        </Facts>
      </Card>
    </Section>
  );
}

function CancelButton({ batch }: OfBatch): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Permitted to="batches:write">
      {isCancellable(batch) && <Button onClick={() => setOpen(true)}>Cancel batch</Button>}
      {open && <CancelDialog batch={batch} onClose={() => setOpen(false)} />}
    </Permitted>
  );
}

/** In the console, the page's heading is its tenant's. */
function Heading({ id, batch }: { id: string; batch?: Batch }): ReactNode {
  const title = batch ? titleOf(batch) : "Batch";
  const status = batch && <BatchStatus batch={batch} />;
  const cancel = batch && <CancelButton batch={batch} />;
  if (useInPortal()) return <PageHeader title={title} badges={status} description={id} actions={cancel} />;
  return (
    <div className="flex min-h-8 items-center gap-2.5">
      <h2 className="truncate text-[15px] font-semibold tracking-tight">{title}</h2>
      {status}
      <span className="max-sm:hidden">{batch?.name && <Mono>{id}</Mono>}</span>
      <span className="ml-auto">{cancel}</span>
    </div>
  );
}

export function BatchPage(): ReactNode {
  const params = useParams<{ tenant: string; batch: string }>();
  const query = useQuery({
    queryKey: ["batch", params.tenant, params.batch],
    queryFn: ({ signal }) => api.getBatch({ params, signal }),
    refetchInterval: ({ state }) => !state.data?.endedAt && LIVE_MS,
  });
  const { data } = query;
  return (
    <>
      <Heading id={params.batch} batch={data} />
      {data ? (
        <>
          <Standing batch={data} />
          {data.status !== "failed" && (
            <>
              <ProgressCard key={data.id} batch={data} />
              <Results batch={data} />
            </>
          )}
          <Details batch={data} />
        </>
      ) : (
        <Pending query={query} className="h-96" />
      )}
    </>
  );
}
