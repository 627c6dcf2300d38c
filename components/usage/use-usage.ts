import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Range } from "@/components/charts/use-range";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import type { UsageRanking, UsageReport, UsageSplit } from "@/lib/contracts/usage";
import { type Filters, useScope } from "./use-scope";

/** A live range leaves its end to the server, whose clock is the one that counts. */
export function periodOf(range: Range): { from: string; to?: string; timeZone: string } {
  const { from, to } = range.span();
  return { from, to: range.live ? undefined : to, timeZone: range.tz };
}

/** Keeps what is on screen until the next answer is there, so that nothing flickers. */
export function refreshing(range: Range): {
  placeholderData: typeof keepPreviousData;
  refetchInterval: number | false;
} {
  return { placeholderData: keepPreviousData, refetchInterval: range.live && LIVE_MS };
}

interface Slice extends Filters {
  split?: UsageSplit;
  rank?: UsageRanking;
  top?: number;
}

/** The report with the split that it answers, which lags the address while the next one loads. */
type SplitReport = UsageReport & { split?: UsageSplit };

export function useUsage(range: Range, slice: Slice, { once = false } = {}): UseQueryResult<SplitReport> {
  const { tenant } = useScope();
  return useQuery({
    queryKey: ["usage", tenant, range.key, slice],
    queryFn: async ({ signal }) => {
      const { split } = slice;
      const query = { ...periodOf(range), ...slice };
      const report =
        tenant && split !== "tenant"
          ? await api.getUsage({ params: { tenant }, query: { ...query, split }, signal })
          : await api.getOverallUsage({ query, signal });
      return { ...report, split };
    },
    ...(!once && refreshing(range)),
  });
}
