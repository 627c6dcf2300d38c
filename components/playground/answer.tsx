import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { Amount } from "@/components/format/amounts";
import { formatCount, formatDuration } from "@/components/format/numbers";
import { Badge } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Skeleton } from "@/components/ui/states";
import type { Turn } from "./use-chat";

const POLL_MS = 400;
/** A stopped call is booked only when its provider has finished, which may take minutes. */
const SLOWEST_POLL_MS = 5000;

interface Place {
  tenant: string;
  /** Of the tenant's pages. */
  base: string;
}

function Receipt({ tenant, base, call }: Place & { call: string }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["receipt", call],
    queryFn: () => api.getPlaygroundReceipt({ params: { tenant, call } }),
    refetchInterval: ({ state }) =>
      !state.data?.receipt &&
      Math.min(POLL_MS * (1 + (state.dataUpdateCount + state.errorUpdateCount) / 4), SLOWEST_POLL_MS),
  });
  const hasCallLog = useCan()("calls:read");
  if (!data?.receipt) return <span>{error?.message ?? "Booking the charge…"}</span>;
  const { inputTokens, outputTokens, latencyMs, charge, observedCharge, estimated } = data.receipt;
  return (
    <>
      <span>
        {formatCount(inputTokens)} in · {formatCount(outputTokens)} out
      </span>
      <span>{formatDuration(latencyMs)}</span>
      <span className="font-medium text-ink">
        <Amount of={charge} /> charged
      </span>
      {observedCharge && (
        <Badge>
          Observed at <Amount of={observedCharge} />
        </Badge>
      )}
      {estimated && <Badge tone="warn">Estimated</Badge>}
      {hasCallLog && (
        <Link
          href={`${base}/calls?search=${call}`}
          target="_blank"
          className="rounded-sm text-accent underline"
        >
          View call
        </Link>
      )}
    </>
  );
}

/** An answer as it streams, and then what was booked for it. */
export function Answer({ turn, ...place }: Place & { turn: Turn }): ReactNode {
  const { model, answer, state, error, callId } = turn;
  return (
    <div role="group" aria-label="Answer" aria-busy={state === "running"} className="flex flex-col gap-2">
      {answer && <p className="leading-6 wrap-anywhere whitespace-pre-wrap">{answer}</p>}
      {!answer && state === "running" && <Skeleton className="my-1.5 w-40" />}
      {error && <Notice tone="bad">{error}</Notice>}
      <div className="flex min-h-5 flex-wrap items-center gap-x-3 gap-y-1 text-xs text-muted tabular-nums">
        <span className="font-mono">{model}</span>
        {state === "stopped" && <Badge>Stopped</Badge>}
        {callId && state !== "running" && <Receipt {...place} call={callId} />}
      </div>
    </div>
  );
}
