"use client";

import type { ReactNode } from "react";
import { PageHeader } from "@/components/shell/page-header";
import { InviteButton, OpenInvitations, PeopleTable } from "./team-tables";
import { OPERATORS } from "./teams";

export function PeoplePage(): ReactNode {
  return (
    <>
      <PageHeader
        title="People"
        description="Who can use this console. A tenant's members are on that tenant's page."
        actions={<InviteButton team={OPERATORS} />}
      />
      <PeopleTable team={OPERATORS} />
      <OpenInvitations team={OPERATORS} />
    </>
  );
}
