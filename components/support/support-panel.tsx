"use client";

import { useQuery } from "@tanstack/react-query";
import { CircleCheck, Eye, Gift, Zap } from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { LIVE_MS, useTenant } from "@/components/data/queries";
import { formatSecond, formatZonedMinute } from "@/components/format/times";
import { BoostDialog } from "@/components/quotas/boosts";
import { ResumeDialog, type TenantDialogProps } from "@/components/tenants/tenant-dialogs";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Live } from "@/components/ui/live";
import { Pending } from "@/components/ui/states";
import type { Permission } from "@/lib/contracts/permissions";
import type { Blocker } from "@/lib/contracts/support";
import { HOUR_MS } from "@/lib/core/time";
import { GoodwillDialog } from "./goodwill-dialog";
import { PortalViewDialog } from "./portal-view-dialog";
import { Refusals } from "./refusals";

interface Act {
  label: string;
  permission: Permission;
  Dialog: ComponentType<TenantDialogProps>;
}

const GOODWILL: Act = { label: "Give goodwill", permission: "goodwill:write", Dialog: GoodwillDialog };
const BOOST: Act = { label: "Boost limits", permission: "boosts:write", Dialog: BoostDialog };
const VIEW: Act = { label: "View as tenant", permission: "portal-views:write", Dialog: PortalViewDialog };
const RESUME: Act = { label: "Resume", permission: "tenants:write", Dialog: ResumeDialog };

/** What mends each cause on the spot, and the page that shows more. ID stands for the tenant's. */
const MENDS: Record<Blocker["cause"], { act?: Act; page?: [label: string, href: string] }> = {
  stores: {},
  suspended: { act: RESUME, page: ["Audit log", "/audit?tenant=ID"] },
  credit: { act: GOODWILL, page: ["Balance", "/tenants/ID/billing"] },
  held: { act: GOODWILL, page: ["Balance", "/tenants/ID/billing"] },
  budget: { page: ["Budgets", "/tenants/ID/budgets"] },
  limit: { act: BOOST, page: ["Quotas", "/tenants/ID/quotas"] },
  key_limit: { page: ["Keys", "/tenants/ID/keys"] },
  key: { page: ["Keys", "/tenants/ID/keys"] },
  plan: { page: ["Plans", "/plans"] },
  model: { page: ["Models", "/models"] },
  provider: { page: ["Capacity", "/capacity"] },
};

interface RowProps {
  tenant: string;
  blocker: Blocker;
  nowMs: number;
  onAct: (act: Act) => void;
}

function BlockerRow({ tenant, blocker, nowMs, onAct }: RowProps): ReactNode {
  const { cause, stops, title, detail, remedy, until } = blocker;
  const { act, page } = MENDS[cause];
  const can = useCan(tenant);
  const format = until && Date.parse(until) - nowMs < HOUR_MS ? formatSecond : formatZonedMinute;
  return (
    <li className="flex flex-wrap items-start gap-x-6 gap-y-3 p-4">
      <div className="flex min-w-0 flex-1 basis-80 flex-col gap-1 wrap-anywhere">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <h3 className="font-semibold">{title}</h3>
          <Badge tone={stops === "all" ? "bad" : "warn"}>Stops {stops} calls</Badge>
          {until && <Badge>Until {format(until)}</Badge>}
        </div>
        <p>{detail}</p>
        <p className="text-muted">{remedy}</p>
      </div>
      <div className="flex gap-2">
        {page && (
          <Button asChild>
            <Link href={page[1].replace("ID", tenant)}>{page[0]}</Link>
          </Button>
        )}
        {act && can(act.permission) && (
          <Button variant="primary" onClick={() => onAct(act)}>
            {act.label}
          </Button>
        )}
      </div>
    </li>
  );
}

function NothingBlocks({ observe }: { observe: boolean }): ReactNode {
  return (
    <div className="flex gap-3 p-4">
      <CircleCheck className="mt-0.5 size-4 shrink-0 text-good" />
      <div>
        <h3 className="font-semibold">Nothing blocks it</h3>
        <p className="text-muted">
          {observe
            ? "It is observed, so no limit, budget or balance can. Its keys, models and providers are in order."
            : "Its credit, budgets, limits, keys, models and providers are in order."}{" "}
          Any refusal below is over, or was about the request itself.
        </p>
      </div>
    </div>
  );
}

export function SupportPanel({ tenant: id }: { tenant: string }): ReactNode {
  const tenantQuery = useTenant(id);
  const tenant = tenantQuery.data;
  const can = useCan(id);
  const [open, setOpen] = useState<Act>();
  const query = useQuery({
    queryKey: ["diagnosis", id],
    queryFn: () => api.getDiagnosis({ params: { tenant: id } }),
    refetchInterval: LIVE_MS,
  });
  const { data, error, dataUpdatedAt } = query;
  const offered = [
    [VIEW, Eye],
    [GOODWILL, Gift],
    ...(tenant && Object.keys(tenant.terms.limits).length > 0 ? [[BOOST, Zap] as const] : []),
  ] as const;
  return (
    <>
      <Section title="What blocks its calls" actions={<Live stalled={error !== null} />}>
        <Card data-unsized={query.isPending || tenantQuery.isPending || undefined}>
          {!data && <Pending bare query={query} className="h-18" />}
          {data?.blockers.length === 0 && <NothingBlocks observe={data.observe} />}
          <ul className="divide-y empty:hidden">
            {data?.blockers.map((blocker, index) => (
              <BlockerRow key={index} tenant={id} blocker={blocker} nowMs={dataUpdatedAt} onAct={setOpen} />
            ))}
          </ul>
        </Card>
        <div className="flex flex-wrap gap-2 empty:hidden">
          {offered
            .filter(([act]) => can(act.permission))
            .map(([act, Icon]) => (
              <Button key={act.label} onClick={() => setOpen(act)}>
                <Icon /> {act.label}
              </Button>
            ))}
        </div>
      </Section>
      <Refusals tenant={id} />
      {open && tenant && <open.Dialog tenant={tenant} onClose={() => setOpen(undefined)} />}
    </>
  );
}

export function TenantSupport(): ReactNode {
  return <SupportPanel tenant={useTenantId()} />;
}
