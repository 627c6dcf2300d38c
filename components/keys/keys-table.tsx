"use client";

import { Ban, KeyRound, Pencil, RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatDate, formatDatedMinute, formatZonedMinute } from "@/components/format/times";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { type Column, DataTable } from "@/components/ui/data-table";
import { menuColumn } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint, LimitsText, Mono } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import type { Key } from "@/lib/contracts/keys";
import { ENDPOINT_KIND_LABELS } from "@/lib/core/scopes";
import { LAST_USED, NAME } from "./columns";
import { EditKeyDialog, RevokeKeyDialog, RotateKeyDialog } from "./key-dialogs";

function statusOf({ revokedAt, expiresAt, oldSecrets }: Key): ReactNode {
  if (revokedAt) return <Badge>Revoked</Badge>;
  if (expiresAt && Date.parse(expiresAt) <= Date.now()) return <Badge tone="warn">Expired</Badge>;
  if (oldSecrets.length === 0) return <Badge tone="good">Active</Badge>;
  const ends = oldSecrets
    .map(({ hint, until }) => `…${hint} works until ${formatZonedMinute(until)}`)
    .join("\n");
  return (
    <span title={ends}>
      <Badge tone="accent">Rotating</Badge>
    </span>
  );
}

function scopesOf({ models, endpoints }: Key): ReactNode {
  const text = [models?.join(", "), endpoints?.map((kind) => ENDPOINT_KIND_LABELS[kind]).join(", ")]
    .filter(Boolean)
    .join(" · ");
  return text ? <span title={text}>{text}</span> : <Faint>Everything</Faint>;
}

const COLUMNS: Column<Key>[] = [
  {
    ...NAME,
    width: "md:w-48",
    cell: (key) => (
      <div className="py-1.5 *:block *:truncate">
        {NAME.cell(key)}
        <Mono>{key.id}</Mono>
      </div>
    ),
  },
  { header: "Secret", width: "w-20", cell: ({ hint }) => <Mono>{`…${hint}`}</Mono> },
  { header: "Status", width: "w-24", cell: statusOf },
  { header: "Scopes", from: "md", cell: scopesOf },
  { header: "Limits", from: "lg", cell: ({ limits }) => <LimitsText limits={limits} none="Shared" /> },
  {
    header: "Expires",
    width: "w-28",
    from: "lg",
    kind: "number",
    cell: ({ expiresAt }) =>
      expiresAt ? (
        <span title={formatDatedMinute(expiresAt)}>{formatDate(expiresAt)}</span>
      ) : (
        <Faint>Never</Faint>
      ),
  },
  LAST_USED,
];

export function KeysTable(): ReactNode {
  const tenant = useTenantId();
  const mayWrite = useCan()("keys:write");
  const pages = usePages({
    key: ["keys", tenant],
    live: true,
    read: (query) => api.listKeys({ params: { tenant }, query }),
  });
  const [dialog, opener] = useDialog();
  const menu = menuColumn<Key>(
    ({ name }) => name,
    (existing) =>
      existing.revokedAt
        ? []
        : [
            { label: "Edit", icon: Pencil, onSelect: opener(EditKeyDialog, { tenant, existing }) },
            { label: "Rotate", icon: RefreshCw, onSelect: opener(RotateKeyDialog, { tenant, existing }) },
            {
              label: "Revoke",
              icon: Ban,
              danger: true,
              onSelect: opener(RevokeKeyDialog, { tenant, existing }),
            },
          ],
  );
  return (
    <>
      <DataTable
        label="Keys"
        columns={[...COLUMNS, mayWrite && menu]}
        {...pages}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={KeyRound} title="No keys yet">
            A key works with the SDKs of OpenAI, Anthropic and Gemini.
          </EmptyState>
        }
      />
      {dialog}
    </>
  );
}
