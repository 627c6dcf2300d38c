import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import type { TenantBalance } from "@/lib/contracts/billing";

export function useBalance(): UseQueryResult<TenantBalance> {
  const tenant = useTenantId();
  return useQuery({
    queryKey: ["balance", tenant],
    queryFn: () => api.getBalance({ params: { tenant } }),
    refetchInterval: LIVE_MS,
  });
}
