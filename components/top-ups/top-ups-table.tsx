import { useMutation } from "@tanstack/react-query";
import { Check, CreditCard, FileText, Flag, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useCan, useInPortal } from "@/components/access/principal";
import { DisputeDialog } from "@/components/cases/dispute";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { Amount, useMoney } from "@/components/format/use-money";
import { formatDatedMinute } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { Badge, type Tone } from "@/components/ui/badge";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Menu, type MenuAction } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint, TextLink } from "@/components/ui/text";
import type { TopUp, TopUpStatus } from "@/lib/contracts/top-ups";
import { formatPrice } from "@/lib/core/currencies";
import { ApproveDialog, DeclineDialog } from "./decision-dialogs";

const TONES: Record<TopUpStatus, Tone> = {
  requested: "accent",
  declined: "neutral",
  open: "neutral",
  processing: "accent",
  credited: "good",
  failed: "bad",
  expired: "neutral",
  withheld: "warn",
};
const SOURCES = { checkout: "Checkout", automatic: "Automatic", request: "Request" };

function Status({ status, price, refunded, disputed }: TopUp): ReactNode {
  if (disputed !== "0") return <Badge tone="bad">Charged back</Badge>;
  if (refunded !== "0") return <Badge tone="warn">{refunded === price ? "Refunded" : "Part refunded"}</Badge>;
  return <Badge tone={TONES[status]}>{status === "open" ? "Unpaid" : capitalise(status)}</Badge>;
}

function Details({ source, reversed, problem, note }: TopUp): ReactNode {
  const money = useMoney();
  const more = reversed === "0" ? (problem ?? note) : `${money.exact(reversed)} taken back`;
  return (
    <span title={more ?? undefined}>
      {SOURCES[source]} {more && <Faint>· {more}</Faint>}
    </span>
  );
}

const TENANT: Column<TopUp> = {
  header: "Tenant",
  width: "md:w-48",
  cell: ({ tenant }) => <TextLink href={`/tenants/${tenant}/top-ups`}>{tenant}</TextLink>,
};

const COLUMNS: Column<TopUp>[] = [
  {
    header: "Time",
    width: "w-44",
    from: "sm",
    cell: ({ createdAt }) => <span className="tabular-nums">{formatDatedMinute(createdAt)}</span>,
  },
  { header: "Status", width: "w-32", cell: (row) => <Status {...row} /> },
  { header: "Details", from: "lg", cell: (row) => <Details {...row} /> },
  {
    header: "Price",
    width: "w-28",
    from: "md",
    kind: "number",
    cell: ({ price, currency }) => formatPrice(price, currency),
  },
  { header: "Credit", width: "sm:w-40", kind: "number", cell: ({ credit }) => <Amount of={credit} /> },
];

interface ActionsProps {
  topUp: TopUp;
  onDecide: (approves: boolean) => void;
  onDispute: () => void;
}

function Actions({ topUp, onDecide, onDispute }: ActionsProps): ReactNode {
  const { id, tenant, status, source, hasInvoice } = topUp;
  const can = useCan(tenant);
  const inPortal = useInPortal();
  const { mutate: visit } = useMutation({
    mutationFn: (link: "getInvoiceLink" | "getCheckoutLink") => api[link]({ params: { tenant, topUp: id } }),
    onSuccess: ({ url }) => location.assign(url),
    onError: ({ message }) => toast.error(message),
  });
  const actions: MenuAction[] = [];
  if (hasInvoice)
    actions.push({ label: "View invoice", icon: FileText, onSelect: () => visit("getInvoiceLink") });
  if (status === "open" && source === "checkout" && can("top-ups:write"))
    actions.push({
      label: "Continue to payment",
      icon: CreditCard,
      onSelect: () => visit("getCheckoutLink"),
    });
  if (status === "requested" && can("billing:write") && !inPortal) {
    actions.push(
      { label: "Approve", icon: Check, onSelect: () => onDecide(true) },
      { label: "Decline", icon: X, danger: true, onSelect: () => onDecide(false) },
    );
  }
  if (status !== "requested" && can("cases:write"))
    actions.push({ label: inPortal ? "Dispute" : "Open a case", icon: Flag, onSelect: onDispute });
  return actions.length > 0 && <Menu label={`Actions for ${id}`} actions={actions} />;
}

/** Of all tenants, without `tenant`. */
export function TopUpsTable({ tenant, status }: { tenant?: string; status?: TopUpStatus }): ReactNode {
  const [deciding, setDeciding] = useState<{ topUp: TopUp; approves: boolean }>();
  const [disputed, setDisputed] = useState<TopUp>();
  const pages = usePages({
    key: ["top-ups", tenant ?? "", status ?? ""],
    limit: tenant ? 10 : undefined,
    live: true,
    read: (page) => {
      const query = { ...page, status };
      return tenant ? api.listTopUps({ params: { tenant }, query }) : api.listAllTopUps({ query });
    },
  });
  const actions: Column<TopUp> = {
    header: "Actions",
    kind: "actions",
    cell: (topUp) => (
      <Actions
        topUp={topUp}
        onDecide={(approves) => setDeciding({ topUp, approves })}
        onDispute={() => setDisputed(topUp)}
      />
    ),
  };
  const Decision = deciding?.approves ? ApproveDialog : DeclineDialog;
  return (
    <>
      <DataTable
        label="Top-ups"
        columns={[...(tenant ? [] : [TENANT]), ...COLUMNS, actions]}
        {...pages}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={CreditCard} title={status ? `No ${status} top-ups` : "No top-ups yet"}>
            Credit that is bought or requested appears here, with its invoice.
          </EmptyState>
        }
      />
      {disputed && (
        <DisputeDialog
          tenant={disputed.tenant}
          matter={{ topUp: disputed.id }}
          onClose={() => setDisputed(undefined)}
        />
      )}
      {deciding && <Decision topUp={deciding.topUp} onClose={() => setDeciding(undefined)} />}
    </>
  );
}
