import type { ReactNode } from "react";
import { Meter } from "@/components/ui/meter";

const NEARLY_USED = 0.8;

/** How much of a budget or a credit limit is used. */
export function AmountMeter({ label, used, of }: { label: string; used: string; of: string }): ReactNode {
  const fraction = of === "0" ? 1 : Number(used) / Number(of);
  const tone = fraction >= 1 ? "bad" : fraction >= NEARLY_USED ? "warn" : "plain";
  return <Meter label={label} fraction={fraction} tone={tone} />;
}
