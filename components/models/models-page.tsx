"use client";

import { Box } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useModels } from "@/components/data/queries";
import { routeLabel } from "@/components/sheets/classes";
import { cacheNote, InAndOut, NextChange } from "@/components/sheets/sheet-summary";
import { CatalogPage } from "@/components/shell/catalog-page";
import { Badge } from "@/components/ui/badge";
import type { Column } from "@/components/ui/data-table";
import type { Model } from "@/lib/contracts/models";
import { type Differences, DifferencesNotice } from "./differences";
import { ModelEditor } from "./model-editor";

function Routes({ model }: { model: Model }): ReactNode {
  return (
    <ol className="flex flex-col gap-1.5 py-1">
      {model.routes.map((route) => (
        <li key={routeLabel(route)}>
          <p className="truncate">{routeLabel(route)}</p>
          <p className="text-xs text-muted">
            {route.prices ? <InAndOut sheet={route.prices} /> : <span className="text-warn">No price</span>}
            <NextChange scheduled={route.scheduledPrices} />
          </p>
        </li>
      ))}
    </ol>
  );
}

function Rates({ model }: { model: Model }): ReactNode {
  const { rates, routes, ratesFollow, defaultedRates, scheduledRates } = model;
  const priced = rates && routes.some((route) => route.prices);
  return (
    <div className="py-1 whitespace-normal">
      {priced ? <InAndOut sheet={rates} /> : <Badge tone="warn">No price</Badge>}
      <NextChange scheduled={scheduledRates} />
      <div className="text-xs text-faint">
        {!priced && <p>Calls to this model are refused</p>}
        {priced && <p>{ratesFollow ? `Follow ${routeLabel(ratesFollow)}` : "Set by hand"}</p>}
        {priced && <p>{cacheNote(defaultedRates, "rate")}</p>}
      </div>
    </div>
  );
}

const COLUMNS: Column<Model>[] = [
  { header: "Routes and prices", from: "sm", cell: (model) => <Routes model={model} /> },
  { header: "Rates", width: "md:w-96", cell: (model) => <Rates model={model} /> },
];

export function ModelsPage({ differences }: { differences?: Differences }): ReactNode {
  return (
    <CatalogPage
      kind="model"
      icon={Box}
      description="The names that tenants call. Prices are what you pay and rates what they pay, per million tokens."
      emptyText="Create a model to give tenants a name to call, served by one of your providers."
      query={useModels()}
      columns={COLUMNS}
      href={(id) => `/models/${encodeURIComponent(id)}`}
      notice={<DifferencesNotice initial={differences} />}
      editor={ModelEditor}
      deleteText="Calls to it are refused from now on. Past calls, with their prices and charges, are kept."
      remove={(model) => api.deleteModel({ params: { model } })}
    />
  );
}
