import { useState } from "react";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import type { Call, CallFilters, CallPage } from "@/lib/contracts/calls";

interface CallsOptions {
  /** Undefined lists the calls of all. */
  tenant: string | undefined;
  /** Changes with the filters. */
  name: string;
  filters: () => CallFilters;
  limit?: number;
  live: boolean;
}

interface Calls extends ReturnType<typeof usePages<CallPage>> {
  /** What a search that is still going on has found so far. */
  searching?: CallPage;
  /** The search took several requests, which is too much to repeat every few seconds. */
  long: boolean;
}

/** Pages of calls. Where the API pauses a search, it goes on until the page is full. */
export function useCalls({ tenant, name, filters, limit, live }: CallsOptions): Calls {
  const [progress, setProgress] = useState<{ name: string; page?: CallPage }>();
  const long = progress?.name === name;
  const pages = usePages({
    key: ["calls", tenant ?? "", name],
    limit,
    live: live && !long,
    async read({ cursor, limit }, signal) {
      const [wanted, items] = [filters(), [] as Call[]];
      try {
        for (;;) {
          const query = { ...wanted, cursor, limit: limit - items.length };
          const page = await (tenant
            ? api.listCalls({ params: { tenant }, query, signal })
            : api.listAllCalls({ query, signal }));
          items.push(...page.items);
          if (!page.searchedTo) return { ...page, items };
          setProgress({ name, page: { ...page, items: [...items] } });
          cursor = page.nextCursor!;
        }
      } finally {
        setProgress((last) => (last?.name === name && last.page ? { name } : last));
      }
    },
  });
  return { ...pages, long, searching: long ? progress.page : undefined };
}
