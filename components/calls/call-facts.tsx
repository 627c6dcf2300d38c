import type { ReactNode } from "react";
import { useCan, useInPortal } from "@/components/access/principal";
import { formatMoney } from "@/components/format/money";
import { formatCount } from "@/components/format/numbers";
import { formatDatedMinute, formatSecond } from "@/components/format/times";
import { useMoney } from "@/components/format/use-money";
import { routeLabel } from "@/components/sheets/classes";
import { useTenantBase } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Fact, Facts } from "@/components/ui/facts";
import { Link } from "@/components/ui/link";
import { Faint, Mono } from "@/components/ui/text";
import type { CallDetail } from "@/lib/contracts/calls";
import { inputTokens, outputTokens } from "@/lib/core/usage";

const LINK = "rounded-sm text-accent hover:underline";

function Drift({ actual, estimate }: { actual: number; estimate: number | null }): ReactNode {
  if (estimate === null) return formatCount(actual);
  return (
    <>
      {formatCount(actual)} <Faint>against {formatCount(estimate)} estimated</Faint>
    </>
  );
}

export function CallFacts({ call }: { call: CallDetail }): ReactNode {
  const inPortal = useInPortal();
  const money = useMoney();
  const base = useTenantBase(call.tenant);
  const showsPast = useCan(call.tenant)("billing:read");
  return (
    <Facts>
      {!inPortal && (
        <Fact label="Tenant">
          <Link href={`/tenants/${call.tenant}`} className={LINK}>
            {call.tenant}
          </Link>
        </Fact>
      )}
      <Fact label="Model">
        {inPortal ? (
          call.model
        ) : (
          <Link href={`/models/${encodeURIComponent(call.model)}`} className={LINK}>
            {call.model}
          </Link>
        )}
      </Fact>
      {call.hit && <Fact label="Saved by the cache">{money.exact(call.hit.savings)}</Fact>}
      {call.provider && !call.hit && (
        <Fact label="Route">{routeLabel({ provider: call.provider, model: call.providerModel! })}</Fact>
      )}
      <Fact label="Endpoint">
        {call.endpoint} {call.stream && <Faint>streamed</Faint>}
      </Fact>
      {call.cost && <Fact label="Cost">{formatMoney(call.cost)}</Fact>}
      <Fact label="Rates in force">
        Version {call.rateVersion} <Faint>since {formatDatedMinute(call.ratesSince)}</Faint>
      </Fact>
      <Fact label="Tokens in">
        <Drift actual={inputTokens(call.usage)} estimate={call.hit ? null : call.estimate.input} />
      </Fact>
      <Fact label="Tokens out">
        <Drift actual={outputTokens(call.usage)} estimate={call.hit ? null : call.estimate.output} />
      </Fact>
      <Fact label="Started">{formatSecond(call.startedAt)}</Fact>
      <Fact label="Key">
        {call.keyName} <Mono>{call.key}</Mono>
      </Fact>
      {call.endUser && <Fact label="End user">{call.endUser}</Fact>}
      {call.tags.length > 0 && (
        <Fact label="Tags">
          <span className="flex flex-wrap gap-1 *:h-auto *:min-h-5 *:shrink *:whitespace-normal">
            {call.tags.map((tag) => (
              <Badge key={tag}>{tag}</Badge>
            ))}
          </span>
        </Fact>
      )}
      {call.errorCode && (
        <Fact label="Error">
          <Mono>{call.errorCode}</Mono>
        </Fact>
      )}
      {call.providerRequestId && (
        <Fact label="Provider's request ID">
          <Mono>{call.providerRequestId}</Mono>
        </Fact>
      )}
      {showsPast && (
        <Fact label="Plan, limits and balance">
          <Link href={`${base}/past?at=${call.startedAt}`} className={LINK}>
            As they stood then
          </Link>
        </Fact>
      )}
    </Facts>
  );
}
