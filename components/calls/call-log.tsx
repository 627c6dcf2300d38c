"use client";

import { Download, LoaderCircle, RotateCw, SearchX } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { DisputeButton, type Matter } from "@/components/cases/dispute";
import { RangePicker } from "@/components/charts/range-picker";
import { type Range, useRange } from "@/components/charts/use-range";
import { formatDatedMinute } from "@/components/format/times";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Live } from "@/components/ui/live";
import { EmptyState } from "@/components/ui/states";
import { hrefOf } from "@/lib/client/client";
import type { Call, CallFilters } from "@/lib/contracts/calls";
import { Notice } from "@/components/ui/notice";
import { FilterChips, FilterMenu, SearchBox } from "./call-filters";
import { CallRows } from "./call-rows";
import { NoCalls } from "./calls-table";
import { type Filters, useFilters } from "./use-filters";
import { useCalls } from "./use-calls";

/** An id names one call, so a search sets the range and the filters aside. The API checks the values. */
function queryOf({ search, values }: Filters, range: Range): CallFilters {
  if (search) return { search };
  const { from, to } = range.span();
  return { ...values, ...(range.preset !== "all" && { from }), ...(!range.live && { to }) } as CallFilters;
}

/** A range of time is disputed whole. Any other view is disputed as the calls that it shows. */
function matterOf({ search, values }: Filters, range: Range, shown: Call[]): Matter {
  const isPeriod = !search && Object.keys(values).length === 0 && range.preset !== "all";
  return isPeriod
    ? { period: { ...range.span(), timeZone: range.tz } }
    : { calls: shown.map(({ id }) => id) };
}

function Searching({ reached }: { reached: string }): ReactNode {
  return (
    <p role="status" className="flex h-11 items-center gap-2 px-4 text-muted not-first:border-t">
      <LoaderCircle className="size-3.5 animate-spin" /> Searched back to {formatDatedMinute(reached)}…
    </p>
  );
}

function NoMatch({ filters, range }: { filters: Filters; range: Range }): ReactNode {
  const filtered = filters.search || Object.keys(filters.values).length > 0;
  if (!filtered && range.preset === "all") return <NoCalls />;
  const action = filtered ? (
    <Button onClick={filters.clear}>Clear filters</Button>
  ) : (
    <Button onClick={() => range.choose("all")}>Show any time</Button>
  );
  return (
    <EmptyState icon={SearchX} title="No calls match" action={action}>
      {filters.search
        ? "Search takes a whole ID. A call is listed moments after it ends, and a refused one never."
        : "Refused requests are counted in the charts, but are not calls."}
    </EmptyState>
  );
}

/** The calls of the tenant whose page this is, or else of all. */
export function CallLog(): ReactNode {
  const tenant = usePageTenant();
  const view = useInPortal() ? "tenant" : undefined;
  const range = useRange("all");
  const filters = useFilters(tenant);
  const [openId, open] = useQueryState("call", { defaultValue: "" });
  const wanted = (): CallFilters => queryOf(filters, range);
  const name = JSON.stringify([range.key, filters.values, filters.search]);
  // Rows hold still behind an open call, so that closing it returns to the same place.
  const { query, footer, searching, long } = useCalls({
    tenant,
    name,
    filters: wanted,
    live: range.live && !openId,
  });
  const file = tenant
    ? hrefOf("exportCalls", { params: { tenant }, query: { ...wanted(), view } })
    : hrefOf("exportAllCalls", { query: wanted() });
  const shown = query.data?.items ?? [];
  const progress = searching && <Searching reached={searching.searchedTo!} />;
  return (
    <div className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-2">
        <SearchBox filters={filters} />
        {!filters.search && <RangePicker range={range} />}
        {!filters.search && <FilterMenu filters={filters} />}
        <div className="ml-auto flex items-center gap-3">
          {range.live && !long && <Live stalled={query.isError} />}
          {long && (
            <Button variant="ghost" onClick={() => query.refetch()}>
              <RotateCw /> Refresh
            </Button>
          )}
          {tenant && (
            <DisputeButton
              tenant={tenant}
              disabled={shown.length === 0}
              matter={() => matterOf(filters, range, shown)}
            />
          )}
          <Button asChild>
            <a href={file} download suppressHydrationWarning>
              <Download className="text-faint" /> <span className="max-sm:sr-only">Export CSV</span>
            </a>
          </Button>
        </div>
      </div>
      <div className="flex flex-wrap gap-2 empty:hidden">
        {!filters.search && <FilterChips filters={filters} />}
      </div>
      {query.data?.retiredBefore && (
        <Notice>
          Calls from before {query.data.retiredBefore.slice(0, 10)} (UTC) were retired. Their totals remain in
          usage, the ledger and statements.
        </Notice>
      )}
      <CallRows
        {...{ openId, open }}
        query={searching ? { data: searching } : query}
        footer={progress ?? footer}
        empty={
          progress ?? (
            <>
              <NoMatch filters={filters} range={range} />
              {footer}
            </>
          )
        }
        zone={range.tz}
        ofAllTenants={!tenant}
      />
    </div>
  );
}
