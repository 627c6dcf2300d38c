import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import type { CallableModel } from "@/lib/contracts/keys";

export function useCallableModels(tenant: string): UseQueryResult<CallableModel[]> {
  return useQuery({
    queryKey: ["callable-models", tenant],
    queryFn: async () => (await api.listCallableModels({ params: { tenant } })).items,
  });
}
