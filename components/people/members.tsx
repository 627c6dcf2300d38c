"use client";

import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { PageOrSection } from "@/components/shell/page-header";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { InviteButton, OpenInvitations, PeopleTable } from "./team-tables";
import { membersOf } from "./teams";

export function Members(): ReactNode {
  const team = membersOf(useTenantId());
  return (
    <>
      <PageOrSection
        title="Members"
        description="Who can open this portal, and what each may do."
        actions={<InviteButton quiet={!useInPortal()} team={team} />}
      >
        <PeopleTable team={team} />
      </PageOrSection>
      <OpenInvitations team={team} />
    </>
  );
}
