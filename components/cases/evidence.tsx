import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Amount } from "@/components/format/amounts";
import { countOf, formatCount } from "@/components/format/numbers";
import { formatDatedMinute, formatSecond } from "@/components/format/times";
import { useMoney } from "@/components/format/use-money";
import { CLASS_LABELS } from "@/components/format/words";
import { Badge } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Fact, Facts } from "@/components/ui/facts";
import { Fold } from "@/components/ui/fold";
import { TextLink } from "@/components/ui/link";
import { Pending } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import type { Evidence, EvidenceGroup, ItemisedCall } from "@/lib/contracts/case-evidence";
import type { CaseDetail } from "@/lib/contracts/cases";
import { formatPrice } from "@/lib/core/currencies";

const FEW_CALLS = 3;

const SUMS: Column<EvidenceGroup>[] = [
  { header: "Calls", width: "w-20", kind: "number", cell: ({ calls }) => formatCount(calls) },
  {
    header: "Tokens in",
    width: "w-28",
    from: "lg",
    kind: "number",
    cell: ({ inputTokens }) => formatCount(inputTokens),
  },
  {
    header: "Tokens out",
    width: "w-28",
    from: "lg",
    kind: "number",
    cell: ({ outputTokens }) => formatCount(outputTokens),
  },
  { header: "Charge", width: "sm:w-40", kind: "number", cell: ({ charge }) => <Amount of={charge} /> },
];

function Groups({ by, groups }: { by: string; groups: EvidenceGroup[] }): ReactNode {
  // Two keys may share a name.
  const items = groups.map((group, place) => ({ ...group, place }));
  const columns: Column<(typeof items)[number]>[] = [{ header: by, cell: ({ name }) => name }, ...SUMS];
  return (
    <DataTable
      label={`By ${by.toLowerCase()}`}
      columns={columns}
      query={{ data: { items } }}
      rowKey={({ place }) => place}
      empty={null}
    />
  );
}

function Itemised({ call, base }: { call: ItemisedCall; base: string }): ReactNode {
  const money = useMoney();
  return (
    <li className="px-4 py-3 tabular-nums">
      <p className="flex flex-wrap items-center gap-x-2">
        <TextLink href={`${base}/calls/${call.id}`}>{formatSecond(call.startedAt)}</TextLink>
        <span className="text-muted">{call.model}</span>
        {call.status !== "ok" && <Badge tone="bad">{call.status}</Badge>}
        {call.estimated && <Badge tone="warn">Estimated</Badge>}
        {call.agrees === false && <Badge tone="bad">Recomputation differs</Badge>}
        <span className="ml-auto font-medium">{money.exact(call.charge)}</span>
      </p>
      {call.lines.map((line, index) => (
        <p key={index} className="flex justify-between gap-4 text-xs text-muted">
          <span>
            {CLASS_LABELS[line.class]}: {formatCount(line.quantity)} × {money.figure(line.unitPrice)}
            {line.per > 1 && ` per ${formatCount(line.per)}`}
          </span>
          {money.figure(line.amount)}
        </p>
      ))}
    </li>
  );
}

function Contents({ evidence, base }: { evidence: Evidence; base: string }): ReactNode {
  const { topUp, explanation, calls, byModel, byKey, dearestCalls } = evidence;
  const itemised = (
    <Card>
      <ul aria-label="Itemised calls" className="divide-y">
        {dearestCalls.map((call) => (
          <Itemised key={call.id} call={call} base={base} />
        ))}
      </ul>
    </Card>
  );
  return (
    <>
      {topUp && (
        <Card className="p-4">
          <Facts>
            <Fact label="Ordered">{formatDatedMinute(topUp.createdAt)}</Fact>
            <Fact label="Price">{formatPrice(topUp.price, topUp.currency)}</Fact>
            <Fact label="Credit">
              <Amount of={topUp.credit} /> <Faint>{topUp.status}</Faint>
            </Fact>
            <Fact label={`Used by ${countOf(calls, "call")}`}>
              <Amount of={topUp.used} />
            </Fact>
            <Fact label="Left">
              <Amount of={topUp.remaining} />
            </Fact>
            <Fact label="Charged back">{formatPrice(topUp.disputed, topUp.currency)}</Fact>
          </Facts>
        </Card>
      )}
      {explanation && <Card className="p-4 whitespace-pre-wrap wrap-anywhere">{explanation}</Card>}
      {calls > FEW_CALLS ? (
        <>
          <Groups by="Model" groups={byModel} />
          <Groups by="Key" groups={byKey} />
          <Fold
            title="Line by line"
            summary={`${dearestCalls.length < calls ? "The dearest" : "All"} ${dearestCalls.length} calls`}
          >
            {itemised}
          </Fold>
        </>
      ) : (
        calls > 0 && itemised
      )}
    </>
  );
}

/** `base` is where the tenant's pages lie. */
export function FrozenEvidence({ detail, base }: { detail: CaseDetail; base: string }): ReactNode {
  const { id, tenant, digest, createdAt } = detail;
  const query = useQuery({
    queryKey: ["evidence", id],
    queryFn: () => api.getEvidence({ params: { tenant, case: id } }),
    staleTime: "static",
  });
  const { data } = query;
  return (
    <Section
      title="Evidence"
      actions={<span className="text-xs text-faint">Frozen on {formatDatedMinute(createdAt)}</span>}
    >
      {data ? (
        <>
          {" "}
          <Contents evidence={data} base={base} />
          <p className="truncate text-xs text-faint">
            SHA-256 <Mono>{digest}</Mono>
          </p>
        </>
      ) : (
        <Pending query={query} className="h-40" />
      )}
    </Section>
  );
}
