"use client";

import { Ban, Building2, KeyRound, Pencil, Play, Plus } from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import { Permitted } from "@/components/access/principal";
import { GrantDialog } from "@/components/billing/grant-dialog";
import { hasCode } from "@/components/data/api";
import { useTenant } from "@/components/data/queries";
import { formatDate } from "@/components/format/times";
import { IssueKeyDialog } from "@/components/keys/issue-key-dialog";
import { NoAccess } from "@/components/shell/no-access";
import { PageHeader } from "@/components/shell/page-header";
import { TENANT } from "@/components/shell/pages";
import { SubTabs, Tabs } from "@/components/shell/tabs";
import { useSections } from "@/components/shell/use-sections";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Menu } from "@/components/ui/menu";
import { EmptyState, ErrorState } from "@/components/ui/states";
import { Mono } from "@/components/ui/text";
import type { Tenant } from "@/lib/contracts/tenants";
import { RenameDialog, ResumeDialog, SuspendDialog, type TenantDialogProps } from "./tenant-dialogs";
import { TenantStatus } from "./tenant-status";
import { useTenantId } from "./use-tenant-id";

function Actions({ tenant }: { tenant?: Tenant }): ReactNode {
  const [open, setOpen] = useState<{ Dialog: ComponentType<TenantDialogProps> }>();
  const opener = (Dialog: ComponentType<TenantDialogProps>) => () => setOpen({ Dialog });
  return (
    <>
      <Permitted to="keys:write">
        <Button onClick={opener(IssueKeyDialog)}>
          <KeyRound /> Issue key
        </Button>
      </Permitted>
      <Permitted to="billing:write">
        <Button variant="primary" onClick={opener(GrantDialog)}>
          <Plus /> Grant credit
        </Button>
      </Permitted>
      <Permitted to="tenants:write">
        <Menu
          outlined
          label="More actions"
          actions={[
            { label: "Rename", icon: Pencil, onSelect: opener(RenameDialog) },
            tenant?.suspended
              ? { label: "Resume", icon: Play, onSelect: opener(ResumeDialog) }
              : { label: "Suspend", icon: Ban, danger: true, onSelect: opener(SuspendDialog) },
          ]}
        />
      </Permitted>
      {open && tenant && <open.Dialog tenant={tenant} onClose={() => setOpen(undefined)} />}
    </>
  );
}

function NoSuchTenant({ id }: { id: string }): ReactNode {
  const back = (
    <Button asChild>
      <Link href="/tenants">Go to tenants</Link>
    </Button>
  );
  return (
    <EmptyState icon={Building2} title="Tenant not found" action={back}>
      No tenant has the ID {id}.
    </EmptyState>
  );
}

/** The header and tabs around each part of a tenant's page. The parts load beside it, not after it. */
export function TenantFrame({ name, children }: { name?: string | null; children: ReactNode }): ReactNode {
  const id = useTenantId();
  const query = useTenant(id);
  const { data: tenant, error } = query;
  const { links, allowed } = useSections(TENANT, `/tenants/${id}`);
  const current = links.find((link) => link.current);
  if (error && !tenant) {
    return (
      <Card>{hasCode(error, "not_found") ? <NoSuchTenant id={id} /> : <ErrorState query={query} />}</Card>
    );
  }
  return (
    <>
      <PageHeader
        title={(tenant ? tenant.name : name) ?? id}
        badges={tenant && <TenantStatus tenant={tenant} />}
        description={
          <>
            <Mono>{id}</Mono>
            {tenant && ` · Plan ${tenant.plan} · Created ${formatDate(tenant.createdAt)}`}
          </>
        }
        actions={<Actions tenant={tenant} />}
      />
      <Tabs label="Tenant" tabs={links} />
      {current && <SubTabs label={current.label} tabs={current.pages} />}
      {allowed ? children : <NoAccess />}
    </>
  );
}
