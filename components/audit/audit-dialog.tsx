import type { ReactNode } from "react";
import { NONE } from "@/components/format/numbers";
import { formatSecond } from "@/components/format/times";
import { formatActor } from "@/components/format/words";
import { TONES } from "@/components/ui/badge";
import { cn } from "@/components/ui/cn";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { Dialog, DialogBody } from "@/components/ui/dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { Faint } from "@/components/ui/text";
import type { AuditRow } from "@/lib/contracts/audit";
import { changedFields, type FieldChange } from "./differences";

const WRAPPED = "font-mono text-xs wrap-anywhere whitespace-normal";

function valueCell(text: string | undefined, tone: string): ReactNode {
  if (text === undefined) return <Faint>{NONE}</Faint>;
  return <span className={cn(WRAPPED, "rounded box-decoration-clone px-1 py-0.5", tone)}>{text}</span>;
}

const COLUMNS: Column<FieldChange>[] = [
  { header: "Field", cell: ({ field }) => <span className={WRAPPED}>{field}</span> },
  { header: "Before", cell: ({ before }) => valueCell(before, TONES.bad) },
  { header: "After", cell: ({ after }) => valueCell(after, TONES.good) },
];

export function AuditDialog({ row, onClose }: { row: AuditRow; onClose: () => void }): ReactNode {
  return (
    <Dialog wide title={row.action} description={row.subject} onClose={onClose}>
      <DialogBody>
        <Facts>
          <Fact label="Actor">{formatActor(row.actor)}</Fact>
          <Fact label="Time">{formatSecond(row.createdAt)}</Fact>
          <Fact label="Tenant">{row.tenant ?? NONE}</Fact>
        </Facts>
        <DataTable
          label="Changed fields"
          columns={COLUMNS}
          query={{ data: { items: changedFields(row) } }}
          rowKey={({ field }) => field}
          empty={<NoRows>No field that is recorded has changed.</NoRows>}
        />
      </DialogBody>
    </Dialog>
  );
}
