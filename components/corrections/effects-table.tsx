import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatMoney } from "@/components/format/money";
import { formatCount } from "@/components/format/numbers";
import { Badge } from "@/components/ui/badge";
import { type Column, DataTable } from "@/components/ui/data-table";
import { RowLink, TextLink } from "@/components/ui/link";
import { Faint } from "@/components/ui/text";
import type { CorrectionDetail, Effect } from "@/lib/contracts/corrections";
import { Difference } from "./parts";

function outcomeOf({ tenant, outcome, entry }: Effect): ReactNode {
  if (outcome === "posted") return <TextLink href={`/tenants/${tenant}/ledger`}>#{entry}</TextLink>;
  if (outcome === "stale") return <Badge tone="warn">Left out</Badge>;
  return <Faint>{outcome === "waived" ? "Not charged" : outcome === "due" ? "Waiting" : "None"}</Faint>;
}

const MONEY = { width: "w-36", kind: "number" } as const;

const COLUMNS: Column<Effect>[] = [
  {
    header: "Tenant",
    cell: ({ tenant, name }) => <RowLink href={`/tenants/${tenant}`}>{name ?? tenant}</RowLink>,
  },
  {
    header: "Calls changed",
    ...MONEY,
    from: "lg",
    cell: ({ changed, calls }) => (
      <>
        {formatCount(changed)} <Faint>of {formatCount(calls)}</Faint>
      </>
    ),
  },
  { header: "Charged", ...MONEY, from: "md", cell: ({ charged }) => formatMoney(charged) },
  { header: "Should have been", ...MONEY, from: "md", cell: ({ shouldBe }) => formatMoney(shouldBe) },
  { header: "Difference", ...MONEY, cell: ({ difference }) => <Difference of={difference} /> },
  { header: "Entry", width: "w-28", from: "sm", kind: "number", cell: outcomeOf },
];

export function EffectsTable({ id, status }: Pick<CorrectionDetail, "id" | "status">): ReactNode {
  const pages = usePages({
    key: ["correction-effects", id, status],
    live: status === "previewing" || status === "posting",
    read: (query) => api.listCorrectionEffects({ params: { correction: id }, query }),
  });
  return (
    <DataTable
      {...pages}
      label="Effect by tenant"
      columns={COLUMNS}
      rowKey={({ tenant }) => tenant}
      empty={<p className="px-4 py-3 text-muted">No calls to this model were found in the span.</p>}
    />
  );
}
