import type { ReactNode } from "react";
import { PeriodPage } from "@/components/explain/period-page";
import { PageHeader } from "@/components/shell/page-header";

export default function Explanation(): ReactNode {
  return (
    <>
      <PageHeader
        title="Why it changed"
        description="A period's charge against an earlier one, cause by cause."
      />
      <PeriodPage />
    </>
  );
}
