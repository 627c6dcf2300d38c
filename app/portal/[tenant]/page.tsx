import type { ReactNode } from "react";
import { TenantOverview } from "@/components/overview/tenant-overview";
import { PageHeader } from "@/components/shell/page-header";

export default function Overview(): ReactNode {
  return (
    <>
      <PageHeader title="Overview" description="Your account at a glance." />
      <TenantOverview />
    </>
  );
}
