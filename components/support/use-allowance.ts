import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import type { Allowance } from "@/lib/contracts/support";

export function useAllowance(tenant: string): UseQueryResult<Allowance> {
  return useQuery({
    queryKey: ["allowance", tenant],
    queryFn: () => api.getAllowance({ params: { tenant } }),
  });
}
