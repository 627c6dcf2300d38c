import type { ReactNode } from "react";
import { countOf, formatCompact, formatCount, formatDuration } from "@/components/format/numbers";
import { Badge } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { Meter } from "@/components/ui/meter";
import { type ProviderCapacity, USER_MINUTES } from "@/lib/contracts/capacity";
import { tokensOf } from "./hour-charts";

const TENANT: Column<{ tenant: string }> = {
  header: "Tenant",
  cell: ({ tenant }) => <RowLink href={`/tenants/${tenant}`}>{tenant}</RowLink>,
};

const LINE_COLUMNS: Column<ProviderCapacity["waiting"][number]>[] = [
  TENANT,
  {
    header: "Lane",
    width: "w-24",
    cell: ({ lane }) => (lane === "bulk" ? <Badge>Bulk</Badge> : <Badge tone="accent">Interactive</Badge>),
  },
  { header: "Calls", width: "w-16", kind: "number", cell: ({ calls }) => formatCount(calls) },
  { header: "Longest", width: "w-22", kind: "number", cell: ({ longestMs }) => formatDuration(longestMs) },
];

export function Users({ provider: { users, recent } }: { provider: ProviderCapacity }): ReactNode {
  const share = (user: (typeof users)[number]): ReactNode => (
    <Meter label="Share of tokens" fraction={tokensOf(user) / Math.max(tokensOf(recent), 1)} />
  );
  return (
    <Section
      title="Using it"
      actions={<span className="text-xs text-faint">Last {USER_MINUTES} minutes</span>}
    >
      <DataTable
        label="Using it"
        query={{ data: { items: users } }}
        rowKey={({ tenant }) => tenant}
        columns={[
          TENANT,
          { header: "Share", width: "w-36", cell: share },
          {
            header: "Attempts",
            width: "w-20",
            from: "sm",
            kind: "number",
            cell: (user) => formatCount(user.attempts),
          },
          { header: "Tokens", width: "w-20", kind: "number", cell: (user) => formatCompact(tokensOf(user)) },
        ]}
        empty={<NoRows>Nobody has used it lately</NoRows>}
      />
    </Section>
  );
}

export function Waiting({ provider: { waiting, waitingCalls } }: { provider: ProviderCapacity }): ReactNode {
  const total = waitingCalls > 0 && (
    <span className="text-xs text-faint">{countOf(waitingCalls, "call")} now</span>
  );
  return (
    <Section title="Waiting" actions={total}>
      <DataTable
        label="Waiting"
        query={{ data: { items: waiting } }}
        rowKey={({ tenant, lane }) => `${tenant} ${lane}`}
        columns={LINE_COLUMNS}
        empty={<NoRows>Nobody is waiting</NoRows>}
      />
    </Section>
  );
}
