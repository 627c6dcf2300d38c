import type { ReactNode } from "react";
import { SignedIn } from "@/app/signed-in";

export const dynamic = "force-dynamic";

interface PortalLayoutProps {
  params: Promise<{ tenant: string }>;
  children: ReactNode;
}

export default async function PortalLayout({ params, children }: PortalLayoutProps): Promise<ReactNode> {
  return <SignedIn tenant={(await params).tenant}>{children}</SignedIn>;
}
