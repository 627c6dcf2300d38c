import { useInPortal } from "@/components/access/principal";
import { usePageTenant, useTenantBase } from "@/components/tenants/use-tenant-id";
import { TENANT_SPLITS, USAGE_SPLITS, type UsageSplit } from "@/lib/contracts/usage";

export const SPLIT_LABELS: Record<UsageSplit, string> = {
  tenant: "Tenant",
  model: "Model",
  key: "Key",
  provider: "Provider",
  tag: "Tag",
  endUser: "End user",
};

export type Filters = Partial<Record<UsageSplit, string>>;

/** Whose usage a page shows: everyone's, or one tenant's in the console or the portal. */
interface Scope {
  tenant?: string;
  inPortal: boolean;
  splits: readonly UsageSplit[];
  /** The address of one of the scope's pages, such as "/calls". */
  href: (path: string, search?: Record<string, string | undefined>) => string;
}

export function withSearch(path: string, search: Record<string, string | undefined> = {}): string {
  const given = Object.entries(search).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function useScope(): Scope {
  const tenant = usePageTenant();
  const inPortal = useInPortal();
  const base = useTenantBase();
  return {
    tenant,
    inPortal,
    splits: (tenant ? TENANT_SPLITS : USAGE_SPLITS).filter((split) => !inPortal || split !== "provider"),
    href: (path, search) => withSearch((tenant ? base : "") + path, search),
  };
}
