import Link from "next/link";
import type { ReactNode } from "react";
import { Permitted } from "@/components/access/principal";
import { TenantOverview } from "@/components/overview/tenant-overview";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";

export default async function Overview({
  params,
}: {
  params: Promise<{ tenant: string }>;
}): Promise<ReactNode> {
  const { tenant } = await params;
  return (
    <>
      <PageHeader
        title="Overview"
        description="Your account at a glance."
        actions={
          <Permitted to="keys:read">
            <Button asChild>
              <Link href={`/portal/${tenant}/quick-start`}>Make a call</Link>
            </Button>
          </Permitted>
        }
      />
      <TenantOverview />
    </>
  );
}
