"use client";

import type { ReactNode } from "react";
import { PageHeader } from "@/components/shell/page-header";
import { IssueKeyButton } from "./issue-key-dialog";
import { KeysTable } from "./keys-table";

export function PortalKeys(): ReactNode {
  return (
    <>
      <PageHeader
        title="API keys"
        description="Give each application a key of its own, with only the scopes that it needs."
        actions={<IssueKeyButton />}
      />
      <KeysTable />
    </>
  );
}
