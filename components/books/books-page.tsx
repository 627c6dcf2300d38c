"use client";

import { useQuery } from "@tanstack/react-query";
import { BookCheck } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { formatCount, NONE } from "@/components/format/numbers";
import { formatDatedMinute } from "@/components/format/times";
import { PageHeader } from "@/components/shell/page-header";
import { Badge } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { type Column, DataTable } from "@/components/ui/data-table";
import { TextLink } from "@/components/ui/link";
import { EmptyState } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import type { BooksFinding, Coverage, PartKind } from "@/lib/contracts/books";

const REFRESH_MS = 15_000;

const CHECKS: Record<PartKind, { name: string; against: string }> = {
  calls: { name: "Calls", against: "Their entries, their rollups and their seals" },
  ledger: { name: "Entries", against: "The entry before, grants, balances and their seals" },
  redis: { name: "Tenants in Redis", against: "The ledger, open holds and the journal" },
  rollups: { name: "Calls in rollups", against: "Finer rollups, and splits against totals" },
};

const when = (time: string | null): ReactNode => (time ? formatDatedMinute(time) : <Faint>{NONE}</Faint>);

const COVERAGE: Column<Coverage>[] = [
  { header: "Checked", cell: ({ kind }) => <span className="font-medium">{CHECKS[kind].name}</span> },
  { header: "Against", width: "w-88", from: "lg", cell: ({ kind }) => <Faint>{CHECKS[kind].against}</Faint> },
  { header: "Rows", width: "w-28", kind: "number", cell: ({ rows }) => formatCount(rows) },
  {
    header: "Not yet",
    width: "w-24",
    kind: "number",
    cell: ({ unchecked }) => (unchecked ? formatCount(unchecked) : <Faint>{NONE}</Faint>),
  },
  { header: "Oldest check", width: "w-44", from: "md", cell: ({ oldestCheckAt }) => when(oldestCheckAt) },
];

function Where({ tenant, from, to }: BooksFinding): ReactNode {
  const base = tenant ? `/tenants/${tenant}` : "";
  const [href, label] =
    from && to
      ? [`${base}/calls?${new URLSearchParams({ from, to })}`, "Open calls"]
      : [`${base}/ledger`, "Open ledger"];
  return (tenant || from) && <TextLink href={href}>{label}</TextLink>;
}

const FINDINGS: Column<BooksFinding>[] = [
  {
    header: "Problem",
    cell: ({ problem }) => <span className="block py-2 whitespace-normal">{problem}</span>,
  },
  { header: "Where", width: "w-28", cell: (finding) => <Where {...finding} /> },
];

export function BooksPage(): ReactNode {
  const query = useQuery({ queryKey: ["proof"], queryFn: () => api.getProof(), refetchInterval: REFRESH_MS });
  const { data } = query;
  const ok = data?.findings.length === 0;
  return (
    <>
      <PageHeader
        title="Books"
        badges={data && <Badge tone={ok ? "good" : "bad"}>{ok ? "In balance" : "Out of balance"}</Badge>}
        description={
          <>
            Checked all the time, new rows first. <Mono>sluice books</Mono> checks everything at once.
          </>
        }
      />
      <Section title="Coverage">
        <DataTable
          label="Coverage"
          columns={COVERAGE}
          query={{ ...query, data: data && { items: data.coverage } }}
          rowKey={({ kind }) => kind}
          empty={null}
        />
      </Section>
      <Section title="Problems">
        <DataTable
          label="Problems"
          columns={FINDINGS}
          query={{ ...query, data: data && { items: data.findings } }}
          rowKey={({ problem }) => problem}
          empty={
            <EmptyState icon={BookCheck} title="Nothing is wrong">
              Calls, rollups, ledger and Redis agree, and no checked row has changed.
            </EmptyState>
          }
        />
      </Section>
    </>
  );
}
