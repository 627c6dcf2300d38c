import { useParams } from "next/navigation";
import { useInPortal } from "@/components/access/principal";

/** The tenant whose page this is. A page about all tenants has none. */
export function usePageTenant(): string | undefined {
  return useParams<{ tenant?: string }>().tenant;
}

/** For what is drawn only on a tenant's pages. */
export function useTenantId(): string {
  return usePageTenant()!;
}

/** Where a tenant's pages lie, in the console or in the portal. Without `tenant`, those of the page's own. */
export function useTenantBase(tenant?: string): string {
  const own = usePageTenant();
  return `${useInPortal() ? "/portal" : "/tenants"}/${tenant ?? own}`;
}
