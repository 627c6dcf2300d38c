import { useQuery } from "@tanstack/react-query";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import type { Key } from "@/lib/contracts/keys";

/** A tenant's newest keys, to name them by. Undefined for a role that may not list them. */
export function useKeys(tenant: string | undefined): Key[] | undefined {
  return useQuery({
    queryKey: ["keys", tenant, "names"],
    queryFn: () => api.listKeys({ params: { tenant: tenant! }, query: { limit: 200 } }),
    enabled: useCan()("keys:read") && tenant !== undefined,
    retry: false,
  }).data?.items;
}
