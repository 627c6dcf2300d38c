"use client";

import { Activity } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useBrowserZone } from "@/components/charts/use-range";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { EmptyState } from "@/components/ui/states";
import { CallRows } from "./call-rows";
import { useCalls } from "./use-calls";

export function NoCalls(): ReactNode {
  return (
    <EmptyState icon={Activity} title="No calls yet">
      Each call appears here with its charge, moments after it ends.
    </EmptyState>
  );
}

/** A tenant's latest calls, among other things on a page. */
export function CallsTable({ limit }: { limit: number }): ReactNode {
  const [openId, open] = useQueryState("call", { defaultValue: "" });
  const { query } = useCalls({
    tenant: useTenantId(),
    name: "latest",
    filters: () => ({}),
    limit,
    live: !openId,
  });
  return <CallRows {...{ query, openId, open }} zone={useBrowserZone()} empty={<NoCalls />} />;
}
