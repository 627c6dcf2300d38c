import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { Amount } from "@/components/format/amounts";
import { countOf } from "@/components/format/numbers";
import { formatSecond } from "@/components/format/times";
import { useKeyName } from "@/components/keys/use-keys";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows, TableNote } from "@/components/ui/data-table";
import { Live } from "@/components/ui/live";
import { Mono } from "@/components/ui/text";
import type { HeldCall } from "@/lib/contracts/billing";

const PROVIDER: Column<HeldCall> = {
  header: "Provider",
  width: "w-32",
  from: "lg",
  cell: ({ provider }) => provider,
};

export function HeldCalls(): ReactNode {
  const tenant = useTenantId();
  const keyName = useKeyName(tenant);
  const query = useQuery({
    queryKey: ["holds", tenant],
    queryFn: () => api.listHolds({ params: { tenant } }),
    refetchInterval: LIVE_MS,
  });
  const { data } = query;
  const columns: Column<HeldCall>[] = [
    { header: "Model", cell: ({ model }) => model },
    ...(useInPortal() ? [] : [PROVIDER]),
    {
      header: "Key",
      width: "w-32",
      from: "md",
      cell: ({ key }) => keyName(key),
    },
    { header: "Call", width: "w-72", from: "lg", cell: ({ id }) => <Mono>{id}</Mono> },
    { header: "Started", width: "w-36", from: "sm", cell: ({ startedAt }) => formatSecond(startedAt) },
    { header: "Hold", width: "w-40", kind: "number", cell: ({ hold }) => <Amount of={hold} /> },
  ];
  const footer = data && (
    <TableNote>
      <Amount of={data.held} /> for {countOf(data.count, "call")}
      {data.count > data.items.length && `, of which these are the oldest ${data.items.length}`}. A hold is a
      call’s worst case, and is freed when it ends.
    </TableNote>
  );
  return (
    <Section title="Held right now" actions={<Live stalled={query.isError} />}>
      <DataTable
        label="Held calls"
        {...{ query, columns, footer }}
        rowKey={({ id }) => id}
        empty={<NoRows>No call in flight holds credit</NoRows>}
      />
    </Section>
  );
}
