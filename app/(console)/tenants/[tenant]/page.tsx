import type { ReactNode } from "react";
import { TenantOverview } from "@/components/overview/tenant-overview";

export default function Overview(): ReactNode {
  return <TenantOverview />;
}
