import type { ReactNode } from "react";
import { CallLog } from "@/components/calls/call-log";
import { PageHeader } from "@/components/shell/page-header";

export default function PortalCalls(): ReactNode {
  return (
    <>
      <PageHeader title="Calls" description="Open a call to see how its charge adds up." />
      <CallLog />
    </>
  );
}
