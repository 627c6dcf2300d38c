"use client";

import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { PageHeader } from "@/components/shell/page-header";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Section } from "@/components/ui/card";
import { InviteButton, OpenInvitations, PeopleTable } from "./team-tables";
import { membersOf } from "./teams";

export function Members(): ReactNode {
  const team = membersOf(useTenantId());
  return (
    <>
      {useInPortal() ? (
        <>
          <PageHeader
            title="Members"
            description="Who can open this portal, and what each may do."
            actions={<InviteButton team={team} />}
          />
          <PeopleTable team={team} />
        </>
      ) : (
        <Section title="Members" actions={<InviteButton quiet team={team} />}>
          <PeopleTable team={team} />
        </Section>
      )}
      <OpenInvitations team={team} />
    </>
  );
}
