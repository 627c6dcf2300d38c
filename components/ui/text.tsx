import type { ReactNode } from "react";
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

export function LimitsText({ limits, none = "No limits" }: { limits: Limits; none?: string }): ReactNode {
  const text = formatLimits(limits);
  return text ? <span title={text}>{text}</span> : <Faint>{none}</Faint>;
}
