import type { ReactNode } from "react";
import { OwnKeys } from "@/components/own-keys/own-keys";
import { PageHeader } from "@/components/shell/page-header";

export default function PortalOwnKeys(): ReactNode {
  return (
    <>
      <PageHeader title="Own provider keys" description="Send calls to your own accounts at model vendors." />
      <OwnKeys />
    </>
  );
}
