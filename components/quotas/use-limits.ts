import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import type { TenantLimits } from "@/lib/contracts/quotas";

export function useLimits(): UseQueryResult<TenantLimits> {
  const tenant = useTenantId();
  return useQuery({
    queryKey: ["limits", tenant],
    queryFn: () => api.getLimits({ params: { tenant } }),
    refetchInterval: LIVE_MS,
  });
}
