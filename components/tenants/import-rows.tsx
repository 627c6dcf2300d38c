import { type ReactNode, useState } from "react";
import { formatMoney } from "@/components/format/money";
import { formatCount } from "@/components/format/numbers";
import { capitalise, formatSetting, LIMIT_WORDS } from "@/components/format/words";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Notice } from "@/components/ui/notice";
import { Segmented } from "@/components/ui/segmented";
import { Faint, Mono } from "@/components/ui/text";
import { IMPORT_OUTCOMES, type ImportPreview, type ImportRow } from "@/lib/contracts/imports";

const STEP = 100;
const TONES = { create: "good", update: "accent", unchanged: "neutral", error: "bad" } as const;

function detailsOf({ outcome, changes, credit, errors }: ImportRow): string[] {
  if (outcome === "error")
    return errors.map(({ column, message }) => (column ? `${column}: ${message}` : message));
  const parts = changes.map(({ field, before, after }) => {
    const label = capitalise(Reflect.get(LIMIT_WORDS, field) ?? field);
    return `${label}: ${outcome === "update" ? `${formatSetting(before)} → ` : ""}${formatSetting(after)}`;
  });
  return [[...parts, ...(credit ? [`Opening credit: ${formatMoney(credit)}`] : [])].join(" · ")];
}

const COLUMNS: Column<ImportRow>[] = [
  { header: "Line", width: "w-16", cell: ({ line }) => <Faint>{line}</Faint> },
  { header: "ID", width: "w-32", from: "sm", cell: ({ id }) => <Mono>{id}</Mono> },
  {
    header: "Outcome",
    width: "w-26",
    from: "sm",
    cell: ({ outcome }) => <Badge tone={TONES[outcome]}>{capitalise(outcome)}</Badge>,
  },
  {
    header: "Details",
    cell: (row) => (
      <div className="text-xs wrap-anywhere whitespace-normal">
        <p className="font-medium sm:hidden">
          {capitalise(row.outcome)} {row.id}
        </p>
        {detailsOf(row).map((detail) => (
          <p key={detail}>{detail}</p>
        ))}
      </div>
    ),
  },
];

export function ImportRows({ preview }: { preview: ImportPreview }): ReactNode {
  const { counts, credit, ignoredColumns } = preview;
  const [view, setView] = useState({ outcome: counts.error > 0 ? "error" : "all", shown: STEP });
  const rows = preview.rows.filter(({ outcome }) => view.outcome === "all" || outcome === view.outcome);
  const options = IMPORT_OUTCOMES.filter((outcome) => counts[outcome] > 0).map((value) => ({
    value,
    label: `${capitalise(value)} ${formatCount(counts[value])}`,
  }));
  const more = rows.length > view.shown && (
    <Button
      variant="ghost"
      className="w-full rounded-none border-t"
      onClick={() => setView({ ...view, shown: view.shown + STEP })}
    >
      Show more of {formatCount(rows.length)}
    </Button>
  );
  return (
    <div className="flex flex-col gap-3">
      {ignoredColumns.length > 0 && (
        <Notice tone="warn">These columns are not imported: {ignoredColumns.join(", ")}.</Notice>
      )}
      {credit !== "0" && (
        <Notice>Grants {formatMoney(credit)} of opening credit in all. That cannot be undone.</Notice>
      )}
      <div className="overflow-x-auto">
        <Segmented<string>
          label="Rows to show"
          value={view.outcome}
          options={[{ value: "all", label: "All" }, ...options]}
          onChange={(outcome) => setView({ outcome, shown: STEP })}
        />
      </div>
      <DataTable
        label="Preview"
        columns={COLUMNS}
        query={{ data: { items: rows.slice(0, view.shown) } }}
        rowKey={({ line }) => line}
        empty={null}
        footer={more}
      />
    </div>
  );
}
