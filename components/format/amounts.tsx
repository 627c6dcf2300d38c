"use client";

import type { ReactNode } from "react";
import { Faint } from "@/components/ui/text";
import { formatMoney } from "./money";
import { NONE } from "./numbers";
import { useMoney } from "./use-money";

const CENTS = { style: "currency", currency: "USD" } as const;
const PLAIN = new Intl.NumberFormat("en-US", CENTS);
const SIGNED = new Intl.NumberFormat("en-US", { ...CENTS, signDisplay: "exceptZero" });

// Pointing at an amount that is rounded shows every digit.

export function Amount({ of, style = "exact" }: { of: string; style?: "exact" | "brief" }): ReactNode {
  const { exact, brief } = useMoney();
  return style === "exact" ? exact(of) : <span title={exact(of)}>{brief(of)}</span>;
}

/** An exact amount in a column. The zeros that only line it up recede. */
export function AlignedAmount({ of }: { of: string }): ReactNode {
  const { figure, padding, unit } = useMoney();
  return (
    <>
      {figure(of)}
      <span aria-hidden className="text-faint max-sm:hidden">
        {padding(of)}
      </span>
      {unit && <span className="text-xs text-faint max-sm:sr-only"> {unit.plural}</span>}
    </>
  );
}

export function Change({ of }: { of: string }): ReactNode {
  const { brief, exact } = useMoney();
  if (of === "0") return <Faint>No change</Faint>;
  const [sign, size] = of.startsWith("-") ? ["−", of.slice(1)] : ["+", of];
  return <span title={sign + exact(size)}>{sign + brief(size)}</span>;
}

/** Dollars and cents, as bills and reports have them. */
export function Cents({ of, signed }: { of: string | null; signed?: boolean }): ReactNode {
  if (of === null) return <Faint>{NONE}</Faint>;
  const text = (signed ? SIGNED : PLAIN).format(of as Intl.StringNumericLiteral);
  return <span title={formatMoney(of)}>{signed && text === "$0.00" ? <Faint>{text}</Faint> : text}</span>;
}
