"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { DateTime } from "luxon";
import { parseAsIsoDateTime, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { ACTION_LABELS, scopeOf } from "@/components/budgets/words";
import { useRange } from "@/components/charts/use-range";
import { api, hasCode } from "@/components/data/api";
import { Amount } from "@/components/format/amounts";
import { formatCount } from "@/components/format/numbers";
import { capitalise, formatLimits } from "@/components/format/words";
import { useKeyName } from "@/components/keys/use-keys";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Fact, Facts } from "@/components/ui/facts";
import { EmptyState, Pending } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { TenantPast } from "@/lib/contracts/explain";
import { LIMIT_LABELS, LIMIT_NAMES } from "@/lib/core/limits";
import { MomentInput } from "./moment-input";

function Listing({
  title,
  none,
  rows,
}: {
  title: string;
  none: string;
  rows: [ReactNode, ReactNode][];
}): ReactNode {
  return (
    <Section title={title}>
      <Card>
        {rows.length === 0 && <p className="px-4 py-3 text-faint">{none}</p>}
        <ul className="empty:hidden">
          {rows.map(([name, value], index) => (
            <li key={index} className="flex flex-wrap justify-between gap-x-4 px-4 py-3 not-first:border-t">
              <span className="min-w-0 wrap-anywhere">{name}</span>
              <span className="tabular-nums">{value}</span>
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}

function Past({ past, zone }: { past: TenantPast; zone: string }): ReactNode {
  const { standing, inForce, boosts, entry } = past;
  const inPortal = useInPortal();
  const keyName = useKeyName(useTenantId());
  const shown = (time: string): string =>
    DateTime.fromISO(time, { zone, locale: "en-US" }).toFormat("LLL d, y, HH:mm:ss");
  return (
    <>
      <Card aria-label="Account" className="p-4">
        <Facts>
          <Fact label="Balance">
            <Amount of={past.balance} />
          </Fact>
          <Fact label="Last entry">
            {entry ? (
              <>
                #{entry.seq} <Faint>{shown(entry.postedAt)}</Faint>
              </>
            ) : (
              "None yet"
            )}
          </Fact>
          <Fact label="Status">{past.suspended ? "Suspended" : past.observe ? "Observed" : "Active"}</Fact>
          <Fact label="Plan">
            {past.plan} {!inPortal && <Faint>with {past.markupPercent}% markup</Faint>}
          </Fact>
          <Fact label="Credit limit">
            {past.creditLimit === "0" ? "Prepaid" : <Amount of={past.creditLimit} />}
          </Fact>
          <Fact label="Monthly grant">
            {past.monthlyGrant === "0" ? "None" : <Amount of={past.monthlyGrant} />}
          </Fact>
        </Facts>
      </Card>
      {standing && inForce && (
        <Listing
          title="Limits"
          none="There were no limits."
          rows={LIMIT_NAMES.filter((name) => inForce[name]).map((name) => [
            capitalise(LIMIT_LABELS[name]),
            <>
              {inForce[name] !== standing[name] && (
                <Badge tone="accent">Boosted from {formatCount(standing[name]!)}</Badge>
              )}{" "}
              {formatCount(inForce[name]!)}
            </>,
          ])}
        />
      )}
      {boosts && (
        <Listing
          title="Boosts"
          none="No boost was active."
          rows={boosts.map(({ limits, reason, expiresAt }) => [
            <>
              {formatLimits(limits)} {!inPortal && <Faint>{reason}</Faint>}
            </>,
            `Until ${shown(expiresAt)}`,
          ])}
        />
      )}
      <Listing
        title="Budgets"
        none="There were no budgets."
        rows={past.budgets.map((budget) => [
          <>
            <Amount of={budget.amount} /> {scopeOf(budget, budget.only && keyName(budget.only))}{" "}
            <Faint>{budget.id}</Faint>
          </>,
          ACTION_LABELS[budget.action],
        ])}
      />
    </>
  );
}

/** A tenant's plan, limits, budgets and balance at the moment in the address. */
export function PastPage(): ReactNode {
  const tenant = useTenantId();
  const zone = useRange().tz;
  const [moment, setMoment] = useQueryState("at", parseAsIsoDateTime);
  const at = moment?.toISOString();
  const query = useQuery({
    queryKey: ["past", tenant, at],
    queryFn: ({ signal }) => api.getTenantPast({ params: { tenant }, query: { at }, signal }),
    placeholderData: keepPreviousData,
  });
  const { data, error } = query;
  return (
    <>
      {/* The field's width depends on its value. */}
      <div className={`flex flex-wrap items-center gap-2 ${at || data || error ? "" : "invisible"}`}>
        <MomentInput
          label="Moment"
          type="datetime-local"
          zone={zone}
          value={at ?? data?.at}
          onChange={(time) => setMoment(time.toJSDate())}
        />
        <Button disabled={!at} onClick={() => setMoment(null)}>
          Now
        </Button>
        <Faint>{zone.replaceAll("_", " ")}</Faint>
      </div>
      {data ? (
        <Past past={data} zone={zone} />
      ) : hasCode(error, "not_found") ? (
        <Card>
          <EmptyState icon={History} title="Nothing stood then">
            {error?.message}
          </EmptyState>
        </Card>
      ) : (
        <Pending query={query} className="h-96" />
      )}
    </>
  );
}
