import type { ReactNode } from "react";
import type { Range } from "@/components/charts/use-range";
import { useTenantBase } from "@/components/tenants/use-tenant-id";
import { TextLink } from "@/components/ui/link";
import { withSearch } from "@/components/usage/use-scope";

/** Only one tenant's charge can be explained. */
export function WhyLink({ range, tenant }: { range: Range; tenant: string | undefined }): ReactNode {
  const path = `${useTenantBase(tenant)}/explanation`;
  return tenant && <TextLink href={withSearch(path, range.search)}>Why did this change?</TextLink>;
}
