import { type LucideIcon, Pencil, Plus, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ComponentType, type ReactNode, useState } from "react";
import { useCan } from "@/components/access/principal";
import { capitalise } from "@/components/format/words";
import { ConfirmDialog, ReadOnly } from "@/components/forms/form-dialog";
import { Button } from "@/components/ui/button";
import { type Column, DataTable, RowButton } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { type MenuAction, menuColumn } from "@/components/ui/menu";
import { EmptyState, type Loadable } from "@/components/ui/states";
import { useDialog } from "@/components/ui/use-dialog";
import { PageHeader } from "./page-header";
import { useCreating } from "./use-creating";

export interface EditorProps<Row> {
  /** Left out to create one. */
  existing?: Row;
  onClose: () => void;
}

interface CatalogPageProps<Row> {
  kind: string;
  icon: LucideIcon;
  description: string;
  emptyText: string;
  query: Loadable<{ items: Row[] }>;
  /** Those between the id and the menu. */
  columns: Column<Row>[];
  editor: ComponentType<EditorProps<Row>>;
  deleteText: string;
  remove: (id: string) => Promise<unknown>;
  /** A row's own page. Without one, opening a row edits it. */
  href?: (id: string) => string;
  /** Further entries of a row's menu. */
  actions?: (row: Row) => MenuAction[];
  /** Goes above the list. */
  notice?: ReactNode;
}

/** A list whose rows are created, edited and deleted in dialogs: providers, models, plans. */
export function CatalogPage<Row extends { id: string }>(props: CatalogPageProps<Row>): ReactNode {
  const { kind, icon, description, emptyText, query, columns, editor: Editor, deleteText, remove } = props;
  const { href, actions, notice } = props;
  const router = useRouter();
  const mayWrite = useCan()("catalog:write");
  const [creating, setCreating] = useCreating("catalog:write");
  const [editing, edit] = useState<Row>();
  const [dialog, opener] = useDialog();
  const title = `${capitalise(kind)}s`;
  const menu = menuColumn<Row>(
    ({ id }) => id,
    (row) => [
      { label: "Edit", icon: Pencil, onSelect: () => edit(row) },
      ...(actions?.(row) ?? []),
      {
        label: "Delete",
        icon: Trash2,
        danger: true,
        onSelect: opener(ConfirmDialog, {
          title: `Delete ${row.id}?`,
          description: deleteText,
          submitLabel: `Delete ${kind}`,
          done: `Deleted the ${kind} ${row.id}`,
          save: () => remove(row.id),
        }),
      },
    ],
  );
  const name = (row: Row): ReactNode =>
    href ? (
      <RowLink href={href(row.id)}>{row.id}</RowLink>
    ) : (
      <RowButton onClick={() => edit(row)}>{row.id}</RowButton>
    );
  const create = mayWrite && (
    <Button variant="primary" onClick={() => setCreating(true)}>
      <Plus /> New {kind}
    </Button>
  );
  return (
    <>
      <PageHeader title={title} description={description} actions={create} />
      {notice}
      <DataTable
        label={title}
        query={query}
        rowKey={(row) => row.id}
        onOpen={href ? (row) => router.push(href(row.id)) : edit}
        columns={[{ header: capitalise(kind), cell: name }, ...columns, mayWrite && menu]}
        empty={
          <EmptyState icon={icon} title={`No ${kind}s yet`}>
            {emptyText}
          </EmptyState>
        }
      />
      {creating && <Editor onClose={() => setCreating(false)} />}
      {editing && (
        <ReadOnly value={!mayWrite}>
          <Editor existing={editing} onClose={() => edit(undefined)} />
        </ReadOnly>
      )}
      {dialog}
    </>
  );
}
