import type { ReactNode } from "react";
import { GrantsTable } from "@/components/billing/grants-table";
import { PageHeader } from "@/components/shell/page-header";

export default function PortalGrants(): ReactNode {
  return (
    <>
      <PageHeader title="Grants" description="All the credit that you have been given, newest first." />
      <GrantsTable />
    </>
  );
}
