import type { ReactNode } from "react";
import { Cents } from "@/components/format/amounts";
import { Badge, type Tone } from "@/components/ui/badge";
import type { Column } from "@/components/ui/data-table";
import type { BillDay, BillStatus, Gap } from "@/lib/contracts/bills";

export const GAP_LABELS: Record<Gap["kind"], string> = {
  price: "Wrong price",
  estimates: "Estimated or lost calls",
  bypass: "Traffic that bypassed Sluice",
  unbilled: "Booked but not billed",
  adjustment: "Credits and taxes",
  rounding: "Rounding",
  unexplained: "Unexplained",
};

const STATUSES: Record<BillStatus, [string, Tone]> = {
  agrees: ["Agrees", "good"],
  tolerated: ["Within tolerance", "neutral"],
  differs: ["Differs", "bad"],
  open: ["Bill not final", "neutral"],
  missing: ["No bill", "neutral"],
};

export const dayHref = ({ provider, date }: Pick<BillDay, "provider" | "date">): string =>
  `/bills/${provider}/${date}`;

export function StatusBadge({ status }: { status: BillStatus }): ReactNode {
  const [label, tone] = STATUSES[status];
  return <Badge tone={tone}>{label}</Badge>;
}

type Amounts = Record<"billed" | "booked" | "difference", string | null>;

export function amountColumns<Row>(of: (row: Row) => Amounts | undefined): Column<Row>[] {
  const column = { kind: "number", width: "w-28" } as const;
  return [
    { ...column, header: "Billed", from: "sm", cell: (row) => <Cents of={of(row)?.billed ?? null} /> },
    { ...column, header: "Booked", from: "sm", cell: (row) => <Cents of={of(row)?.booked ?? null} /> },
    { ...column, header: "Difference", cell: (row) => <Cents signed of={of(row)?.difference ?? null} /> },
  ];
}
