import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { useMoney } from "@/components/format/use-money";
import { formatLimits } from "@/components/format/words";
import type { Limits } from "@/lib/core/limits";

export function Faint({ children }: { children: ReactNode }): ReactNode {
  return <span className="font-normal text-faint">{children}</span>;
}

export function Mono({ children }: { children: string }): ReactNode {
  return (
    <span title={children} className="font-mono text-xs font-normal text-muted">
      {children}
    </span>
  );
}

export function TextLink(props: ComponentProps<typeof Link>): ReactNode {
  return (
    <Link
      {...props}
      className="rounded-sm font-medium whitespace-nowrap text-accent underline-offset-2 in-[p]:underline hover:underline"
    />
  );
}

/** An exact amount in a column. The zeros that only line it up recede. */
export function AlignedMoney({ amount }: { amount: string }): ReactNode {
  const { figure, padding, unit } = useMoney();
  return (
    <>
      {figure(amount)}
      <span aria-hidden className="text-faint max-sm:hidden">
        {padding(amount)}
      </span>
      {unit && <span className="text-xs text-faint max-sm:sr-only"> {unit.plural}</span>}
    </>
  );
}

export function LimitsText({ limits, none = "No limits" }: { limits: Limits; none?: string }): ReactNode {
  const text = formatLimits(limits);
  return text ? <span title={text}>{text}</span> : <Faint>{none}</Faint>;
}
