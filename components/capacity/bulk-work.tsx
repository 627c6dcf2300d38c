import { useQuery } from "@tanstack/react-query";
import { CircleX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan } from "@/components/access/principal";
import { CancelDialog, isCancellable, leadingColumns, titleOf } from "@/components/batches/parts";
import { causeOfPause } from "@/components/batches/standing";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { Amount } from "@/components/format/amounts";
import { formatCount, NONE } from "@/components/format/numbers";
import { IconButton } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows, TableNote } from "@/components/ui/data-table";
import { Fact, Facts } from "@/components/ui/facts";
import { TextLink } from "@/components/ui/link";
import { Pending } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { Batch, BulkWork as Work } from "@/lib/contracts/batches";

function Where(batch: Batch): ReactNode {
  if (batch.status === "paused") return causeOfPause(batch);
  return batch.providers?.join(", ") || <Faint>{batch.status === "running" ? "In Sluice" : NONE}</Faint>;
}

const COLUMNS: Column<Batch>[] = [
  {
    header: "Tenant",
    from: "md",
    cell: ({ tenant }) => <TextLink href={`/tenants/${tenant}/batches`}>{tenant}</TextLink>,
  },
  ...leadingColumns(({ tenant, id }) => `/tenants/${tenant}/batches/${id}`),
  { header: "Where it stands", from: "lg", cell: Where },
  {
    header: "Held",
    width: "w-24",
    from: "lg",
    kind: "number",
    cell: ({ held }) => <Amount of={held} style="brief" />,
  },
];

function Totals({ open, paused, waiting, held, providers }: Work): ReactNode {
  return (
    <Card className="p-4">
      <Facts>
        <Fact label="Open batches">
          {formatCount(open)}
          {paused > 0 && <Faint> · {formatCount(paused)} paused</Faint>}
        </Fact>
        <Fact label="Lines waiting in Sluice">{formatCount(waiting)}</Fact>
        <Fact label="Held for lines at providers">
          <Amount of={held} style="brief" />
        </Fact>
        {providers.map(({ provider, lines, answered }) => (
          <Fact key={provider} label={`Lines at ${provider}`}>
            {formatCount(lines)} <Faint>· {formatCount(answered)} answered</Faint>
          </Fact>
        ))}
      </Facts>
    </Card>
  );
}

export function BulkWork(): ReactNode {
  const query = useQuery({
    queryKey: ["bulk work"],
    queryFn: ({ signal }) => api.getBulkWork({ signal }),
    refetchInterval: LIVE_MS,
  });
  const { data } = query;
  const mayCancel = useCan()("batches:write");
  const [cancelling, setCancelling] = useState<Batch>();
  const cancel = (batch: Batch): ReactNode =>
    mayCancel &&
    isCancellable(batch) && (
      <IconButton label={`Cancel ${titleOf(batch)}`} onClick={() => setCancelling(batch)}>
        <CircleX />
      </IconButton>
    );
  if (!data)
    return (
      <Section title="Bulk work">
        <Pending query={query} className="h-20.5" />
      </Section>
    );
  return (
    <Section title="Bulk work">
      {data.open > 0 && <Totals {...data} />}
      <DataTable
        label="Open batches"
        query={query}
        rowKey={({ id }) => id}
        columns={[...COLUMNS, { header: "Actions", kind: "actions", cell: cancel }]}
        empty={<NoRows>No tenant has an open batch</NoRows>}
        footer={
          data.open > data.items.length && (
            <TableNote>The {data.items.length} with the most lines left</TableNote>
          )
        }
      />
      {cancelling && <CancelDialog batch={cancelling} onClose={() => setCancelling(undefined)} />}
    </Section>
  );
}
