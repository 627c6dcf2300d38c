import type { ReactNode } from "react";
import { BalanceStrip } from "@/components/billing/balance-strip";
import { EntriesTable } from "@/components/billing/entries-table";

export default function Ledger(): ReactNode {
  return (
    <>
      <BalanceStrip />
      <EntriesTable />
    </>
  );
}
