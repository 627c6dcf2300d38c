"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Pencil, Plus, RefreshCw, Send, Trash2, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { PageOrTabHeader } from "@/components/shell/page-header";
import { useCreating } from "@/components/shell/use-creating";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { type Column, DataTable } from "@/components/ui/data-table";
import { menuColumn } from "@/components/ui/menu";
import { labelsOf } from "@/components/ui/multi-select";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import type { Channel } from "@/lib/contracts/channels";
import { ChannelEditor, DeleteDialog, RotateDialog } from "./channel-dialogs";
import { DeliveryLog } from "./delivery-log";
import { CHANNEL_LABELS, kindLabels } from "./words";

const COLUMNS: Column<Channel>[] = [
  {
    header: "Channel",
    cell: ({ id, kind, url, to }) => (
      <>
        <p className="truncate font-medium">{id}</p>
        <p className="truncate text-xs text-faint">
          {CHANNEL_LABELS[kind]} · {url ?? to}
        </p>
      </>
    ),
  },
  {
    header: "Alerts",
    from: "md",
    cell: ({ kinds }) => <Faint>{labelsOf(kinds, { options: kindLabels(false) }) || "All kinds"}</Faint>,
  },
  {
    header: "Status",
    width: "w-20",
    cell: ({ enabled }) => <Badge tone={enabled ? "good" : "neutral"}>{enabled ? "On" : "Off"}</Badge>,
  },
];

export function ChannelsPage(): ReactNode {
  const tenant = usePageTenant();
  const mayWrite = useCan()("channels:write");
  const [creating, setCreating] = useCreating("channels:write");
  const [dialog, opener] = useDialog();
  const query = useQuery({
    queryKey: ["channels", tenant ?? ""],
    queryFn: () => (tenant ? api.listTenantChannels({ params: { tenant } }) : api.listChannels()),
  });
  const testing = useMutation({
    mutationFn: (channel: string) =>
      tenant
        ? api.testTenantChannel({ params: { tenant, channel } })
        : api.testChannel({ params: { channel } }),
    onSuccess: () => toast.success("The test is on its way. Its outcome shows under Deliveries."),
    onError: ({ message }) => toast.error(message),
  });
  const menu = menuColumn<Channel>(
    ({ id }) => id,
    (channel) => [
      { label: "Send a test", icon: Send, onSelect: () => testing.mutate(channel.id) },
      { label: "Edit", icon: Pencil, onSelect: opener(ChannelEditor, { channel }) },
      channel.kind === "webhook" && {
        label: "Rotate secret",
        icon: RefreshCw,
        onSelect: opener(RotateDialog, { channel: channel.id }),
      },
      {
        label: "Delete",
        icon: Trash2,
        danger: true,
        onSelect: opener(DeleteDialog, { channel: channel.id }),
      },
    ],
  );
  return (
    <>
      <PageOrTabHeader
        title="Channels"
        description={
          tenant
            ? "Where alerts are sent, beside the inbox."
            : "Where your alerts, and every tenant's, are sent."
        }
        actions={
          mayWrite && (
            <Button variant="primary" onClick={() => setCreating(true)}>
              <Plus /> New channel
            </Button>
          )
        }
      />
      <DataTable
        label="Channels"
        columns={[...COLUMNS, mayWrite && menu]}
        query={query}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={Webhook} title="No channels yet">
            A channel sends alerts to Slack, to a mail address, or to a signed webhook.
          </EmptyState>
        }
      />
      {!query.isPending && <DeliveryLog />}
      {creating && <ChannelEditor onClose={() => setCreating(false)} />}
      {dialog}
    </>
  );
}
