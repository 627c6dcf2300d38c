"use client";

import { Banknote, Eraser, HandCoins } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { type ComponentType, type ReactNode, useState } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatMoney, formatMoneyBrief } from "@/components/format/money";
import { countOf } from "@/components/format/numbers";
import { formatDate } from "@/components/format/times";
import { PageHeader } from "@/components/shell/page-header";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Menu } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { Debt, Debts } from "@/lib/contracts/billing";
import { AmountMeter } from "./amount-meter";
import { type DebtDialogProps, PaymentDialog, WriteOffDialog } from "./finance-dialogs";

const hrefOf = ({ tenant }: Debt): string => `/tenants/${tenant}/billing`;

const COLUMNS: Column<Debt>[] = [
  {
    header: "Tenant",
    cell: (debt) => (
      <Link href={hrefOf(debt)} className="rounded-sm font-medium">
        {debt.name ?? debt.tenant}
      </Link>
    ),
  },
  {
    header: "Last payment",
    width: "w-32",
    from: "lg",
    cell: ({ lastPaymentAt }) => (lastPaymentAt ? formatDate(lastPaymentAt) : <Faint>None</Faint>),
  },
  {
    header: "Limit used",
    width: "w-48",
    from: "md",
    cell: ({ tenant, owed, creditLimit }) =>
      creditLimit === "0" ? (
        <Faint>Prepaid, and overdrawn</Faint>
      ) : (
        <AmountMeter label={`Limit used by ${tenant}`} used={owed} of={creditLimit} />
      ),
  },
  {
    header: "Credit limit",
    width: "w-32",
    from: "sm",
    kind: "number",
    cell: ({ creditLimit }) => formatMoney(creditLimit),
  },
  {
    header: "Owed",
    width: "w-36",
    kind: "number",
    cell: ({ owed }) => <span title={formatMoney(owed)}>{formatMoneyBrief(owed)}</span>,
  },
];

export function DebtsPage(): ReactNode {
  const router = useRouter();
  const mayWrite = useCan()("billing:write");
  const [open, setOpen] = useState<Debt & { Dialog: ComponentType<DebtDialogProps> }>();
  const pages = usePages({ key: ["debts"], read: (query) => api.listDebts({ query }) });
  const totals = pages.query.data as Debts | undefined;
  const menu = (debt: Debt): ReactNode =>
    mayWrite && (
      <Menu
        label={`Actions for ${debt.tenant}`}
        actions={[
          {
            label: "Record a payment",
            icon: Banknote,
            onSelect: () => setOpen({ ...debt, Dialog: PaymentDialog }),
          },
          {
            label: "Write off",
            icon: Eraser,
            danger: true,
            onSelect: () => setOpen({ ...debt, Dialog: WriteOffDialog }),
          },
        ]}
      />
    );
  return (
    <>
      <PageHeader
        title="Owed"
        description={`Booked charges that no grant has covered${totals?.count ? `: ${formatMoneyBrief(totals.owed)}, from ${countOf(totals.count, "tenant")}` : ""}.`}
      />
      <DataTable
        {...pages}
        label="Debts"
        columns={[...COLUMNS, { header: "Actions", kind: "actions", cell: menu }]}
        rowKey={({ tenant }) => tenant}
        onOpen={(debt) => router.push(hrefOf(debt))}
        empty={
          <EmptyState icon={HandCoins} title="Nobody owes anything">
            A postpaid tenant appears here once its charges exceed its credit.
          </EmptyState>
        }
      />
      {open && <open.Dialog tenant={open.tenant} owed={open.owed} onClose={() => setOpen(undefined)} />}
    </>
  );
}
