"use client";

import { useQuery } from "@tanstack/react-query";
import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Permitted } from "@/components/access/principal";
import { NewCorrection } from "@/components/corrections/new-correction";
import { api } from "@/components/data/api";
import { DriftSection } from "@/components/drift/drift-section";
import { formatCount } from "@/components/format/numbers";
import { formatDate } from "@/components/format/times";
import { routeLabel } from "@/components/sheets/classes";
import { HistoryTable } from "@/components/sheets/history-table";
import { originOf } from "@/components/sheets/sheet-card";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Segmented } from "@/components/ui/segmented";
import { Pending, Skeleton } from "@/components/ui/states";
import type { Model } from "@/lib/contracts/models";
import { type Differences, DifferencesNotice } from "./differences";
import { ModelEditor } from "./model-editor";
import { PricesCard, RatesCard } from "./model-sheets";

const HISTORIES = [
  { value: "rates", label: "Rates" },
  { value: "prices", label: "Prices" },
] as const;
const PER_MILLION = <span className="text-xs text-faint">Per million tokens</span>;

function History({ model }: { model: string }): ReactNode {
  const [kind, setKind] = useState<"rates" | "prices">("rates");
  const shared = { queryKey: ["history", model, kind], none: "No price" };
  return (
    <Section
      title="History"
      actions={
        <div className="flex flex-wrap justify-end gap-2">
          <NewCorrection model={model} variant="ghost" />
          <Segmented label="History of" value={kind} options={HISTORIES} onChange={setKind} />
        </div>
      }
    >
      {kind === "rates" ? (
        <HistoryTable
          key={kind}
          {...shared}
          read={(query) => api.listRates({ params: { model }, query })}
          subject={{ header: "Source", cell: ({ follows }) => originOf({ follows }) }}
        />
      ) : (
        <HistoryTable
          key={kind}
          {...shared}
          read={(query) => api.listPrices({ params: { model }, query })}
          subject={{ header: "Route", cell: ({ route }) => routeLabel(route) }}
        />
      )}
    </Section>
  );
}

function factsOf({ maxOutputTokens, contextWindow, createdAt }: Model): string {
  return [
    `Up to ${formatCount(maxOutputTokens)} output tokens`,
    contextWindow && `Context window of ${formatCount(contextWindow)}`,
    `Created ${formatDate(createdAt)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function ModelPage({ id, differences }: { id: string; differences?: Differences }): ReactNode {
  const query = useQuery({ queryKey: ["model", id], queryFn: () => api.getModel({ params: { model: id } }) });
  const { data: model, error } = query;
  const [editing, setEditing] = useState(false);

  return (
    <>
      <PageHeader
        title={id}
        description={
          <span className="block max-sm:min-h-10">
            {model ? factsOf(model) : !error && <Skeleton className="w-72" />}
          </span>
        }
        actions={
          <Permitted to="catalog:write">
            <Button disabled={!model} onClick={() => setEditing(true)}>
              <Pencil /> Edit model
            </Button>
          </Permitted>
        }
      />
      {model ? (
        <>
          <Section title="Rates" actions={PER_MILLION}>
            <RatesCard model={model} />
          </Section>
          <Section title="Routes and prices" actions={PER_MILLION}>
            {model.routes.map((route) => (
              <PricesCard key={routeLabel(route)} model={model} route={route} />
            ))}
            <DifferencesNotice model={id} initial={differences} />
          </Section>
          <DriftSection model={id} />
          <History model={id} />
          {editing && <ModelEditor existing={model} onClose={() => setEditing(false)} />}
        </>
      ) : (
        <Pending query={query} className="h-96" />
      )}
    </>
  );
}
