"use client";

import { useInPortal } from "@/components/access/principal";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { Section } from "@/components/ui/card";
import type { ReactNode } from "react";

interface PageHeaderProps {
  title: ReactNode;
  description: ReactNode;
  badges?: ReactNode;
  actions?: ReactNode;
}

export function PageHeader({ title, description, badges, actions }: PageHeaderProps): ReactNode {
  return (
    <header className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
      <div className="min-w-0 flex-1 basis-72">
        <div className="flex items-center gap-2.5">
          <h1 className="truncate text-[22px] leading-8 font-semibold tracking-tight">{title}</h1>
          {badges}
        </div>
        <p className="mt-0.5 wrap-anywhere text-muted">{description}</p>
      </div>
      <div className="flex gap-2">{actions}</div>
    </header>
  );
}

/** Under the tabs of a tenant's page in the console, which has its heading already. */
function useInTab(): boolean {
  const [tenant, inPortal] = [usePageTenant(), useInPortal()];
  return tenant !== undefined && !inPortal;
}

/** For what is a page in one place and a tenant's tab in another. The tab names it. */
export function PageOrTabHeader(props: PageHeaderProps): ReactNode {
  if (!useInTab()) return <PageHeader {...props} />;
  return (
    <div className="-mb-2 flex min-h-8 items-center justify-between gap-4">
      <p className="text-muted">{props.description}</p>
      {props.actions}
    </div>
  );
}

/** The same, for what keeps its title in a tab. */
export function PageOrSection({
  children,
  ...header
}: PageHeaderProps & { title: string; children: ReactNode }): ReactNode {
  return useInTab() ? (
    <Section title={header.title} actions={header.actions}>
      {children}
    </Section>
  ) : (
    <>
      <PageHeader {...header} />
      {children}
    </>
  );
}
