import type { ReactNode } from "react";
import { DataPage } from "@/components/tenant-data/data-page";
import { PageHeader } from "@/components/shell/page-header";

export default function PortalData(): ReactNode {
  return (
    <>
      <PageHeader title="Your data" description="Take a copy of what is kept about you." />
      <DataPage />
    </>
  );
}
