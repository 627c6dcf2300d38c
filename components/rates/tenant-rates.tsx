"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { usePriceList } from "@/components/data/queries";
import { formatDatedMinute } from "@/components/format/times";
import { HistoryTable } from "@/components/sheets/history-table";
import { SheetCard } from "@/components/sheets/sheet-card";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { type Loadable, Pending } from "@/components/ui/states";
import type { Exception } from "@/lib/contracts/prices";
import { type ExceptionChange, ExceptionDialog } from "./exception-dialog";
import { PriceList } from "./price-list";

const NO_EXCEPTION = "The model's rates apply";

interface ExceptionsProps {
  query: Loadable<{ items: Exception[] }>;
  onChange: (change: ExceptionChange) => void;
}

function Exceptions({ query, onChange }: ExceptionsProps): ReactNode {
  const { data } = query;
  const tenant = useTenantId();
  if (!data) return <Pending query={query} className="h-11.5" />;
  if (data.items.length === 0) {
    return (
      <Card className="px-4 py-3 text-muted">
        None. To agree other rates with this tenant, use a model&apos;s menu above.
      </Card>
    );
  }
  return data.items.map(({ model, inForce, scheduled }) => (
    <SheetCard
      key={model}
      title={model}
      origin={inForce ? `Since ${formatDatedMinute(inForce.effectiveFrom)}, without markup` : ""}
      sheet={inForce?.sheet ?? null}
      filled={inForce?.filled}
      none={NO_EXCEPTION}
      scheduled={scheduled}
      cancel={(version) => api.cancelException({ params: { tenant, version } })}
      actions={
        <>
          <Button onClick={() => onChange({ model, ending: true })}>End</Button>
          <Button onClick={() => onChange({ model, rates: inForce?.sheet ?? scheduled[0]?.sheet })}>
            Change
          </Button>
        </>
      }
    />
  ));
}

export function TenantRates(): ReactNode {
  const tenant = useTenantId();
  const params = { tenant };
  const rates = usePriceList(tenant);
  const exceptions = useQuery({
    queryKey: ["exceptions", tenant],
    queryFn: () => api.listExceptions({ params }),
  });
  const [change, setChange] = useState<ExceptionChange>();
  return (
    <>
      <Section
        title="Price list"
        actions={<span className="text-xs text-faint">Per million tokens, markup included</span>}
      >
        <PriceList query={rates} onException={({ model, rates }) => setChange({ model, rates })} />
      </Section>
      {/* Drawn last, or the rows above would push it down as they arrive. */}
      {!rates.isPending && !exceptions.isPending && (
        <>
          <Section title="Exceptions">
            <Exceptions query={exceptions} onChange={setChange} />
          </Section>
          <Section title="History of exceptions">
            <HistoryTable
              queryKey={["exception history", tenant]}
              read={(query) => api.listExceptionHistory({ params: { tenant }, query })}
              subject={{ header: "Model", cell: ({ model }) => model }}
              none={NO_EXCEPTION}
            />
          </Section>
        </>
      )}
      {change && <ExceptionDialog {...change} onClose={() => setChange(undefined)} />}
    </>
  );
}
