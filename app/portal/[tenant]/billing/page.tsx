import type { ReactNode } from "react";
import { BalancePage } from "@/components/billing/balance-page";
import { PageHeader } from "@/components/shell/page-header";
import { TopUpButton } from "@/components/top-ups/top-up-button";

export default function PortalBalance(): ReactNode {
  return (
    <>
      <PageHeader
        title="Balance"
        description="What you can spend, and how long it will last."
        actions={<TopUpButton />}
      />
      <BalancePage />
    </>
  );
}
