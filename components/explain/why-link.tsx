import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import type { Range } from "@/components/charts/use-range";
import { TextLink } from "@/components/ui/text";
import { withSearch } from "@/components/usage/use-scope";

/** Only one tenant's charge can be explained. */
export function WhyLink({ range, tenant }: { range: Range; tenant: string | undefined }): ReactNode {
  const path = `${useInPortal() ? "/portal" : "/tenants"}/${tenant}/explanation`;
  return tenant && <TextLink href={withSearch(path, range.search)}>Why did this change?</TextLink>;
}
