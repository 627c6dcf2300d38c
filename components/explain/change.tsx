import type { ReactNode } from "react";
import { useMoney } from "@/components/format/use-money";
import { Faint } from "@/components/ui/text";

/** An amount with its sign. Pointing at it shows every digit. */
export function Change({ of }: { of: string }): ReactNode {
  const { brief, exact } = useMoney();
  if (of === "0") return <Faint>No change</Faint>;
  const [sign, size] = of.startsWith("-") ? ["−", of.slice(1)] : ["+", of];
  return <span title={sign + exact(size)}>{sign + brief(size)}</span>;
}
