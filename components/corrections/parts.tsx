import type { ReactNode } from "react";
import { formatMoney } from "@/components/format/money";
import { Badge, type Tone } from "@/components/ui/badge";
import { Faint } from "@/components/ui/text";
import type { Correction } from "@/lib/contracts/corrections";

const STATUSES: Record<Correction["status"], { label: string; tone: Tone }> = {
  previewing: { label: "Previewing", tone: "neutral" },
  ready: { label: "Not posted", tone: "accent" },
  posting: { label: "Posting", tone: "accent" },
  posted: { label: "Posted", tone: "good" },
  discarded: { label: "Discarded", tone: "neutral" },
};

export function Status({ status }: Pick<Correction, "status">): ReactNode {
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>;
}

export function Difference({ of }: { of: string }): ReactNode {
  return of === "0" ? <Faint>None</Faint> : `${of.startsWith("-") ? "" : "+"}${formatMoney(of)}`;
}
