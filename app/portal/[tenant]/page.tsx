import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TenantOverview } from "@/components/overview/tenant-overview";
import { PageHeader } from "@/components/shell/page-header";

export const metadata: Metadata = { title: "Overview" };

export default function Overview(): ReactNode {
  return (
    <>
      <PageHeader title="Overview" description="Your account at a glance." />
      <TenantOverview />
    </>
  );
}
