"use client";

import { Eye, ShieldCheck } from "lucide-react";
import { parseAsNumberLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatMoneyBrief } from "@/components/format/money";
import { formatCompact, formatCount } from "@/components/format/numbers";
import { capitalise } from "@/components/format/words";
import { limitValues, type LimitValues, wholeOrNull } from "@/components/forms/values";
import { PageHeader } from "@/components/shell/page-header";
import { SelectionBar, useSelection } from "@/components/tenants/use-selection";
import { Button } from "@/components/ui/button";
import { Input, Options, Select } from "@/components/ui/controls";
import { type Column, DataTable } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { Segmented } from "@/components/ui/segmented";
import { EmptyState } from "@/components/ui/states";
import { DEFAULT_HEADROOM_PERCENT, type ObservedTenant } from "@/lib/contracts/quotas";
import { BUCKET_NAMES, type BucketName, LIMIT_LABELS } from "@/lib/core/limits";
import { parseDecimal } from "@/lib/core/money";
import { EnforceDialog, Enforcements } from "./enforcements";

const PAGE_SIZE = 100;
const HEADROOMS = [0, 25, 50, 100, 200, 400];
const HEADROOM = parseAsNumberLiteral(HEADROOMS).withDefault(DEFAULT_HEADROOM_PERCENT);
const PERIODS = { minute: BUCKET_NAMES.slice(0, 3), day: BUCKET_NAMES.slice(3) };
const PERIOD_OPTIONS = [
  { value: "minute", label: "Per minute" },
  { value: "day", label: "Per day" },
] as const;

interface LimitCellProps {
  row: ObservedTenant;
  name: BucketName;
  value: string;
  onChange?: (value: string) => void;
}

function LimitCell({ row, name, value, onChange }: LimitCellProps): ReactNode {
  const [peak, kept, typed] = [row.peaks[name], row.limits[name], wholeOrNull(value)];
  const below = (typed ?? kept ?? Infinity) < (peak ?? 0);
  return (
    <div className="flex items-center gap-2 p-0.5">
      <Input
        aria-label={`${capitalise(LIMIT_LABELS[name])} for ${row.id}`}
        aria-invalid={typed !== null && !(typed >= 1)}
        className="w-28 shrink-0"
        inputMode="numeric"
        placeholder={kept ? formatCount(kept) : "No limit"}
        disabled={!onChange}
        value={value}
        onChange={({ target }) => onChange?.(target.value)}
      />
      <span className={`text-xs tabular-nums ${below ? "text-warn" : "text-faint"}`}>
        {peak === undefined ? "No calls" : `${below ? "Below" : "Peak"} ${formatCompact(peak)}`}
      </span>
    </div>
  );
}

function creditOf({ hasCredit, balance }: ObservedTenant): string {
  if (!hasCredit) return "No credit";
  return parseDecimal(balance) > 0n ? `Balance of ${formatMoneyBrief(balance)}` : "Within its credit limit";
}

function tenantColumn(onPhone: (row: ObservedTenant) => ReactNode): Column<ObservedTenant> {
  return {
    header: "Tenant",
    cell: (row) => (
      <>
        <RowLink href={`/tenants/${row.id}/quotas`}>{row.name ?? row.id}</RowLink>
        <span className={`block text-xs ${row.hasCredit ? "text-faint" : "text-warn"}`}>{creditOf(row)}</span>
        <div className="md:hidden">{onPhone(row)}</div>
      </>
    ),
  };
}

function HeadroomSelect({
  value,
  onChange,
}: {
  value: number;
  onChange: (percent: number) => void;
}): ReactNode {
  return (
    <Select
      aria-label="Headroom"
      className="w-44"
      value={value}
      onChange={({ target }) => onChange(Number(target.value))}
    >
      <Options values={HEADROOMS} labelOf={(percent) => `${percent}% headroom`} />
    </Select>
  );
}

const EMPTY = (
  <EmptyState icon={Eye} title="No tenant is being observed">
    Turn on “Observe only” for a plan or a tenant to meter its calls without limiting or charging them.
  </EmptyState>
);

export function ObservedPage(): ReactNode {
  const mayEnforce = useCan()("tenants:write");
  const [headroomPercent, setHeadroom] = useQueryState("headroom", HEADROOM);
  const [period, setPeriod] = useState<keyof typeof PERIODS>("minute");
  const [typed, setTyped] = useState<Record<string, Partial<LimitValues<BucketName>>>>({});
  const [enforcing, setEnforcing] = useState<ObservedTenant[]>();
  const pages = usePages({
    key: ["observed", `${headroomPercent}`],
    limit: PAGE_SIZE,
    read: (page) => api.listObserved({ query: { ...page, headroomPercent } }),
  });
  const rows = pages.query.data?.items ?? [];
  const selection = useSelection(rows);
  const chosen = rows.filter(({ id }) => selection.ids.includes(id));
  const valuesOf = (row: ObservedTenant): LimitValues<BucketName> => ({
    ...limitValues(BUCKET_NAMES, row.suggested),
    ...typed[row.id],
  });
  const limitColumns = PERIODS[period].map((name): Column<ObservedTenant> => ({
    header: capitalise(LIMIT_LABELS[name]),
    from: "md",
    cell: (row) => {
      const onChange = (value: string): void =>
        setTyped({ ...typed, [row.id]: { ...typed[row.id], [name]: value } });
      return (
        <LimitCell
          row={row}
          name={name}
          value={valuesOf(row)[name]}
          onChange={mayEnforce ? onChange : undefined}
        />
      );
    },
  }));
  const tenant = tenantColumn((row) =>
    limitColumns.map(({ header, cell }) => (
      <div key={header} className="mt-1">
        <span className="text-xs text-muted">{header}</span>
        {cell(row)}
      </div>
    )),
  );
  return (
    <>
      <PageHeader
        title="Observed tenants"
        description="Metered, but not yet limited or charged. Quotas are suggested from last week's peaks."
      />
      <div className="-mb-3 flex items-center justify-between gap-2">
        <HeadroomSelect value={headroomPercent} onChange={setHeadroom} />
        <Segmented label="Limits to show" value={period} options={PERIOD_OPTIONS} onChange={setPeriod} />
      </div>
      <DataTable<ObservedTenant>
        label="Observed tenants"
        columns={[mayEnforce && selection.column, tenant, ...limitColumns]}
        {...pages}
        rowKey={({ id }) => id}
        empty={EMPTY}
      />
      <Enforcements />
      <SelectionBar count={chosen.length} onClear={selection.clear}>
        <Button
          variant="primary"
          disabled={pages.query.isPlaceholderData}
          onClick={() => setEnforcing(chosen)}
        >
          <ShieldCheck /> Enforce quotas
        </Button>
      </SelectionBar>
      {enforcing && (
        <EnforceDialog
          tenants={enforcing}
          valuesOf={valuesOf}
          onEnforced={selection.clear}
          onClose={() => {
            setEnforcing(undefined);
            void pages.query.refetch();
          }}
        />
      )}
    </>
  );
}
