"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { Cents } from "@/components/format/amounts";
import { formatCount, NONE } from "@/components/format/numbers";
import { formatUtcDate, formatZonedMinute } from "@/components/format/times";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { TextLink } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Skeleton } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { BillDetail, ComparedLine, Gap } from "@/lib/contracts/bills";
import { BILL_CLASSES } from "@/lib/core/bills";
import { DAY_MS } from "@/lib/core/time";
import { amountColumns, GAP_LABELS, StatusBadge } from "./parts";

type Day = Pick<BillDetail, "provider" | "date">;

const SIDES = { billed: "Billed", booked: "Booked", difference: "Difference" } as const;

function callsHref({ provider, date }: Day, models: string[], flag?: "estimated"): string {
  const [from, to] = [0, DAY_MS].map((ms) => new Date(Date.parse(date) + ms).toISOString()) as [
    string,
    string,
  ];
  const model = models.length === 1 && { model: models[0]! };
  return `/calls?${new URLSearchParams({ provider, from, to, tz: "UTC", ...model, ...(flag && { flag }) })}`;
}

function Cause({ day, gap }: { day: Day; gap: Gap }): ReactNode {
  const { kind, providerModel, models, text, amount } = gap;
  const flag = kind === "estimates" ? "estimated" : undefined;
  const subject = [providerModel, gap.class !== "adjustment" && gap.class && BILL_CLASSES[gap.class]];
  const hasCalls = models.length > 0 && kind !== "adjustment";
  return (
    <li className="flex items-start justify-between gap-4 px-4 py-3">
      <div className="min-w-0">
        <p className="font-medium wrap-anywhere">
          {GAP_LABELS[kind]} <Faint>{subject.filter(Boolean).join(" · ")}</Faint>
        </p>
        <p className="mt-0.5 text-muted">
          {text}
          {kind === "bypass" && " Look for a service that still holds a key of this account."}
        </p>
        <div className="mt-1 flex flex-wrap gap-x-4 empty:hidden">
          {hasCalls && (
            <TextLink href={callsHref(day, models, flag)}>{flag ? "These calls" : "Booked calls"}</TextLink>
          )}
          {kind === "price" &&
            models.map((model) => (
              <TextLink key={model} href={`/models/${encodeURIComponent(model)}`}>
                Prices of {model}
              </TextLink>
            ))}
        </div>
      </div>
      <span className="font-medium tabular-nums">
        <Cents signed of={amount} />
      </span>
    </li>
  );
}

function columnsOf(day: Day, hasBill: boolean): Column<ComparedLine>[] {
  const tokens = (header: string, side: "billedTokens" | "bookedTokens"): Column<ComparedLine> => ({
    header,
    kind: "number",
    width: "w-32",
    from: "lg",
    cell: (line) => (line[side] === null ? <Faint>{NONE}</Faint> : formatCount(line[side])),
  });
  return [
    {
      header: "Model",
      cell: ({ providerModel, models }) =>
        models.length > 0 ? (
          <TextLink href={callsHref(day, models)}>{providerModel ?? "Any"}</TextLink>
        ) : (
          (providerModel ?? <Faint>Any</Faint>)
        ),
    },
    { header: "Class", cell: (line) => (line.class ? BILL_CLASSES[line.class] : <Faint>Any</Faint>) },
    tokens("Billed tokens", "billedTokens"),
    tokens("Booked tokens", "bookedTokens"),
    ...amountColumns((line: ComparedLine) => (hasBill ? line : { ...line, billed: null, difference: null })),
  ];
}

export function DayPage(day: Day): ReactNode {
  const { provider, date } = day;
  const [removing, setRemoving] = useState(false);
  const query = useQuery({ queryKey: ["bill", provider, date], queryFn: () => api.getBill({ params: day }) });
  const { data } = query;
  const read =
    data?.readAt && `${data.origin === "pull" ? "Pulled" : "Uploaded"} ${formatZonedMinute(data.readAt)}.`;
  return (
    <>
      <PageHeader
        title={`${provider}, ${formatUtcDate(date)}`}
        badges={data && <StatusBadge status={data.status} />}
        description={
          <>
            One day in UTC. {read} <TextLink href={`/bills?provider=${provider}`}>All its days</TextLink>
          </>
        }
        actions={
          read && (
            <Permitted to="bills:write">
              <Button onClick={() => setRemoving(true)}>Remove bill</Button>
            </Permitted>
          )
        }
      />
      {data?.status === "open" && (
        <Notice>
          This bill was read before the provider had counted the whole day, so its causes may yet change.
        </Notice>
      )}
      <Card>
        <dl className="grid grid-cols-3 divide-x">
          {(Object.keys(SIDES) as (keyof typeof SIDES)[]).map((side) => (
            <div key={side} className="min-w-0 px-3 py-3 sm:px-4">
              <dt className="text-xs text-muted">{SIDES[side]}</dt>
              <dd className="mt-0.5 truncate text-base font-semibold tabular-nums sm:text-xl">
                {data ? (
                  <Cents of={data[side]} signed={side === "difference"} />
                ) : query.error ? (
                  NONE
                ) : (
                  <Skeleton />
                )}
              </dd>
            </div>
          ))}
        </dl>
      </Card>
      {data && data.status !== "agrees" && data.causes.length > 0 && (
        <Section title="Causes">
          <Card>
            <ul className="divide-y">
              {data.causes.map((gap, index) => (
                <Cause key={index} day={day} gap={gap} />
              ))}
            </ul>
          </Card>
        </Section>
      )}
      <Section title="By model and class">
        <DataTable
          label="By model and class"
          columns={columnsOf(day, Boolean(read))}
          query={{ ...query, data: data && { items: data.lines } }}
          rowKey={(line) => `${line.providerModel} ${line.class}`}
          empty={<NoRows>Nothing was billed or booked</NoRows>}
        />
      </Section>
      {removing && (
        <ConfirmDialog
          title="Remove this day's bill?"
          description="The calls stay as they are. If this provider's bills are pulled, the next pull may fill the day again."
          submitLabel="Remove bill"
          save={() => api.deleteBill({ params: day })}
          onClose={() => setRemoving(false)}
        />
      )}
    </>
  );
}
