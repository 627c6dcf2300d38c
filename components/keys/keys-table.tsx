"use client";

import { Ban, KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatDate } from "@/components/format/times";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Menu } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint, LimitsText, Mono } from "@/components/ui/text";
import type { Key } from "@/lib/contracts/keys";

const COLUMNS: Column<Key>[] = [
  {
    header: "Name",
    cell: ({ name }) => (
      <span title={name} className="font-medium">
        {name}
      </span>
    ),
  },
  { header: "Secret", width: "w-20", cell: ({ hint }) => <Mono>{`…${hint}`}</Mono> },
  {
    header: "Status",
    width: "w-24",
    cell: ({ revokedAt }) => (revokedAt ? <Badge>Revoked</Badge> : <Badge tone="good">Active</Badge>),
  },
  { header: "ID", width: "w-44", from: "lg", cell: ({ id }) => <Mono>{id}</Mono> },
  { header: "Limits", from: "md", cell: ({ limits }) => <LimitsText limits={limits} none="The tenant's" /> },
  {
    header: "Issued",
    width: "w-32",
    from: "sm",
    kind: "number",
    cell: ({ createdAt }) => <Faint>{formatDate(createdAt)}</Faint>,
  },
];

export function KeysTable(): ReactNode {
  const tenant = useTenantId();
  const pages = usePages({
    key: ["keys", tenant],
    read: (query) => api.listKeys({ params: { tenant }, query }),
  });
  const [doomed, setDoomed] = useState<Key>();
  const menu = (key: Key): ReactNode =>
    !key.revokedAt && (
      <Menu
        label={`Actions for ${key.name}`}
        actions={[{ label: "Revoke", icon: Ban, danger: true, onSelect: () => setDoomed(key) }]}
      />
    );
  return (
    <>
      <DataTable
        label="Keys"
        columns={[...COLUMNS, { header: "Actions", kind: "actions", cell: menu }]}
        {...pages}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={KeyRound} title="No keys yet">
            Issue a key, and this tenant can call with the SDK that it already uses.
          </EmptyState>
        }
      />
      {doomed && (
        <ConfirmDialog
          title={`Revoke ${doomed.name}?`}
          description={`The next call with the key ending in ${doomed.hint} gets 401. This cannot be undone.`}
          submitLabel="Revoke key"
          done="Revoked the key"
          save={() => api.revokeKey({ params: { tenant, key: doomed.id } })}
          onClose={() => setDoomed(undefined)}
        />
      )}
    </>
  );
}
