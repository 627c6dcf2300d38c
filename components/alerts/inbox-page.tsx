"use client";

import { useMutation } from "@tanstack/react-query";
import { BellOff, CheckCheck } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useInPortal, usePrincipal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatDatedMinute } from "@/components/format/times";
import { PageOrTabHeader } from "@/components/shell/page-header";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { cn } from "@/components/ui/cn";
import { LabelledOptions, Select } from "@/components/ui/controls";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Link } from "@/components/ui/link";
import { Segmented } from "@/components/ui/segmented";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { Alert } from "@/lib/contracts/alerts";
import { KINDS } from "@/lib/core/alerts";
import { kindLabels } from "./words";

const STATES = [
  { value: "all", label: "All" },
  { value: "firing", label: "Firing" },
  { value: "resolved", label: "Resolved" },
] as const;

function Summary({ alert }: { alert: Alert }): ReactNode {
  const [owner, inPortal] = [usePageTenant(), useInPortal()];
  const { title, text, path, tenant, firedAt } = alert;
  const unread = alert.unread && (inPortal || !owner);
  // An operator who looks at a portal stays in it.
  const href = inPortal ? path?.replace(/^\/tenants\//, "/portal/") : path;
  return (
    <div className="flex gap-2.5 py-1 whitespace-normal">
      <span className={cn("mt-1.5 size-2 shrink-0 rounded-full", unread && "bg-accent")}>
        {unread && <span className="sr-only">Unread: </span>}
      </span>
      <div className="min-w-0 wrap-anywhere">
        <p className={unread ? "font-semibold" : "font-medium"}>
          {href ? (
            <Link href={href} className="rounded-sm hover:underline">
              {title}
            </Link>
          ) : (
            title
          )}
        </p>
        <p className="text-muted">{text}</p>
        <p className="text-xs text-faint md:hidden">
          {!owner && tenant && `${tenant} · `}
          {formatDatedMinute(firedAt)}
        </p>
      </div>
    </div>
  );
}

const ALERT: Column<Alert> = { header: "Alert", cell: (alert) => <Summary alert={alert} /> };
const TENANT: Column<Alert> = {
  header: "Tenant",
  width: "w-40",
  from: "md",
  cell: ({ tenant }) =>
    tenant && (
      <Link href={`/tenants/${tenant}/alerts`} className="rounded-sm hover:underline">
        {tenant}
      </Link>
    ),
};
const REST: Column<Alert>[] = [
  {
    header: "State",
    width: "w-24",
    cell: ({ state, resolvedAt }) =>
      resolvedAt ? (
        <span title={formatDatedMinute(resolvedAt)}>
          <Badge tone="good">Resolved</Badge>
        </span>
      ) : (
        <Badge tone={state === "firing" ? "warn" : "neutral"}>
          {state === "firing" ? "Firing" : "Event"}
        </Badge>
      ),
  },
  {
    header: "Began",
    width: "w-44",
    from: "md",
    cell: ({ firedAt }) => <Faint>{formatDatedMinute(firedAt)}</Faint>,
  },
];

/** A tenant's inbox in its portal, the operator's in the console, and in a tenant's tab the operator's for that tenant. */
export function InboxPage(): ReactNode {
  const [tenant, inPortal] = [usePageTenant(), useInPortal()];
  const [state, setState] = useQueryState(
    "state",
    parseAsStringLiteral(STATES.map(({ value }) => value)).withDefault("all"),
  );
  const [kind, setKind] = useQueryState("kind", parseAsStringLiteral(KINDS));
  const filters = { kind: kind ?? undefined, state: state === "all" ? undefined : state };
  const pages = usePages({
    key: ["alerts", tenant ?? "", String(inPortal), state, kind ?? ""],
    live: true,
    read: (query) =>
      inPortal
        ? api.listTenantAlerts({ params: { tenant: tenant! }, query: { ...query, ...filters } })
        : api.listAlerts({ query: { ...query, ...filters, tenant } }),
  });
  const marking = useMutation({
    mutationFn: (upTo: string) =>
      tenant ? api.markTenantRead({ params: { tenant }, body: { upTo } }) : api.markRead({ body: { upTo } }),
    onError: ({ message }) => toast.error(message),
  });
  const viewing = usePrincipal().view !== undefined;
  const filtered = Boolean(filters.kind ?? filters.state);
  const newest = pages.query.data?.items[0];
  return (
    <>
      <PageOrTabHeader
        title="Alerts"
        description="Each fires once, and resolves when its cause has passed."
        actions={
          (inPortal || !tenant) &&
          !viewing && (
            <Button
              busy={marking.isPending}
              disabled={filtered || !newest?.unread}
              onClick={() => marking.mutate(newest!.id)}
            >
              <CheckCheck /> Mark all as read
            </Button>
          )
        }
      />
      <div className="-mb-2 flex flex-wrap items-center gap-2">
        <Segmented label="State" value={state} options={STATES} onChange={setState} />
        <Select
          aria-label="Kind"
          className="w-52"
          value={kind ?? ""}
          onChange={({ target }) => setKind(KINDS.find((each) => each === target.value) ?? null)}
        >
          <option value="">All kinds</option>
          <LabelledOptions labels={Object.fromEntries(kindLabels(inPortal))} />
        </Select>
      </div>
      <DataTable
        label="Alerts"
        columns={[ALERT, !tenant && TENANT, ...REST]}
        {...pages}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={BellOff} title={filtered ? "No alert matches" : "No alerts"}>
            Alerts about credit, budgets and failing calls appear here.
          </EmptyState>
        }
      />
    </>
  );
}
