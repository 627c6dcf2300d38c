import { useMutation } from "@tanstack/react-query";
import { Check, CreditCard, FileText, Flag, X } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useCan, useInPortal } from "@/components/access/principal";
import { DisputeDialog } from "@/components/cases/dispute";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { Amount } from "@/components/format/amounts";
import { useMoney } from "@/components/format/use-money";
import { formatDatedMinute } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { Badge, type Tone } from "@/components/ui/badge";
import { type Column, DataTable } from "@/components/ui/data-table";
import { TextLink } from "@/components/ui/link";
import { menuColumn } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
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

function useMenu(): [ReactNode, Column<TopUp>] {
  const can = useCan();
  const inPortal = useInPortal();
  const [dialog, opener] = useDialog();
  const { mutate: visit } = useMutation({
    mutationFn: ({ link, topUp }: { link: "getInvoiceLink" | "getCheckoutLink"; topUp: TopUp }) =>
      api[link]({ params: { tenant: topUp.tenant, topUp: topUp.id } }),
    onSuccess: ({ url }) => location.assign(url),
    onError: ({ message }) => toast.error(message),
  });
  const menu = menuColumn<TopUp>(
    ({ id }) => id,
    (topUp) => {
      const { id, tenant, status, source, hasInvoice } = topUp;
      const payable = status === "open" && source === "checkout" && can("top-ups:write");
      const decidable = status === "requested" && can("billing:write") && !inPortal;
      const disputable = status !== "requested" && can("cases:write");
      return [
        hasInvoice && {
          label: "View invoice",
          icon: FileText,
          onSelect: () => visit({ link: "getInvoiceLink", topUp }),
        },
        payable && {
          label: "Continue to payment",
          icon: CreditCard,
          onSelect: () => visit({ link: "getCheckoutLink", topUp }),
        },
        decidable && { label: "Approve", icon: Check, onSelect: opener(ApproveDialog, { topUp }) },
        decidable && { label: "Decline", icon: X, danger: true, onSelect: opener(DeclineDialog, { topUp }) },
        disputable && {
          label: inPortal ? "Dispute" : "Open a case",
          icon: Flag,
          onSelect: opener(DisputeDialog, { tenant, matter: { topUp: id } }),
        },
      ];
    },
  );
  return [dialog, menu];
}

/** Of all tenants, without `tenant`. */
export function TopUpsTable({ tenant, status }: { tenant?: string; status?: TopUpStatus }): ReactNode {
  const [dialog, menu] = useMenu();
  const pages = usePages({
    key: ["top-ups", tenant ?? "", status ?? ""],
    limit: tenant ? 10 : undefined,
    live: true,
    read: (page) => {
      const query = { ...page, status };
      return tenant ? api.listTopUps({ params: { tenant }, query }) : api.listAllTopUps({ query });
    },
  });

  return (
    <>
      <DataTable
        label="Top-ups"
        columns={[!tenant && TENANT, ...COLUMNS, menu]}
        {...pages}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={CreditCard} title={status ? `No ${status} top-ups` : "No top-ups yet"}>
            Credit that is bought or requested appears here, with its invoice.
          </EmptyState>
        }
      />
      {dialog}
    </>
  );
}
