import { KeyRound, RefreshCw, Trash2, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { countOf } from "@/components/format/numbers";
import { formatZonedMinute } from "@/components/format/times";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { Badge } from "@/components/ui/badge";
import { type Column, DataTable, NoRows, RowButton } from "@/components/ui/data-table";
import { Menu, type MenuAction } from "@/components/ui/menu";
import { Notice } from "@/components/ui/notice";
import type { Loadable } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { ProviderBills } from "@/lib/contracts/bills";
import { amountColumns } from "./parts";
import { PullDialog, SourceDialog } from "./settings-dialogs";
import { UploadDialog } from "./upload-dialog";

type Task = "upload" | "source" | "pull" | "forget";

function sourceText({ source, billedDays }: ProviderBills): ReactNode {
  if (!source) return billedDays > 0 ? "Uploaded" : <Faint>None yet</Faint>;
  if (source.failure) return <Badge tone="bad">Pull failed</Badge>;
  return source.pulledAt ? `Pulled ${formatZonedMinute(source.pulledAt)}` : "First pull under way";
}

function standing({ billedDays, differingDays }: ProviderBills): ReactNode {
  if (differingDays > 0)
    return (
      <Badge tone="bad">{`${countOf(differingDays, "day")} ${differingDays === 1 ? "differs" : "differ"}`}</Badge>
    );
  return billedDays > 0 && <Badge tone="good">No day differs</Badge>;
}

function actionsOf({ pullable, source }: ProviderBills, begin: (task: Task) => void): MenuAction[] {
  const all: [unknown, Task, Omit<MenuAction, "onSelect">][] = [
    [true, "upload", { label: "Upload a bill", icon: Upload }],
    [source, "pull", { label: "Pull now", icon: RefreshCw }],
    [pullable, "source", { label: source ? "Edit pulling" : "Pull automatically", icon: KeyRound }],
    [source, "forget", { label: "Stop pulling", icon: Trash2, danger: true }],
  ];
  return all.flatMap(([offered, task, action]) =>
    offered ? { ...action, onSelect: () => begin(task) } : [],
  );
}

interface ProviderTableProps {
  query: Loadable<{ items: ProviderBills[] }>;
  chosen: string;
  onChoose: (id: string) => void;
}

export function ProviderTable({ query, chosen, onChoose }: ProviderTableProps): ReactNode {
  const canWrite = useCan()("bills:write");
  const [open, setOpen] = useState<{ task: Task; row: ProviderBills }>();
  const close = (): void => setOpen(undefined);
  const menu: Column<ProviderBills> = {
    header: "Actions",
    kind: "actions",
    cell: (row) => (
      <Menu label={`Actions for ${row.id}`} actions={actionsOf(row, (task) => setOpen({ task, row }))} />
    ),
  };
  const columns: Column<ProviderBills>[] = [
    { header: "Provider", cell: ({ id }) => <RowButton onClick={() => onChoose(id)}>{id}</RowButton> },
    { header: "Status", width: "w-36", from: "md", cell: standing },
    {
      header: "Bills",
      width: "w-56",
      from: "lg",
      cell: (row) => <span className="text-muted">{sourceText(row)}</span>,
    },
    ...amountColumns((row: ProviderBills) => (row.billedDays > 0 ? row : undefined)),
    ...(canWrite ? [menu] : []),
  ];
  return (
    <>
      {query.data?.items.map(
        ({ id, source }) =>
          source?.failure && (
            <Notice key={id} tone="bad">
              The bills of {id} cannot be pulled. {source.failure}
            </Notice>
          ),
      )}
      <DataTable
        label="Providers"
        columns={columns}
        query={query}
        rowKey={({ id }) => id}
        currentKey={chosen}
        onOpen={({ id }) => onChoose(id)}
        empty={<NoRows>No providers yet</NoRows>}
      />
      {open?.task === "upload" && <UploadDialog provider={open.row.id} onClose={close} />}
      {open?.task === "source" && <SourceDialog provider={open.row} onClose={close} />}
      {open?.task === "pull" && <PullDialog provider={open.row.id} onClose={close} />}
      {open?.task === "forget" && (
        <ConfirmDialog
          title={`Stop pulling the bills of ${open.row.id}?`}
          description="Its admin key is deleted. The bills that were pulled stay."
          submitLabel="Stop pulling"
          save={() => api.deleteBillSource({ params: { provider: open.row.id } })}
          onClose={close}
        />
      )}
    </>
  );
}
