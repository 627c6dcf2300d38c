import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { titleIn } from "@/app/naming";
import { readIfPermitted } from "@/app/signed-in";
import { TENANT } from "@/components/shell/pages";
import { TenantFrame } from "@/components/tenants/tenant-frame";
import { tenantParams } from "@/lib/contracts/tenants";
import { getTenant } from "@/lib/tenants/tenants";

interface Props {
  params: Promise<{ tenant: string }>;
  children: ReactNode;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  const { tenant } = await params;
  return titleIn(TENANT, `/tenants/${tenant}`, `${tenant} · Sluice`);
}

export default async function TenantLayout({ params, children }: Props): Promise<ReactNode> {
  const id = (tenantParams.safeParse(await params).data ?? notFound()).tenant;
  const tenant = await readIfPermitted("tenants:read", () => getTenant(id));
  return <TenantFrame name={tenant?.name}>{children}</TenantFrame>;
}
