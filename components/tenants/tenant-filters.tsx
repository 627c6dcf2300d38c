import { ArrowDownWideNarrow, ArrowUpNarrowWide, Search } from "lucide-react";
import { type inferParserType, parseAsString, parseAsStringLiteral } from "nuqs";
import { type ReactNode, useRef, useState } from "react";
import { usePlans } from "@/components/data/queries";
import { IconButton } from "@/components/ui/button";
import { Input, LabelledOptions, Options, Select } from "@/components/ui/controls";
import { TENANT_STATUSES } from "@/lib/contracts/tenants";
import { STATUSES } from "./tenant-status";

const TYPING_PAUSE_MS = 150;
const SORTS = { name: "By name", balance: "By balance", charge: "By recent charge", created: "By creation" };

export const FILTERS = {
  search: parseAsString.withDefault(""),
  plan: parseAsString.withDefault(""),
  status: parseAsStringLiteral(TENANT_STATUSES),
  sort: parseAsStringLiteral(Object.keys(SORTS) as (keyof typeof SORTS)[]).withDefault("name"),
  order: parseAsStringLiteral(["asc", "desc"]).withDefault("asc"),
};
type Filters = inferParserType<typeof FILTERS>;

function SearchBox({ search, onSearch }: { search: string; onSearch: (search: string) => void }): ReactNode {
  const timer = useRef<number>(undefined);
  const [draft, setDraft] = useState<string>();
  function type(text: string): void {
    setDraft(text);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => onSearch(text.trim()), TYPING_PAUSE_MS);
  }
  function leave(): void {
    clearTimeout(timer.current);
    if (draft !== undefined && draft.trim() !== search) onSearch(draft.trim());
    setDraft(undefined);
  }
  return (
    <Input
      type="search"
      aria-label="Search tenants"
      placeholder="Search by name or ID"
      maxLength={200}
      leading={<Search />}
      className="col-span-2 sm:w-64"
      value={draft ?? search}
      onChange={(event) => type(event.target.value)}
      onBlur={leave}
    />
  );
}

export function TenantFilters({
  filters,
  onChange,
}: {
  filters: Filters;
  onChange: (some: Partial<Filters>) => void;
}): ReactNode {
  const plans = usePlans().data?.items.map(({ id }) => id) ?? [filters.plan].filter(Boolean);
  const rising = filters.order === "asc";
  return (
    <div className="-mb-3 grid grid-cols-2 gap-2 sm:flex sm:flex-wrap">
      <SearchBox search={filters.search} onSearch={(search) => onChange({ search })} />
      <Select
        aria-label="Filter by plan"
        className="sm:w-36"
        value={filters.plan}
        onChange={({ target }) => onChange({ plan: target.value })}
      >
        <option value="">All plans</option>
        <Options values={plans} />
      </Select>
      <Select
        aria-label="Filter by status"
        className="sm:w-36"
        value={filters.status ?? ""}
        onChange={({ target }) => onChange({ status: FILTERS.status.parse(target.value) })}
      >
        <option value="">Any status</option>
        <Options values={TENANT_STATUSES} labelOf={(status) => STATUSES[status].label} />
      </Select>
      <div className="col-span-2 flex gap-2 sm:ml-auto">
        <Select
          aria-label="Sort"
          className="flex-1 sm:w-44"
          value={filters.sort}
          onChange={({ target }) =>
            onChange({
              sort: target.value as Filters["sort"],
              order: target.value === "name" ? "asc" : "desc",
            })
          }
        >
          <LabelledOptions labels={SORTS} />
        </Select>
        <IconButton
          variant="secondary"
          className="size-9 sm:size-8"
          label={rising ? "Ascending. Reverse the order" : "Descending. Reverse the order"}
          onClick={() => onChange({ order: rising ? "desc" : "asc" })}
        >
          {rising ? <ArrowUpNarrowWide /> : <ArrowDownWideNarrow />}
        </IconButton>
      </div>
    </div>
  );
}
