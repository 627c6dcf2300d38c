import type { ReactNode } from "react";
import { FirstRunChecklist } from "@/components/first-run/checklist";
import { OverviewPage } from "@/components/overview/overview-page";
import { PageHeader } from "@/components/shell/page-header";

export default function Overview(): ReactNode {
  return (
    <>
      <PageHeader title="Overview" description="How the business and the gateway are doing." />
      <FirstRunChecklist />
      <OverviewPage />
    </>
  );
}
