"use client";

import { Ban, Plus, Terminal } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatDate, formatDatedMinute } from "@/components/format/times";
import { capitalise, formatActor } from "@/components/format/words";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { PageHeader } from "@/components/shell/page-header";
import { useCreating } from "@/components/shell/use-creating";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { type Column, DataTable } from "@/components/ui/data-table";
import { menuColumn } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import type { ApiToken } from "@/lib/contracts/tokens";
import { NewTokenDialog } from "./new-token-dialog";

const COLUMNS: Column<ApiToken>[] = [
  {
    header: "Name",
    cell: ({ name, hint, madeBy }) => (
      <>
        <p className="truncate font-medium">{name}</p>
        <p className="truncate text-xs text-faint">
          …{hint} · {formatActor(madeBy)}
        </p>
      </>
    ),
  },
  {
    header: "Status",
    width: "w-24",
    cell: ({ status }) => <Badge tone={status === "active" ? "good" : "neutral"}>{capitalise(status)}</Badge>,
  },
  { header: "Scopes", from: "md", cell: ({ scopes }) => <Mono>{scopes.join(" ")}</Mono> },
  {
    header: "Last used",
    width: "w-44",
    from: "sm",
    cell: ({ lastUsedAt }) => <Faint>{lastUsedAt ? formatDatedMinute(lastUsedAt) : "Never"}</Faint>,
  },
  {
    header: "Expires",
    width: "w-32",
    from: "lg",
    cell: ({ expiresAt }) => <Faint>{formatDate(expiresAt)}</Faint>,
  },
];

/** A tenant's tokens in its portal, and the operators' in the console. */
export function TokensPage(): ReactNode {
  const tenant = usePageTenant();
  const mayWrite = useCan()("tokens:write");
  const [creating, setCreating] = useCreating("tokens:write");
  const [dialog, opener] = useDialog();
  const pages = usePages({
    key: ["api-tokens", tenant ?? ""],
    read: (query) =>
      tenant ? api.listTenantTokens({ params: { tenant }, query }) : api.listTokens({ query }),
  });
  const revoke = (token: string): Promise<ApiToken> =>
    tenant ? api.revokeTenantToken({ params: { tenant, token } }) : api.revokeToken({ params: { token } });
  const menu = menuColumn<ApiToken>(
    ({ name }) => name,
    ({ id, name, status }) => [
      status === "active" && {
        label: "Revoke",
        icon: Ban,
        danger: true,
        onSelect: opener(ConfirmDialog, {
          title: `Revoke ${name}?`,
          description:
            "Its next request gets 401, and so do those of any tokens that it made. This cannot be undone.",
          submitLabel: "Revoke token",
          done: "Revoked the token",
          save: () => revoke(id),
        }),
      },
    ],
  );
  return (
    <>
      <PageHeader
        title="API tokens"
        description="For scripts that use the management API. A token can never do more than its maker."
        actions={
          mayWrite && (
            <Button variant="primary" onClick={() => setCreating(true)}>
              <Plus /> New token
            </Button>
          )
        }
      />
      <DataTable
        label="API tokens"
        columns={[...COLUMNS, mayWrite && menu]}
        {...pages}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={Terminal} title="No API tokens yet">
            A token lets a script do what these pages do, within the scopes that it is given.
          </EmptyState>
        }
      />
      {creating && <NewTokenDialog tenant={tenant} onClose={() => setCreating(false)} />}
      {dialog}
    </>
  );
}
