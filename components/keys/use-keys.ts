import { useQuery } from "@tanstack/react-query";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { BUILT_IN_KEYS } from "@/lib/contracts/documents";
import type { Key } from "@/lib/contracts/keys";

type NamedKey = Pick<Key, "id" | "name"> & { hint?: string };

/** A tenant's newest keys and the built-in ones, to name them by. Undefined for a role that may not list them. */
export function useKeys(tenant: string | undefined): NamedKey[] | undefined {
  return useQuery({
    queryKey: ["keys", tenant, "names"],
    queryFn: () => api.listKeys({ params: { tenant: tenant! }, query: { limit: 200 } }),
    enabled: useCan()("keys:read") && tenant !== undefined,
    retry: false,
    select: ({ items }) => [...items, ...BUILT_IN_KEYS],
  }).data;
}

/** A key's name, or its id where that is not known. */
export function useKeyName(tenant: string): (id: string) => string {
  const keys = useKeys(tenant);
  return (id) => keys?.find((key) => key.id === id)?.name ?? id;
}
