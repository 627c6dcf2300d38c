"use client";

import { createContext, type ReactNode, useContext, useMemo } from "react";
import { useInPortal } from "@/components/access/principal";
import { type CreditUnit, DOLLARS, type Money, moneyIn } from "@/lib/core/amounts";

const TenantsMoney = createContext(DOLLARS);

export function UnitProvider({
  unit,
  children,
}: {
  unit: CreditUnit | null;
  children: ReactNode;
}): ReactNode {
  return <TenantsMoney value={useMemo(() => moneyIn(unit), [unit])}>{children}</TenantsMoney>;
}

/** The credit unit in the portal, if the operator has named one, and dollars in the console. */
export function useMoney(): Money {
  const tenants = useContext(TenantsMoney);
  return useInPortal() ? tenants : DOLLARS;
}
