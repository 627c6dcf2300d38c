"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import {
  countOf,
  formatBytes,
  formatCount,
  formatDuration,
  formatUptime,
  NONE,
} from "@/components/format/numbers";
import { formatDatedMinute } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { PageHeader } from "@/components/shell/page-header";
import { Badge } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { Fact } from "@/components/ui/facts";
import { Live } from "@/components/ui/live";
import { Notice } from "@/components/ui/notice";
import { Skeleton } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import type { AppliedMigration, LivingProcess, StoreState, System } from "@/lib/contracts/system";

interface StoreRow {
  name: string;
  state: (StoreState & { limitBytes?: number | null }) | null;
  troubled: boolean;
}

function storesOf(system: System): StoreRow[] {
  return (["postgres", "redis"] as const).map((store) => ({
    name: capitalise(store),
    state: system[store],
    troubled: system.problems.some(({ code }) => code.startsWith(store)),
  }));
}

function known({ state }: StoreRow, cell: (state: NonNullable<StoreRow["state"]>) => ReactNode): ReactNode {
  return state ? cell(state) : <Faint>{NONE}</Faint>;
}

function Health({ state, troubled }: StoreRow): ReactNode {
  if (!state) return <Badge tone="bad">Away</Badge>;
  return troubled ? <Badge tone="warn">Troubled</Badge> : <Badge tone="good">Healthy</Badge>;
}

const STORES: Column<StoreRow>[] = [
  { header: "Store", cell: ({ name }) => <span className="font-medium">{name}</span> },
  { header: "Health", cell: (row) => <Health {...row} /> },
  { header: "Version", from: "sm", cell: (row) => known(row, ({ version }) => version) },
  {
    header: "Connections",
    kind: "number",
    from: "md",
    cell: (row) => known(row, (each) => formatCount(each.connections)),
  },
  {
    header: "Latency",
    kind: "number",
    cell: (row) => known(row, ({ latencyMs }) => `${latencyMs.toFixed(1)} ms`),
  },
  {
    header: "Size",
    kind: "number",
    cell: (row) =>
      known(row, ({ bytes, limitBytes }) => (
        <>
          {formatBytes(bytes)} {limitBytes && <Faint>of {formatBytes(limitBytes)}</Faint>}
        </>
      )),
  },
];

function Jobs({ roles, failingJobs }: LivingProcess): ReactNode {
  if (!roles.includes("worker")) return <Faint>{NONE}</Faint>;
  if (failingJobs.length === 0) return <Badge tone="good">Working</Badge>;
  const list = failingJobs.map(({ name, since }) => `${name}, since ${formatDatedMinute(since)}`);
  return (
    <span title={list.join("\n")}>
      <Badge tone="bad">{failingJobs.length} failing</Badge>
    </span>
  );
}

const PROCESSES: Column<LivingProcess>[] = [
  {
    header: "Roles",
    cell: ({ roles }) => <span className="font-medium">{capitalise(roles.join(", "))}</span>,
  },
  { header: "Host", from: "sm", cell: ({ host }) => <Mono>{host}</Mono> },
  { header: "PID", width: "w-24", from: "lg", cell: ({ pid }) => <Mono>{String(pid)}</Mono> },
  { header: "Version", width: "w-24", from: "md", cell: ({ version }) => version },
  { header: "Jobs", width: "w-24", cell: (living) => <Jobs {...living} /> },
  {
    header: "Memory",
    width: "w-28",
    kind: "number",
    from: "md",
    cell: ({ memoryBytes }) => formatBytes(memoryBytes),
  },
  { header: "Uptime", width: "w-24", kind: "number", cell: ({ uptimeMs }) => formatUptime(uptimeMs) },
];

const MIGRATIONS: Column<AppliedMigration>[] = [
  { header: "Migration", cell: ({ name }) => <Mono>{name}</Mono> },
  { header: "Applied", width: "w-44", kind: "number", cell: ({ appliedAt }) => formatDatedMinute(appliedAt) },
];

const FIGURES: Record<string, (system: System) => ReactNode> = {
  "Journal lag": ({ journal }) => journal && formatDuration(journal.lagMs),
  "Calls to be booked": ({ journal }) =>
    journal && (
      <>
        {formatCount(journal.calls)} <Faint>of {formatCount(journal.cap)}</Faint>
      </>
    ),
  "Unpublished changes": ({ unpublishedChanges: count }) => (count === null ? null : formatCount(count)),
  Version: ({ version }) => version,
};

function Figures({ system }: { system: System | undefined }): ReactNode {
  return (
    <Card className="p-4">
      <dl className="grid grid-cols-2 gap-x-6 gap-y-4 md:grid-cols-4">
        {Object.entries(FIGURES).map(([label, figure]) => (
          <Fact key={label} label={label}>
            <span className="text-lg font-semibold tracking-tight">
              {system ? (figure(system) ?? <Faint>Unknown</Faint>) : <Skeleton />}
            </span>
          </Fact>
        ))}
      </dl>
    </Card>
  );
}

export function SystemPage(): ReactNode {
  const query = useQuery({
    queryKey: ["system"],
    queryFn: () => api.getSystem(),
    refetchInterval: LIVE_MS,
  });
  const { data, error } = query;
  const verdict = data && (data.ok ? "Healthy" : countOf(data.problems.length, "problem"));
  return (
    <>
      <PageHeader
        title="System"
        badges={data && !error && <Badge tone={data.ok ? "good" : "bad"}>{verdict}</Badge>}
        description="The journal, the stores and every living process of this installation."
        actions={<Live stalled={Boolean(error)} />}
      />
      {data && (error || !data.ok) && (
        <div className="flex flex-col gap-2">
          {error && <Notice tone="bad">{error.message} What follows is the last known state.</Notice>}
          {data.problems.map(({ code, message }) => (
            <Notice key={code} tone="bad">
              {message}
            </Notice>
          ))}
        </div>
      )}
      {(data || !error) && <Figures system={data} />}
      <Section title="Stores">
        <DataTable
          label="Stores"
          columns={STORES}
          query={{ ...query, data: data && { items: storesOf(data) } }}
          rowKey={({ name }) => name}
          empty={null}
        />
      </Section>
      <Section title="Processes">
        <DataTable
          label="Processes"
          columns={PROCESSES}
          query={{ ...query, data: data && { items: data.processes ?? [] } }}
          rowKey={({ id }) => id}
          empty={<NoRows>{data?.redis ? "None has reported yet" : "Unknown while Redis is away"}</NoRows>}
        />
      </Section>
      <Section title="Migrations">
        <DataTable
          label="Migrations"
          columns={MIGRATIONS}
          query={{ ...query, data: data && { items: data.migrations ?? [] } }}
          rowKey={({ name }) => name}
          empty={<NoRows>Unknown while Postgres is away</NoRows>}
        />
      </Section>
    </>
  );
}
