"use client";

import { Coins, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { Amount } from "@/components/format/amounts";
import { formatMoney } from "@/components/format/money";
import { NONE } from "@/components/format/numbers";
import { formatDate, formatDatedMinute } from "@/components/format/times";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { type Column, DataTable } from "@/components/ui/data-table";
import { menuColumn } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import type { Grant } from "@/lib/contracts/billing";
import { ReversalDialog } from "./finance-dialogs";
import { GRANT_LABELS } from "./words";

const hasExpired = ({ expiresAt }: Grant): boolean =>
  expiresAt !== null && Date.parse(expiresAt) <= Date.now();
const isOpen = (grant: Grant): boolean => grant.remaining !== "0" && !hasExpired(grant);

function Expiry({ grant }: { grant: Grant }): ReactNode {
  if (!grant.expiresAt) return <Faint>Never</Faint>;
  const text = formatDatedMinute(grant.expiresAt);
  return isOpen(grant) ? text : <Faint>{text}</Faint>;
}

const NAME: Column<Grant> = {
  header: "Grant",
  cell: (grant) => (
    <>
      <span className="font-medium">{GRANT_LABELS[grant.kind]}</span> <Mono>{`#${grant.entry}`}</Mono>
      {grant.expiresAt && <p className="text-xs text-faint sm:hidden">Until {formatDate(grant.expiresAt)}</p>}
    </>
  ),
};

const NOTED_NAME: Column<Grant> = {
  header: "Grant",
  cell: (grant) => (
    <>
      {NAME.cell(grant)}
      <p title={grant.note ?? undefined} className="truncate text-xs text-faint">
        {grant.note}
      </p>
    </>
  ),
};

const COLUMNS: Column<Grant>[] = [
  { header: "Granted", width: "w-28", from: "lg", cell: ({ startsAt }) => formatDate(startsAt) },
  { header: "Expires", width: "w-40", from: "sm", cell: (grant) => <Expiry grant={grant} /> },
  {
    header: "Paid",
    width: "w-28",
    from: "lg",
    kind: "number",
    // Money that changed hands, so dollars for tenants too.
    cell: ({ kind, paid }) =>
      kind === "bought" || kind === "payment" ? formatMoney(paid) : <Faint>{NONE}</Faint>,
  },
  {
    header: "Amount",
    width: "w-44",
    from: "md",
    kind: "number",
    cell: ({ amount }) => <Amount of={amount} />,
  },
  {
    header: "Left",
    width: "w-44",
    kind: "number",
    cell: (grant) => (isOpen(grant) ? <Amount of={grant.remaining} /> : <Faint>Nothing</Faint>),
  },
];

/** With `open`, only those that have credit left, in the order in which they will be spent. */
export function GrantsTable({ open }: { open?: boolean }): ReactNode {
  const tenant = useTenantId();
  const inPortal = useInPortal();
  const mayWrite = useCan()("billing:write") && !inPortal;
  const [dialog, opener] = useDialog();
  const pages = usePages({
    key: [open ? "open grants" : "grants", tenant],
    live: true,
    read: (query) => (open ? api.listOpenGrants : api.listGrants)({ params: { tenant }, query }),
  });
  const menu = menuColumn<Grant>(
    ({ entry }) => `grant ${entry}`,
    (grant) => [
      isOpen(grant) && {
        label: "Take back what is left",
        icon: Undo2,
        danger: true,
        onSelect: opener(ReversalDialog, { tenant, grant }),
      },
    ],
  );
  return (
    <>
      <DataTable
        {...pages}
        label="Grants"
        columns={[inPortal ? NAME : NOTED_NAME, ...COLUMNS, mayWrite && menu]}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={Coins} title={open ? "No credit left" : "No credit granted yet"}>
            A call starts only when credit, or a credit limit, covers its worst-case charge.
          </EmptyState>
        }
      />
      {dialog}
    </>
  );
}
