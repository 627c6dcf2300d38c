import type { ReactNode } from "react";
import { PageHeader } from "@/components/shell/page-header";
import { UsageExplorer } from "@/components/usage/usage-explorer";

export default function Usage(): ReactNode {
  return (
    <>
      <PageHeader title="Usage" description="Money, tokens, refusals and speed across all tenants." />
      <UsageExplorer />
    </>
  );
}
