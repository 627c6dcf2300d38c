"use client";

import { History, Search } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { RangePicker } from "@/components/charts/range-picker";
import { useRange } from "@/components/charts/use-range";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { NONE } from "@/components/format/numbers";
import { formatActor } from "@/components/format/words";
import { PageHeader } from "@/components/shell/page-header";
import { Input, Options, Select } from "@/components/ui/controls";
import { type Column, DataTable, RowButton } from "@/components/ui/data-table";
import { EmptyState } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import { ENDPOINTS } from "@/lib/client/endpoints";
import type { AuditRow } from "@/lib/contracts/audit";
import { AuditDialog } from "./audit-dialog";
import { changedFields } from "./differences";

const ACTIONS = Object.values(ENDPOINTS).flatMap(({ action }) => action ?? []);

function summaryOf(row: AuditRow): string {
  if (!row.before) return "Created";
  if (!row.after) return "Deleted";
  return changedFields(row)
    .map(({ field, before = NONE, after = NONE }) => `${field}: ${before} → ${after}`)
    .join(" · ");
}

function columnsFor(timeZone: string, open: (row: AuditRow) => void): Column<AuditRow>[] {
  const format = new Intl.DateTimeFormat("en-US", {
    dateStyle: "medium",
    timeStyle: "short",
    hourCycle: "h23",
    timeZone,
  });
  return [
    {
      header: "Time",
      width: "w-38",
      cell: ({ createdAt }) => <span className="tabular-nums">{format.format(new Date(createdAt))}</span>,
    },
    {
      header: "Action",
      width: "md:w-36",
      cell: (row) => <RowButton onClick={() => open(row)}>{row.action}</RowButton>,
    },
    { header: "Actor", width: "w-44", from: "sm", cell: ({ actor }) => formatActor(actor) },
    { header: "Subject", from: "md", cell: ({ subject }) => <Mono>{subject}</Mono> },
    { header: "Change", from: "lg", cell: (row) => <Faint>{summaryOf(row)}</Faint> },
  ];
}

export function AuditPage(): ReactNode {
  const range = useRange("all");
  const [actor, setActor] = useQueryState("actor", { defaultValue: "" });
  const [action, setAction] = useQueryState("action", { defaultValue: "" });
  const [tenant, setTenant] = useQueryState("tenant", { defaultValue: "" });
  const [open, setOpen] = useState<AuditRow>();
  const filters = { actor, action, tenant: tenant.trim().toLowerCase() };
  const pages = usePages({
    key: ["audit", actor, action, tenant, range.key],
    read: (query) => api.listAudit({ query: { ...query, ...filters, ...range.span() } }),
  });
  const search = (label: string, value: string, set: (value: string) => void): ReactNode => (
    <Input
      type="search"
      aria-label={label}
      placeholder={label}
      leading={<Search />}
      className="min-w-36 flex-1 sm:max-w-56"
      value={value}
      onChange={({ target }) => set(target.value)}
    />
  );
  return (
    <>
      <PageHeader
        title="Audit log"
        description="Who changed what, and what it was before. Rows are never edited."
      />
      <div className="-mb-2 flex flex-wrap gap-2">
        {search("Actor or email", actor, setActor)}
        {search("Tenant ID", tenant, setTenant)}
        <Select
          aria-label="Action"
          className="mr-auto w-44"
          value={action}
          onChange={({ target }) => setAction(target.value)}
        >
          <option value="">All actions</option>
          <Options values={[...new Set([...ACTIONS, action])].filter(Boolean).sort()} />
        </Select>
        <RangePicker range={range} />
      </div>
      <DataTable
        label="Audit log"
        columns={columnsFor(range.tz, setOpen)}
        {...pages}
        rowKey={({ id }) => id}
        onOpen={setOpen}
        empty={
          <EmptyState icon={History} title="No change matches">
            An actor or a tenant must be typed in full.
          </EmptyState>
        }
      />
      {open && <AuditDialog row={open} onClose={() => setOpen(undefined)} />}
    </>
  );
}
