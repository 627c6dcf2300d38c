import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { CallStanding } from "@/components/cases/call-standing";
import { DisputeButton } from "@/components/cases/dispute";
import { api } from "@/components/data/api";
import { Amount } from "@/components/format/amounts";
import { formatDatedMinute } from "@/components/format/times";
import { modeLabel } from "@/components/sheets/classes";
import { SheetView } from "@/components/sheets/sheet-view";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { CodeBlock } from "@/components/ui/copy";
import { Fold } from "@/components/ui/fold";
import { Notice } from "@/components/ui/notice";
import { Pending } from "@/components/ui/states";
import { type CallDetail, callDetail } from "@/lib/contracts/calls";
import { tenantsView } from "@/lib/contracts/operator-only";
import type { CallFlag } from "@/lib/core/calls";
import { CallAttempts } from "./call-attempts";
import { CallFacts } from "./call-facts";
import { CallLines } from "./call-lines";
import { CallPayment } from "./call-payment";
import { CallStatus } from "./call-status";
import { CallTimeline } from "./call-timeline";

const FLAG_TEXTS: Record<CallFlag, string> = {
  overrun: "The charge exceeded the hold.",
  client_left: "The client left before the answer ended.",
  bulk: "It went in the bulk lane, which uses only what interactive calls leave.",
  batch: "It is a line of a batch.",
  own_key: "The tenant's own key served it, so only the plan's fee is charged.",
  cache_hit:
    "The response cache answered it, with the usage of the call that was stored. No provider was asked.",
  translated: "Its route speaks another protocol, so the request and the answer were translated.",
  capped: "The provider was sent a lower output cap than the client asked for or the model allows.",
  inconsistent_usage: "The provider's token counts contradict each other.",
  unpriced_usage: "The answer shows something billable that has no price.",
};

function Explanation({ call }: { call: CallDetail }): ReactNode {
  return (
    <>
      <div className="flex flex-wrap items-center gap-1">
        <span className="mr-2 text-2xl font-semibold tracking-tight">
          <Amount of={call.charge} />
        </span>
        <CallStatus call={call} />
        {call.modes.map((mode) => (
          <Badge key={mode}>{modeLabel(mode)}</Badge>
        ))}
        <span className="ml-auto">
          <DisputeButton tenant={call.tenant} matter={() => ({ calls: [call.id] })} />
        </span>
      </div>
      <CallStanding tenant={call.tenant} call={call.id} />
      {call.estimated && (
        <Notice tone="warn">The provider did not report all of this usage, so it is an estimate.</Notice>
      )}
      {call.observedCharge !== null && (
        <Notice tone="accent">
          The tenant was being observed. It would have been charged <Amount of={call.observedCharge} />.
        </Notice>
      )}
      {call.flags.map((flag) => (
        <Notice key={flag}>{FLAG_TEXTS[flag]}</Notice>
      ))}
      <CallLines call={call} />
      {call.payment && <CallPayment payment={call.payment} />}
      <CallTimeline call={call} />
      {call.attempts.length > 1 && <CallAttempts attempts={call.attempts} />}
      <CallFacts call={call} />
      {call.rates && call.prices && (
        <div className="flex flex-col gap-3 border-t pt-4">
          <Fold
            title="Rates"
            summary={`Version ${call.rateVersion}, ${call.exception ? "the tenant's exception" : "before the markup"}`}
          >
            <SheetView framed sheet={call.rates} />
          </Fold>
          <Fold
            title="Prices"
            summary={`Version ${call.priceVersion}, since ${formatDatedMinute(call.pricesSince!)}`}
          >
            <SheetView framed sheet={call.prices} />
          </Fold>
          {call.rawUsage && (
            <Fold title="Usage report" summary="As the provider sent it">
              <CodeBlock label="Usage report" code={call.rawUsage} />
            </Fold>
          )}
        </div>
      )}
    </>
  );
}

/** All that explains a call's charge. In the portal even an operator gets only what the tenant does. */
export function CallExplanation({ id }: { id: string }): ReactNode {
  const tenant = usePageTenant();
  const inPortal = useInPortal();
  const query = useQuery({
    queryKey: ["call", id, tenant, inPortal],
    queryFn: async () => {
      const call = await (tenant
        ? api.getTenantCall({ params: { tenant, call: id } })
        : api.getCall({ params: { call: id } }));
      return inPortal ? (tenantsView(callDetail, call, () => true) as CallDetail) : call;
    },
  });
  const { data } = query;
  if (data) return <Explanation call={data} />;
  return <Pending bare query={query} className="h-dvh" />;
}
