"use client";

import type { ReactNode } from "react";
import { usePriceList } from "@/components/data/queries";
import { useMoney } from "@/components/format/use-money";
import { PageHeader } from "@/components/shell/page-header";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { PriceList } from "./price-list";

export function PortalRates(): ReactNode {
  const tenant = useTenantId();
  const { rateUnit } = useMoney();
  const rates = usePriceList(tenant);
  return (
    <>
      <PageHeader
        title="Models and rates"
        description={`The models that you can call, in ${rateUnit}. Open one for all its rates.`}
      />
      <PriceList query={rates} />
    </>
  );
}
