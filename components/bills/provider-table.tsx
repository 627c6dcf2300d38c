import { KeyRound, RefreshCw, Trash2, Upload } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { countOf } from "@/components/format/numbers";
import { formatZonedMinute } from "@/components/format/times";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { Badge } from "@/components/ui/badge";
import { type Column, DataTable, NoRows, RowButton } from "@/components/ui/data-table";
import { menuColumn } from "@/components/ui/menu";
import { Notice } from "@/components/ui/notice";
import type { Loadable } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import type { ProviderBills } from "@/lib/contracts/bills";
import { amountColumns } from "./parts";
import { PullDialog, SourceDialog } from "./settings-dialogs";
import { UploadDialog } from "./upload-dialog";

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

interface ProviderTableProps {
  query: Loadable<{ items: ProviderBills[] }>;
  chosen: string;
  onChoose: (id: string) => void;
}

export function ProviderTable({ query, chosen, onChoose }: ProviderTableProps): ReactNode {
  const canWrite = useCan()("bills:write");
  const [dialog, opener] = useDialog();
  const menu = menuColumn<ProviderBills>(
    ({ id }) => id,
    (row) => [
      { label: "Upload a bill", icon: Upload, onSelect: opener(UploadDialog, { provider: row.id }) },
      row.source !== null && {
        label: "Pull now",
        icon: RefreshCw,
        onSelect: opener(PullDialog, { provider: row.id }),
      },
      row.pullable && {
        label: row.source ? "Edit pulling" : "Pull automatically",
        icon: KeyRound,
        onSelect: opener(SourceDialog, { provider: row }),
      },
      row.source !== null && {
        label: "Stop pulling",
        icon: Trash2,
        danger: true,
        onSelect: opener(ConfirmDialog, {
          title: `Stop pulling the bills of ${row.id}?`,
          description: "Its admin key is deleted. The bills that were pulled stay.",
          submitLabel: "Stop pulling",
          save: () => api.deleteBillSource({ params: { provider: row.id } }),
        }),
      },
    ],
  );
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
        columns={[...columns, canWrite && menu]}
        query={query}
        rowKey={({ id }) => id}
        currentKey={chosen}
        onOpen={({ id }) => onChoose(id)}
        empty={<NoRows>No providers yet</NoRows>}
      />
      {dialog}
    </>
  );
}
