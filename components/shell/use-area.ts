import { useInPortal, usePrincipal } from "@/components/access/principal";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { roleIn } from "@/lib/contracts/permissions";
import { CONSOLE, PORTAL } from "./pages";
import { type SectionLink, useSections } from "./use-sections";

/** The console, or one tenant's portal. */
export interface Area {
  /** Set in a portal. */
  tenant?: string;
  base: string;
  links: SectionLink[];
  /** Whether the page at this address may be shown. */
  allowed: boolean;
}

/** Someone who is no operator keeps their own portal's navigation, whatever address they open. */
export function useArea(): Area {
  const principal = usePrincipal();
  const named = usePageTenant();
  const asked = useInPortal() ? named : undefined;
  const welcome = Boolean(principal.role ?? roleIn(principal, asked));
  const tenant = welcome ? asked : principal.memberships[0]?.tenant;
  const base = tenant ? `/portal/${tenant}` : "";
  const { links, allowed } = useSections(tenant ? PORTAL : CONSOLE, base, tenant);
  return {
    tenant,
    base,
    links: welcome || tenant ? links : [],
    allowed: welcome && allowed,
  };
}
