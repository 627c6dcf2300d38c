import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import type { TopUpOptions } from "@/lib/contracts/top-ups";

export function useTopUpOptions(live = false): UseQueryResult<TopUpOptions> {
  const tenant = useTenantId();
  return useQuery({
    queryKey: ["top-up options", tenant],
    queryFn: () => api.getTopUpOptions({ params: { tenant } }),
    refetchInterval: live && LIVE_MS,
  });
}
