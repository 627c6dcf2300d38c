import type { ReactNode } from "react";
import { readIfPermitted } from "@/app/signed-in";
import { FirstRunChecklist } from "@/components/first-run/checklist";
import { OverviewPage } from "@/components/overview/overview-page";
import { PageHeader } from "@/components/shell/page-header";
import { getFirstRun } from "@/lib/publishing/first-run";
import { reportsDb } from "@/lib/stores/postgres";

export default async function Overview(): Promise<ReactNode> {
  const firstRun = await readIfPermitted("preferences:write", () => getFirstRun(reportsDb()));
  return (
    <>
      <PageHeader title="Overview" description="How the business and the gateway are doing." />
      {firstRun && <FirstRunChecklist initial={firstRun} />}
      <OverviewPage />
    </>
  );
}
