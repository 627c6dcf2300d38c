import { useMutation } from "@tanstack/react-query";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatDuration, NONE } from "@/components/format/numbers";
import { formatSecond } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows, RowButton } from "@/components/ui/data-table";
import { Dialog, DialogBody, DialogFooter } from "@/components/ui/dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { Segmented } from "@/components/ui/segmented";
import { Faint, Mono } from "@/components/ui/text";
import type { Delivery } from "@/lib/contracts/channels";
import { CHANNEL_LABELS } from "./words";

const TONES = { pending: "warn", delivered: "good", failed: "bad" } as const;
const FILTERS = ["all", "pending", "failed"] as const;

const titleOf = ({ alert, event }: Delivery): string =>
  alert ? `${event === "alert.resolved" ? "Resolved: " : ""}${alert.title}` : "Test";
const statusOf = ({ status }: Delivery): ReactNode => (
  <Badge tone={TONES[status]}>{capitalise(status)}</Badge>
);

function DeliveryDialog({ delivery, onClose }: { delivery: Delivery; onClose: () => void }): ReactNode {
  const tenant = usePageTenant();
  const { id, kind, address, attempts, nextAttemptAt } = delivery;
  const retrying = useMutation({
    mutationFn: () =>
      tenant
        ? api.retryTenantDelivery({ params: { tenant, delivery: id } })
        : api.retryDelivery({ params: { delivery: id } }),
    onError: ({ message }) => toast.error(message),
  });
  return (
    <Dialog
      wide
      title={titleOf(delivery)}
      description={`${CHANNEL_LABELS[kind]} · ${address}`}
      onClose={onClose}
    >
      <DialogBody>
        <Facts>
          <Fact label="Status">{statusOf(delivery)}</Fact>
          <Fact label="Next attempt">{nextAttemptAt ? formatSecond(nextAttemptAt) : NONE}</Fact>
          <Fact label="ID">
            <Mono>{id}</Mono>
          </Fact>
        </Facts>
        <ol aria-label="Attempts" className="divide-y rounded-lg border empty:hidden">
          {attempts.map(({ at, status, error, durationMs }) => (
            <li key={at} className="flex flex-wrap gap-x-4 px-3 py-2 tabular-nums">
              <Faint>{formatSecond(at)}</Faint>
              <span className="min-w-40 flex-1">
                {error ?? (status ? `Answered ${status}.` : "The mail server took it.")}
              </span>
              <Faint>{formatDuration(durationMs)}</Faint>
            </li>
          ))}
        </ol>
      </DialogBody>
      <DialogFooter>
        <Button onClick={onClose}>Done</Button>
        <Permitted to="channels:write">
          <Button variant="primary" busy={retrying.isPending} onClick={() => retrying.mutate()}>
            {delivery.status === "delivered" ? "Send again" : "Retry now"}
          </Button>
        </Permitted>
      </DialogFooter>
    </Dialog>
  );
}

export function DeliveryLog(): ReactNode {
  const tenant = usePageTenant();
  const [filter, setFilter] = useQueryState("status", parseAsStringLiteral(FILTERS).withDefault("all"));
  const [open, setOpen] = useState<Delivery>();
  const status = filter === "all" ? undefined : filter;
  const pages = usePages({
    key: ["deliveries", tenant ?? "", filter],
    live: true,
    read: (query) =>
      tenant
        ? api.listTenantDeliveries({ params: { tenant }, query: { ...query, status } })
        : api.listDeliveries({ query: { ...query, status } }),
  });
  const columns: Column<Delivery>[] = [
    {
      header: "Message",
      cell: (row) => (
        <>
          <RowButton onClick={() => setOpen(row)}>{titleOf(row)}</RowButton>{" "}
          {!tenant && <Faint>{row.alert?.tenant}</Faint>}
        </>
      ),
    },
    { header: "To", width: "w-48", from: "sm", cell: ({ channel, address }) => channel ?? address },
    { header: "Status", width: "w-28", cell: statusOf },
    {
      header: "Attempts",
      width: "w-24",
      kind: "number",
      from: "lg",
      cell: ({ attempts }) => attempts.length,
    },
    {
      header: "Made",
      width: "w-40",
      from: "md",
      cell: ({ createdAt }) => <Faint>{formatSecond(createdAt)}</Faint>,
    },
  ];
  const options = FILTERS.map((value) => ({ value, label: capitalise(value) }));
  return (
    <Section
      title="Deliveries"
      actions={<Segmented label="Status" value={filter} options={options} onChange={setFilter} />}
    >
      <DataTable
        label="Deliveries"
        columns={columns}
        {...pages}
        rowKey={({ id }) => id}
        onOpen={setOpen}
        empty={<NoRows>None in the last 30 days</NoRows>}
      />
      {open && (
        <DeliveryDialog
          delivery={pages.query.data?.items.find(({ id }) => id === open.id) ?? open}
          onClose={() => setOpen(undefined)}
        />
      )}
    </Section>
  );
}
