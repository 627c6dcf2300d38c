"use client";

import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { useUrlState } from "@/components/data/use-url-state";
import { formatCount, formatDuration } from "@/components/format/numbers";
import { formatSecond } from "@/components/format/times";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { type Column, DataTable, RowButton } from "@/components/ui/data-table";
import { EmptyState } from "@/components/ui/states";
import { AlignedMoney, Faint } from "@/components/ui/text";
import type { Call } from "@/lib/contracts/calls";
import { inputTokens, outputTokens } from "@/lib/core/usage";
import { CallDialog } from "./call-dialog";
import { CallStatus } from "./call-status";

const COLUMNS: Column<Call>[] = [
  {
    header: "Model",
    from: "sm",
    cell: ({ model, attemptCount }) => (
      <>
        {model} {attemptCount > 1 && <Faint>· {attemptCount} attempts</Faint>}
      </>
    ),
  },
  { header: "Status", cell: (call) => <CallStatus call={call} /> },
  {
    header: "Tokens in",
    width: "w-24",
    from: "lg",
    kind: "number",
    cell: ({ usage }) => formatCount(inputTokens(usage)),
  },
  {
    header: "Tokens out",
    width: "w-24",
    from: "lg",
    kind: "number",
    cell: ({ usage }) => formatCount(outputTokens(usage)),
  },
  {
    header: "Latency",
    width: "w-24",
    from: "md",
    kind: "number",
    cell: ({ latencyMs }) => formatDuration(latencyMs),
  },
  {
    header: "Charge",
    width: "sm:w-36",
    kind: "number",
    cell: ({ charge }) => <AlignedMoney amount={charge} />,
  },
];

export function CallsTable({ limit }: { limit?: number }): ReactNode {
  const tenant = useTenantId();
  const [openId, open] = useUrlState("call");
  const pages = usePages({
    key: ["calls", tenant],
    limit,
    // Rows hold still behind an open call, so that closing it returns to the same place.
    live: !openId,
    read: (query) => api.listCalls({ params: { tenant }, query }),
  });
  const time = ({ id, startedAt }: Call): ReactNode => (
    <RowButton onClick={() => open(id)}>
      <span className="tabular-nums">{formatSecond(startedAt)}</span>
    </RowButton>
  );
  return (
    <>
      <DataTable
        label="Calls"
        columns={[{ header: "Time", width: "w-34", cell: time }, ...COLUMNS]}
        {...pages}
        rowKey={({ id }) => id}
        onOpen={({ id }) => open(id)}
        empty={
          <EmptyState icon={Activity} title="No calls yet">
            Issue a key and grant credit. Each call appears here with its charge, moments after it ends.
          </EmptyState>
        }
      />
      {openId && <CallDialog id={openId} onClose={() => open("")} />}
    </>
  );
}
