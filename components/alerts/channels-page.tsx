"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Pencil, Plus, RefreshCw, Send, Trash2, Webhook } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { useCreating } from "@/components/shell/use-creating";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Menu } from "@/components/ui/menu";
import { labelsOf } from "@/components/ui/multi-select";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { Channel } from "@/lib/contracts/channels";
import { ChannelEditor, DeleteDialog, RotateDialog } from "./channel-dialogs";
import { DeliveryLog } from "./delivery-log";
import { Heading } from "./heading";
import { CHANNEL_LABELS, kindLabels, useOwner } from "./owner";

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
  const tenant = useOwner();
  const mayWrite = useCan()("channels:write");
  const [creating, setCreating] = useCreating("channels:write");
  const [open, setOpen] = useState<{ dialog: "edit" | "rotate" | "delete"; channel: Channel }>();
  const onClose = (): void => setOpen(undefined);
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
  const menu = (channel: Channel): ReactNode =>
    mayWrite && (
      <Menu
        label={`Actions for ${channel.id}`}
        actions={[
          { label: "Send a test", icon: Send, onSelect: () => testing.mutate(channel.id) },
          { label: "Edit", icon: Pencil, onSelect: () => setOpen({ dialog: "edit", channel }) },
          ...(channel.kind === "webhook"
            ? [
                {
                  label: "Rotate secret",
                  icon: RefreshCw,
                  onSelect: () => setOpen({ dialog: "rotate", channel }),
                },
              ]
            : []),
          {
            label: "Delete",
            icon: Trash2,
            danger: true,
            onSelect: () => setOpen({ dialog: "delete", channel }),
          },
        ]}
      />
    );
  return (
    <>
      <Heading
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
        columns={[...COLUMNS, { header: "Actions", kind: "actions", cell: menu }]}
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
      {open?.dialog === "edit" && <ChannelEditor channel={open.channel} onClose={onClose} />}
      {open?.dialog === "rotate" && <RotateDialog channel={open.channel.id} onClose={onClose} />}
      {open?.dialog === "delete" && <DeleteDialog channel={open.channel.id} onClose={onClose} />}
    </>
  );
}
