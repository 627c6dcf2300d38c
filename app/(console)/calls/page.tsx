import type { ReactNode } from "react";
import { CallLog } from "@/components/calls/call-log";
import { PageHeader } from "@/components/shell/page-header";

export default function Calls(): ReactNode {
  return (
    <>
      <PageHeader title="Calls" description="Every tenant's calls, and what explains each charge." />
      <CallLog />
    </>
  );
}
