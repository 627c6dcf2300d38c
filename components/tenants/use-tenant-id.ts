import { useParams } from "next/navigation";
import { useInPortal } from "@/components/access/principal";

/** The tenant whose page this is. */
export function useTenantId(): string {
  return useParams<{ tenant: string }>().tenant;
}

/** Where this tenant's pages lie, in the console or in the portal. */
export function useTenantBase(): string {
  return `${useInPortal() ? "/portal" : "/tenants"}/${useTenantId()}`;
}
