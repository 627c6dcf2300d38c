import type { ReactNode } from "react";
import { formatMoney } from "@/components/format/money";

const CENTS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

/** Lines up in a column. Pointing at it gives every digit. */
export function Cents({ of }: { of: string }): ReactNode {
  return <span title={formatMoney(of)}>{CENTS.format(of as Intl.StringNumericLiteral)}</span>;
}
