import type { ReactNode } from "react";
import { EntriesTable } from "@/components/billing/entries-table";
import { PageHeader } from "@/components/shell/page-header";

export default function PortalLedger(): ReactNode {
  return (
    <>
      <PageHeader title="Ledger" description="Every change to your balance. No entry is ever edited." />
      <EntriesTable />
    </>
  );
}
