import { useQuery } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import type { Allowance } from "@/lib/contracts/support";

export function useAllowance(tenant: string): Allowance | undefined {
  return useQuery({
    queryKey: ["allowance", tenant],
    queryFn: () => api.getAllowance({ params: { tenant } }),
  }).data;
}
