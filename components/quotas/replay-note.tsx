import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { countOf, formatCount, formatDuration, formatPercent } from "@/components/format/numbers";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Notice } from "@/components/ui/notice";
import type { TermsView } from "@/lib/contracts/fields";
import { quotaRoutes, type Replay } from "@/lib/contracts/quotas";
import { LIMIT_LABELS } from "@/lib/core/limits";

const TYPING_PAUSE_MS = 300;

function share(count: number, calls: number): string {
  if (count === 0) return "none";
  return `${formatCount(count)} (${count / calls < 0.01 ? "under 1%" : formatPercent(count / calls)})`;
}

function sentenceOf({ calls, delayed, refused, longestWaitMs, tightest }: Replay): string {
  if (calls === 0) return "There were no calls last week to try these limits on.";
  const opening = `Of last week's ${countOf(calls, "call")}, these limits would have`;
  if (!tightest) return `${opening} delayed or refused none.`;
  const wait = delayed > 0 ? ` by up to ${formatDuration(longestWaitMs)}` : "";
  return `${opening} delayed ${share(delayed, calls)}${wait} and refused ${share(refused, calls)}, mostly for ${LIMIT_LABELS[tightest]}.`;
}

/** What the terms being typed would have done to last week's calls. */
export function ReplayNote({ limits, maxWaitMs }: Pick<TermsView, "limits" | "maxWaitMs">): ReactNode {
  const tenant = useTenantId();
  const { concurrency, ...buckets } = limits;
  const query = quotaRoutes.getReplay.query.safeParse({ ...buckets, maxWaitMs }).data;
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["replay", tenant, query],
    queryFn: async ({ signal }) => {
      // The next keystroke aborts the signal, and so the request.
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      return api.getReplay({ params: { tenant }, query, signal });
    },
    enabled: Boolean(query),
    placeholderData: keepPreviousData,
  });
  if (!query) return null;
  const current = isPlaceholderData ? undefined : data;
  return (
    <Notice tone={data?.tightest ? "warn" : "neutral"}>
      <p aria-live="polite" className="font-medium">
        {current ? sentenceOf(current) : (error?.message ?? "Replaying last week…")}
      </p>
      <p className="text-xs">
        An estimate from totals by the minute. It cannot see bursts within a minute, single large calls,
        concurrent calls, or calls that were refused.
      </p>
    </Notice>
  );
}
