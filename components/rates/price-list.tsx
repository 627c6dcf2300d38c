import { Box, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan, useInPortal } from "@/components/access/principal";
import { NONE } from "@/components/format/numbers";
import { useMoney } from "@/components/format/use-money";
import { CLASS_LABELS } from "@/components/format/words";
import { ScheduledSheet } from "@/components/sheets/sheet-card";
import { NextChange } from "@/components/sheets/sheet-summary";
import { SheetView } from "@/components/sheets/sheet-view";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { type Column, DataTable, RowButton } from "@/components/ui/data-table";
import { Dialog, DialogBody } from "@/components/ui/dialog";
import { menuColumn } from "@/components/ui/menu";
import { EmptyState, type Loadable } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { PricedClass } from "@/lib/contracts/documents";
import type { PriceListItem } from "@/lib/contracts/prices";

const NO_RATES = "No rates, so calls are refused";

function Rate({ of }: { of: string }): ReactNode {
  return useMoney().rate(of);
}

function rateColumn(of: PricedClass, from?: Column<PriceListItem>["from"]): Column<PriceListItem> {
  return {
    header: CLASS_LABELS[of],
    width: from ? "w-28" : "w-24",
    kind: "number",
    from,
    cell: ({ rates }) => (rates ? <Rate of={rates[of] ?? rates.input} /> : <Faint>{NONE}</Faint>),
  };
}

function basisOf({ source, markupPercent }: PriceListItem): string {
  if (source === "exception") return "Exception";
  return markupPercent === "0" ? "Model's rates" : `Model's rates + ${markupPercent}%`;
}

function Basis({ item }: { item: PriceListItem }): ReactNode {
  if (!item.rates) return <Badge tone="warn">No price</Badge>;
  return item.source === "exception" ? (
    <Badge tone="accent">{basisOf(item)}</Badge>
  ) : (
    <Faint>{basisOf(item)}</Faint>
  );
}

/** The portal's stand-in for the basis, which would give the markup away. */
const NOTE: Column<PriceListItem> = {
  header: "Note",
  from: "md",
  cell: (item) => (
    <>
      {!item.rates && <Badge tone="warn">Unavailable</Badge>}
      <NextChange scheduled={item.scheduled} />
    </>
  ),
};

const BASIS: Column<PriceListItem> = {
  header: "Basis",
  from: "md",
  cell: (item) => (
    <>
      <Basis item={item} />
      <NextChange scheduled={item.scheduled} />
    </>
  ),
};

const COLUMNS = [
  rateColumn("input"),
  rateColumn("output"),
  rateColumn("cacheRead", "lg"),
  rateColumn("cacheWrite", "lg"),
];

interface PriceListProps {
  query: Loadable<{ items: PriceListItem[] }>;
  onException?: (item: PriceListItem) => void;
}

export function PriceList({ query, onException }: PriceListProps): ReactNode {
  const tenant = useTenantId();
  const inPortal = useInPortal();
  const { rateUnit } = useMoney();
  const mayWrite = useCan()("catalog:write");
  const [open, setOpen] = useState<PriceListItem>();
  const menu =
    onException &&
    menuColumn<PriceListItem>(
      ({ model }) => model,
      (item) => [{ label: "Set an exception", icon: Pencil, onSelect: () => onException(item) }],
    );
  return (
    <>
      <DataTable
        label="Rates"
        query={query}
        rowKey={({ model }) => model}
        onOpen={setOpen}
        columns={[
          {
            header: "Model",
            cell: (item) => <RowButton onClick={() => setOpen(item)}>{item.model}</RowButton>,
          },
          inPortal ? NOTE : BASIS,
          ...COLUMNS,
          mayWrite && (menu ?? false),
        ]}
        empty={
          <EmptyState icon={Box} title="No models yet">
            Each model that the plan allows appears here with its rates.
          </EmptyState>
        }
      />
      {open && (
        <Dialog
          wide
          title={open.model}
          description={
            inPortal
              ? `What you pay, in ${rateUnit}`
              : `What ${tenant} pays per million tokens · ${basisOf(open)}`
          }
          onClose={() => setOpen(undefined)}
        >
          <DialogBody>
            {open.rates ? <SheetView framed sheet={open.rates} /> : <p className="text-muted">{NO_RATES}.</p>}
            {open.scheduled.map(({ effectiveFrom, rates }) => (
              <ScheduledSheet key={effectiveFrom} change={{ effectiveFrom, sheet: rates }} none={NO_RATES} />
            ))}
          </DialogBody>
        </Dialog>
      )}
    </>
  );
}
