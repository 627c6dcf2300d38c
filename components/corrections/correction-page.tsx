"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { countOf, formatCount } from "@/components/format/numbers";
import { formatPeriod } from "@/components/format/times";
import { routeLabel } from "@/components/sheets/classes";
import { SheetView } from "@/components/sheets/sheet-view";
import { PageHeader } from "@/components/shell/page-header";
import { Card, Section } from "@/components/ui/card";
import { Fact, Facts } from "@/components/ui/facts";
import { Meter } from "@/components/ui/meter";
import { Notice } from "@/components/ui/notice";
import { Pending } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { CorrectionDetail, Counts } from "@/lib/contracts/corrections";
import { Decisions } from "./decisions";
import { EffectsTable } from "./effects-table";
import { Difference, Status } from "./parts";

const PROGRESS_MS = 700;

const HANDLING: [keyof Counts, string][] = [
  ["agreed", "under rates agreed with the tenant: left alone"],
  ["observed", "observed, and never charged: left alone"],
  ["lost", "lost, and never charged: left alone"],
  ["ownKey", "on the tenant's own key: only the fee is priced anew"],
  ["refunded", "refunded in part or whole: the refund counts, and nothing is charged again"],
  ["corrected", "corrected before: starting from the corrected charge"],
];

function isWorking(correction: CorrectionDetail | undefined): boolean {
  return correction?.status === "previewing" || correction?.status === "posting";
}

function Summary({ correction }: { correction: CorrectionDetail }): ReactNode {
  const { totals, overcharged, undercharged, rates, route } = correction;
  const special = HANDLING.filter(([name]) => totals[name] > 0);
  return (
    <Card aria-label="Summary" className="divide-y *:p-4">
      <div>
        <Facts>
          {rates && (
            <>
              <Fact label="Charged">{formatMoney(totals.charged)}</Fact>
              <Fact label="Should have been">{formatMoney(totals.shouldBe)}</Fact>
              <Fact label="Difference">
                <Difference of={totals.difference} />
              </Fact>
              <Fact label="Calls changed">
                {formatCount(totals.changed)} <Faint>of {formatCount(totals.calls)}</Faint>
              </Fact>
              {Object.entries({ "Paid too much": overcharged, "Paid too little": undercharged }).map(
                ([label, side]) => (
                  <Fact key={label} label={label}>
                    {formatMoney(side.amount)} <Faint>by {countOf(side.tenants, "tenant")}</Faint>
                  </Fact>
                ),
              )}
            </>
          )}
          {route && (
            <>
              <Fact label="Our cost">{formatMoney(totals.cost)}</Fact>
              <Fact label="Should have cost">{formatMoney(totals.costShouldBe)}</Fact>
            </>
          )}
        </Facts>
      </div>
      {special.length > 0 && (
        <ul className="flex flex-col gap-1 text-muted">
          {special.map(([name, handling]) => (
            <li key={name}>
              <span className="font-medium text-ink">{countOf(totals[name], "call")}</span> {handling}.
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

export function CorrectionPage({ id }: { id: string }): ReactNode {
  const mayWrite = useCan()("corrections:write");
  const query = useQuery({
    queryKey: ["correction", id],
    queryFn: () => api.getCorrection({ params: { correction: id } }),
    refetchInterval: ({ state }) => isWorking(state.data) && PROGRESS_MS,
  });
  const { data: correction } = query;
  if (!correction) return <Pending query={query} className="h-96" />;
  const { model, tenant, status, rates, route, totals, staleTenants } = correction;
  return (
    <>
      <PageHeader
        title={`Correction of ${model}`}
        badges={<Status status={status} />}
        description={`${formatPeriod(correction)}${tenant ? `, for ${tenant}` : ""}. ${correction.note}`}
        actions={mayWrite && <Decisions correction={correction} />}
      />
      {isWorking(correction) && <Meter label="Progress" fraction={correction.progress} />}
      {totals.unpriced > 0 && (
        <Notice tone="warn">
          {countOf(totals.unpriced, "call")} used something that these rates have no price for, such as a mode
          or a fee.
        </Notice>
      )}
      {staleTenants > 0 && (
        <Notice tone="warn">
          {countOf(staleTenants, "tenant")} got no entry, because a refund came first. Preview again to
          correct the rest.
        </Notice>
      )}
      <Summary correction={correction} />
      {rates && (
        <>
          <Section title="By tenant">
            <EffectsTable id={id} status={status} />
          </Section>
          <Section title={tenant ? "The agreed rates" : "The right rates, before the markup"}>
            <SheetView framed sheet={rates} />
          </Section>
        </>
      )}
      {route && (
        <Section title={`The right prices of ${routeLabel(route)}`}>
          <SheetView framed sheet={route.prices} />
        </Section>
      )}
    </>
  );
}
