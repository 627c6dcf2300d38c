import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { readBrand, titleIn } from "@/app/naming";
import { SignedIn } from "@/app/signed-in";
import { PORTAL } from "@/components/shell/pages";
import { tenantParams } from "@/lib/contracts/tenants";

export const dynamic = "force-dynamic";

interface PortalLayoutProps {
  params: Promise<{ tenant: string }>;
  children: ReactNode;
}

export async function generateMetadata({ params }: PortalLayoutProps): Promise<Metadata> {
  return titleIn(PORTAL, `/portal/${(await params).tenant}`, (await readBrand()).name);
}

export default async function PortalLayout({ params, children }: PortalLayoutProps): Promise<ReactNode> {
  if (!tenantParams.safeParse(await params).success) notFound();
  return <SignedIn>{children}</SignedIn>;
}
