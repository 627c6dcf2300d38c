"use client";

import { Banknote, Eraser, HandCoins } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { Amount } from "@/components/format/amounts";
import { formatMoney, formatMoneyBrief } from "@/components/format/money";
import { countOf } from "@/components/format/numbers";
import { formatDate } from "@/components/format/times";
import { PageHeader } from "@/components/shell/page-header";
import { Badge } from "@/components/ui/badge";
import { type Column, DataTable } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { menuColumn } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import type { Debt, Debts } from "@/lib/contracts/billing";
import { AmountMeter } from "./amount-meter";
import { PaymentDialog, WriteOffDialog } from "./finance-dialogs";

const hrefOf = ({ tenant }: Debt): string => `/tenants/${tenant}/billing`;

const COLUMNS: Column<Debt>[] = [
  {
    header: "Tenant",
    cell: (debt) => <RowLink href={hrefOf(debt)}>{debt.name ?? debt.tenant}</RowLink>,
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
    cell: ({ owed }) => <Amount of={owed} style="brief" />,
  },
];

export function DebtsPage(): ReactNode {
  const router = useRouter();
  const mayWrite = useCan()("billing:write");
  const [dialog, opener] = useDialog();
  const pages = usePages({ key: ["debts"], read: (query) => api.listDebts({ query }) });
  const totals = pages.query.data as Debts | undefined;
  const menu = menuColumn<Debt>(
    ({ tenant }) => tenant,
    (debt) => [
      { label: "Record a payment", icon: Banknote, onSelect: opener(PaymentDialog, debt) },
      { label: "Write off", icon: Eraser, danger: true, onSelect: opener(WriteOffDialog, debt) },
    ],
  );
  return (
    <>
      <PageHeader
        title="Owed"
        description="Booked charges that no grant has covered."
        badges={
          totals?.count ? (
            <Badge>
              {formatMoneyBrief(totals.owed)}, from {countOf(totals.count, "tenant")}
            </Badge>
          ) : null
        }
      />
      <DataTable
        {...pages}
        label="Debts"
        columns={[...COLUMNS, mayWrite && menu]}
        rowKey={({ tenant }) => tenant}
        onOpen={(debt) => router.push(hrefOf(debt))}
        empty={
          <EmptyState icon={HandCoins} title="Nobody owes anything">
            A postpaid tenant appears here once its charges exceed its credit.
          </EmptyState>
        }
      />
      {dialog}
    </>
  );
}
