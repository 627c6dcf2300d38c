"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Check, RotateCcw } from "lucide-react";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { Amount } from "@/components/format/amounts";
import { countOf } from "@/components/format/numbers";
import { formatDatedMinute, formatPeriod } from "@/components/format/times";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { DownloadLink } from "@/components/ui/download-link";
import { Fact } from "@/components/ui/facts";
import { TextLink } from "@/components/ui/link";
import { Pending } from "@/components/ui/states";
import { hrefOf } from "@/lib/client/client";
import type { CaseChange, CaseDetail } from "@/lib/contracts/cases";
import { Conversation } from "./conversation";
import { FrozenEvidence } from "./evidence";
import { OwnerSelect } from "./owner-select";
import { CaseStatus } from "./parts";
import { Refunds } from "./refunds";

interface PartProps {
  detail: CaseDetail;
  /** Where the tenant's pages lie. */
  base: string;
}

function useChange(id: string): { change: (body: CaseChange) => void; busy: boolean } {
  const { mutate, isPending } = useMutation({
    mutationFn: (body: CaseChange) => api.putCase({ params: { case: id }, body }),
    onError: ({ message }) => toast.error(message),
  });
  return { change: mutate, busy: isPending };
}

function StatusButton({ id, status }: CaseDetail): ReactNode {
  const { change, busy } = useChange(id);
  const resolved = status === "resolved";
  return (
    <Button busy={busy} onClick={() => change({ status: resolved ? "open" : "resolved" })}>
      {resolved ? <RotateCcw /> : <Check />} {resolved ? "Open again" : "Resolve"}
    </Button>
  );
}

function About({ detail: { period, topUp, callCount }, base }: PartProps): ReactNode {
  if (topUp) return <TextLink href={`${base}/top-ups`}>{topUp}</TextLink>;
  if (!period) return countOf(callCount, "call");
  return (
    <>
      {formatPeriod(period)}
      <br />
      <TextLink href={`${base}/calls?${new URLSearchParams(period)}`}>{countOf(callCount, "call")}</TextLink>
    </>
  );
}

function Details({ detail, base }: PartProps): ReactNode {
  const { id, tenant, amount, owner } = detail;
  const inPortal = useInPortal();
  const can = useCan(tenant);
  const { change } = useChange(id);
  const params = { tenant, case: id };

  return (
    <Section title="Details">
      <Card>
        <dl className="flex flex-col gap-4 p-4">
          {!inPortal && (
            <Fact label="Tenant">
              <TextLink href={base}>{tenant}</TextLink>
            </Fact>
          )}
          <Fact label="About">
            <About detail={detail} base={base} />
          </Fact>
          <Fact label="In dispute">
            <Amount of={amount} />
          </Fact>
          {!inPortal && (
            <Fact label="Owner">
              <OwnerSelect value={owner ?? ""} onChange={(value) => change({ owner: value || null })}>
                <option value="">Nobody</option>
              </OwnerSelect>
            </Fact>
          )}
        </dl>
        {can("calls:read") && (
          <div className="flex flex-wrap gap-2 border-t p-4">
            {can("billing:read") && (
              <DownloadLink href={hrefOf("exportEvidencePack", { params })}>Evidence pack</DownloadLink>
            )}
            <DownloadLink href={hrefOf("exportCaseCalls", { params })}>Calls as CSV</DownloadLink>
          </div>
        )}
      </Card>
    </Section>
  );
}

export function CasePage(): ReactNode {
  const params = useParams<{ tenant: string; case: string }>();
  const inPortal = useInPortal();
  const can = useCan();
  const query = useQuery({
    queryKey: ["case", params.case, inPortal],
    queryFn: () => (inPortal ? api.getTenantCase({ params }) : api.getCase({ params })),
    refetchInterval: LIVE_MS,
  });
  const { data: detail } = query;
  if (!detail) {
    return (
      <>
        <PageHeader title="Case" description={params.case} />
        <Pending query={query} className="h-96" />
      </>
    );
  }
  const base = `${inPortal ? "/portal" : "/tenants"}/${detail.tenant}`;
  return (
    <>
      <PageHeader
        title={detail.title}
        badges={<CaseStatus {...detail} />}
        description={`${detail.id} · Opened ${formatDatedMinute(detail.createdAt)}`}
        actions={!inPortal && <StatusButton {...detail} />}
      />
      <div className="grid items-start gap-6 lg:grid-cols-[minmax(0,1fr)_20rem]">
        <div className="flex min-w-0 flex-col gap-6 lg:order-last">
          <Details detail={detail} base={base} />
          <Refunds detail={detail} />
        </div>
        <div className="flex min-w-0 flex-col gap-6">
          <Conversation detail={detail} />
          {can("calls:read") && <FrozenEvidence detail={detail} base={base} />}
        </div>
      </div>
    </>
  );
}
