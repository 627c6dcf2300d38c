"use client";

import { BookOpen } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { Permitted, useInPortal } from "@/components/access/principal";
import { LinkToCase } from "@/components/cases/parts";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { AlignedAmount, Amount } from "@/components/format/amounts";
import { formatSecond } from "@/components/format/times";
import { useTenantBase, useTenantId } from "@/components/tenants/use-tenant-id";
import { LabelledOptions, Select } from "@/components/ui/controls";
import { type Column, DataTable, RowButton } from "@/components/ui/data-table";
import { Dialog, DialogBody } from "@/components/ui/dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { TextLink } from "@/components/ui/link";
import { EmptyState } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import type { Entry } from "@/lib/contracts/billing";
import type { EntryKind } from "@/lib/core/entries";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import { ENTRY_LABELS, GRANT_LABELS } from "./words";

const KINDS = Object.keys(ENTRY_LABELS) as EntryKind[];
const adds = ({ credit }: Entry): boolean => credit === "tenant";

/** What the entry did to each grant, and to the debt. */
function movesOf(entry: Entry): { name: string; amount: string }[] {
  const moves = entry.grants.map(({ kind, entry, amount }) => ({
    name: `${GRANT_LABELS[kind]} #${entry}`,
    amount,
  }));
  const change = parseDecimal(entry.amount) * (adds(entry) ? 1n : -1n);
  const owed = moves.reduce((sum, { amount }) => sum + parseDecimal(amount), -change);
  return owed === 0n ? moves : [...moves, { name: "Owed", amount: formatDecimal(owed) }];
}

function CallsLink({ entry, children }: { entry: Entry; children: string }): ReactNode {
  const href = `${useTenantBase()}/calls?entry=${entry.seq}`;
  return (
    entry.kind === "charge" && (
      <Permitted to="calls:read">
        <TextLink href={href}>{children}</TextLink>
      </Permitted>
    )
  );
}

function CaseLink({ entry, children }: { entry: Entry; children: string }): ReactNode {
  return entry.case && <LinkToCase id={entry.case}>{children}</LinkToCase>;
}

function EntryDialog({ entry, onClose }: { entry: Entry; onClose: () => void }): ReactNode {
  const inPortal = useInPortal();
  const effect = adds(entry) ? "Added to the balance" : "Taken from the balance";
  return (
    <Dialog
      wide
      title={`${ENTRY_LABELS[entry.kind]} #${entry.seq}`}
      description={inPortal ? `${effect}.` : `${effect}. Debit: ${entry.debit}. Credit: ${entry.credit}.`}
      onClose={onClose}
    >
      <DialogBody>
        <Facts>
          <Fact label="Amount">
            <Amount of={entry.amount} />
          </Fact>
          <Fact label="Balance after">
            <Amount of={entry.balanceAfter} />
          </Fact>
          <Fact label="Belongs to">{formatSecond(entry.effectiveAt)}</Fact>
          <Fact label="Posted">{formatSecond(entry.createdAt)}</Fact>
          {entry.note && !entry.reason && !inPortal && <Fact label="Note">{entry.note}</Fact>}
        </Facts>
        {entry.reason && <p className="wrap-anywhere">{entry.reason}</p>}
        <ul aria-label="What it moved" className="divide-y rounded-lg border">
          {movesOf(entry).map(({ name, amount }) => (
            <li key={name} className="flex justify-between gap-4 px-4 py-2">
              {name}
              <span className="tabular-nums">
                {amount.startsWith("-") ? "−" : "+"}
                <Amount of={amount.replace("-", "")} />
              </span>
            </li>
          ))}
        </ul>
        <CallsLink entry={entry}>See the calls that it covers</CallsLink>
        <CaseLink entry={entry}>See its case</CaseLink>
      </DialogBody>
    </Dialog>
  );
}

const COLUMNS: Column<Entry>[] = [
  {
    header: "Posted",
    width: "w-36",
    from: "sm",
    cell: ({ createdAt }) => <span className="tabular-nums">{formatSecond(createdAt)}</span>,
  },
  {
    header: "Moved",
    width: "w-48",
    from: "lg",
    cell: (entry) => (
      <Faint>
        {movesOf(entry)
          .map(({ name }) => name)
          .join(", ")}
      </Faint>
    ),
  },
  {
    header: "Covers",
    width: "w-18",
    from: "lg",
    cell: (entry) => (
      <>
        <CallsLink entry={entry}>Calls</CallsLink>
        <CaseLink entry={entry}>Case</CaseLink>
      </>
    ),
  },
  {
    header: "Amount",
    width: "w-48",
    kind: "number",
    cell: (entry) => (
      <span className={adds(entry) ? "text-good" : undefined}>
        {adds(entry) ? "+" : "−"}
        <AlignedAmount of={entry.amount} />
      </span>
    ),
  },
  {
    header: "Balance after",
    width: "w-52",
    from: "md",
    kind: "number",
    cell: ({ balanceAfter }) => <AlignedAmount of={balanceAfter} />,
  },
];

export function EntriesTable(): ReactNode {
  const tenant = useTenantId();
  const [kind, setKind] = useQueryState("kind", parseAsStringLiteral(KINDS));
  const [open, setOpen] = useState<Entry>();
  const pages = usePages({
    key: ["entries", tenant, kind ?? ""],
    live: !open,
    read: (query) => api.listEntries({ params: { tenant }, query: { ...query, kind: kind ?? undefined } }),
  });
  const name = (entry: Entry): ReactNode => (
    <RowButton onClick={() => setOpen(entry)}>
      {ENTRY_LABELS[entry.kind]} <Mono>{`#${entry.seq}`}</Mono>
    </RowButton>
  );
  return (
    <div className="flex flex-col gap-3">
      <Select
        aria-label="Kind"
        className="w-40"
        value={kind ?? ""}
        onChange={({ target }) => setKind((target.value as EntryKind) || null)}
      >
        <option value="">Every kind</option>
        <LabelledOptions labels={ENTRY_LABELS} />
      </Select>
      <DataTable
        {...pages}
        label="Entries"
        columns={[{ header: "Entry", cell: name }, ...COLUMNS]}
        rowKey={({ seq }) => seq}
        onOpen={setOpen}
        empty={
          <EmptyState icon={BookOpen} title={kind ? "No entries of this kind" : "No entries yet"}>
            Grants and charges appear here as they are booked. One entry may cover many calls.
          </EmptyState>
        }
      />
      {open && <EntryDialog entry={open} onClose={() => setOpen(undefined)} />}
    </div>
  );
}
