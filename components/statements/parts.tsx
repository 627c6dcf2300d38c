import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { type CreditUnit, DOLLARS, type Money, moneyIn } from "@/lib/core/amounts";

/** In the portal a statement keeps the unit that it closed with, whatever the unit is now. */
export function moneyOf({ creditUnit }: { creditUnit: CreditUnit | null }, inPortal: boolean): Money {
  return inPortal ? moneyIn(creditUnit) : DOLLARS;
}

export function StatementStatus({ closedAt }: { closedAt: string | null }): ReactNode {
  return closedAt ? <Badge tone="good">Closed</Badge> : <Badge>Draft</Badge>;
}
