"use client";

import { useQuery } from "@tanstack/react-query";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { Amount } from "@/components/format/amounts";
import { PageHeader } from "@/components/shell/page-header";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Section } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { SECOND_MS } from "@/lib/core/time";
import { AutomaticSection } from "./automatic-section";
import { DetailsSection } from "./details-section";
import { TopUpButton } from "./top-up-button";
import { TopUpsTable } from "./top-ups-table";

/** For a buyer who has just come back from the checkout. */
function Outcome({ id }: { id: string }): ReactNode {
  const tenant = useTenantId();
  const { data: topUp, error } = useQuery({
    queryKey: ["top-up", tenant, id],
    queryFn: () => api.getTopUp({ params: { tenant, topUp: id } }),
    refetchInterval: ({ state }) => ["open", "processing"].includes(state.data?.status ?? "") && SECOND_MS,
  });
  if (error && !topUp) return <Notice tone="bad">{error.message}</Notice>;
  if (!topUp || topUp.status === "open") return <Notice>Waiting for Stripe to confirm the payment…</Notice>;
  if (topUp.status === "credited")
    return (
      <Notice tone="good">
        Thank you. <Amount of={topUp.credit} /> was added to your balance.
      </Notice>
    );
  if (topUp.status === "processing")
    return (
      <Notice tone="accent">
        Your bank may take some days. The credit is added when the payment arrives.
      </Notice>
    );
  return <Notice tone="bad">{topUp.problem ?? "The checkout expired before it was paid."}</Notice>;
}

export function TopUpsPage(): ReactNode {
  const inPortal = useInPortal();
  const [returned] = useQueryState("returned");
  return (
    <>
      {inPortal && (
        <PageHeader
          title="Top-ups"
          description="Add credit, and find your invoices."
          actions={<TopUpButton />}
        />
      )}
      {returned && (
        <div role="status">
          <Outcome id={returned} />
        </div>
      )}
      <div className="grid gap-6 xl:grid-cols-2">
        <DetailsSection />
        <AutomaticSection />
      </div>
      <Section title="History">
        <TopUpsTable tenant={useTenantId()} />
      </Section>
    </>
  );
}
