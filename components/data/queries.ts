import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Accounting } from "@/lib/contracts/accounting";
import type { Model } from "@/lib/contracts/models";
import type { Plan } from "@/lib/contracts/plans";
import type { Provider } from "@/lib/contracts/providers";
import type { Output } from "@/lib/contracts/route";
import type { Routes } from "@/lib/contracts/routes";
import type { Tenant } from "@/lib/contracts/tenants";
import { api } from "./api";

/** How often the views of traffic and money refresh while their tab is visible. */
export const LIVE_MS = 3000;

export function useProviders(): UseQueryResult<{ items: Provider[] }> {
  return useQuery({ queryKey: ["providers"], queryFn: () => api.listProviders() });
}

export function useModels(): UseQueryResult<{ items: Model[] }> {
  return useQuery({ queryKey: ["models"], queryFn: () => api.listModels() });
}

export function usePlans(): UseQueryResult<{ items: Plan[] }> {
  return useQuery({ queryKey: ["plans"], queryFn: () => api.listPlans() });
}

export function useTenant(tenant: string): UseQueryResult<Tenant> {
  return useQuery({ queryKey: ["tenant", tenant], queryFn: () => api.getTenant({ params: { tenant } }) });
}

export function usePriceList(tenant: string | undefined): UseQueryResult<Output<Routes["getPriceList"]>> {
  return useQuery({
    queryKey: ["rates", tenant],
    queryFn: () => api.getPriceList({ params: { tenant: tenant! } }),
    enabled: tenant !== undefined,
  });
}

export function useAccounting(): UseQueryResult<Accounting> {
  return useQuery({ queryKey: ["accounting"], queryFn: () => api.getAccounting() });
}

export function useRefundRules(): UseQueryResult<Output<Routes["getRefundRules"]>> {
  return useQuery({ queryKey: ["refund-rules"], queryFn: () => api.getRefundRules() });
}
