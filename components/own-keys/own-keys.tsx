"use client";

import { useQuery } from "@tanstack/react-query";
import { KeyRound, Lock, Pencil, Plus, RefreshCw, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { useTenant } from "@/components/data/queries";
import { formatDate } from "@/components/format/times";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { PRESETS } from "@/components/providers/presets";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Link } from "@/components/ui/link";
import { menuColumn } from "@/components/ui/menu";
import { Notice } from "@/components/ui/notice";
import { EmptyState, Pending } from "@/components/ui/states";
import { Faint, LimitsText, Mono } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import type { OwnProvider } from "@/lib/contracts/own-providers";
import { Fallback } from "./fallback";
import { OwnKeyEditor, RotateDialog } from "./own-key-dialogs";

const COLUMNS: Column<OwnProvider>[] = [
  { header: "ID", cell: ({ id }) => <span className="font-medium">{id}</span> },
  {
    header: "Vendor",
    width: "w-28",
    cell: ({ vendor, region }) => (
      <>
        {PRESETS[vendor].label} <Faint>{region}</Faint>
      </>
    ),
  },
  { header: "Base URL", from: "md", cell: ({ baseUrl }) => <Mono>{baseUrl}</Mono> },
  { header: "Limits", from: "lg", cell: ({ limits }) => <LimitsText limits={limits} none="None typed in" /> },
  {
    header: "Key set",
    width: "w-28",
    kind: "number",
    cell: ({ keySetAt }) => <Faint>{formatDate(keySetAt)}</Faint>,
  },
];

function Empty({ allowed, plan }: { allowed: boolean; plan: string }): ReactNode {
  if (useInPortal()) {
    return allowed ? (
      <EmptyState icon={KeyRound} title="No own keys yet">
        Add your key for a vendor, and your calls to that vendor use your own account and limits.
      </EmptyState>
    ) : (
      <EmptyState icon={Lock} title="Your plan does not include own keys">
        Ask for a plan that does, if you want calls to use your own accounts at vendors.
      </EmptyState>
    );
  }
  const toPlans = (
    <Button asChild>
      <Link href="/plans">Go to plans</Link>
    </Button>
  );
  return allowed ? (
    <EmptyState icon={KeyRound} title="No own keys yet">
      Add the tenant&apos;s key for a vendor, and its calls to that vendor use its own account and limits.
    </EmptyState>
  ) : (
    <EmptyState icon={Lock} title="Its plan does not allow own keys" action={toPlans}>
      Allow them on the plan {plan}, or move the tenant to a plan that does.
    </EmptyState>
  );
}

function feeText(percent: string): string {
  const charged = percent === "0" ? "but not charged" : `and charged ${percent}% of the model's rates`;
  return `Calls on these keys are metered, ${charged}.`;
}

export function OwnKeys(): ReactNode {
  const id = useTenantId();
  const tenantQuery = useTenant(id);
  const tenant = tenantQuery.data;
  const mayWrite = useCan()("own-keys:write");
  const query = useQuery({
    queryKey: ["own-providers", id],
    queryFn: () => api.listOwnProviders({ params: { tenant: id } }),
  });
  const { allowed = false, feePercent, items = [] } = query.data ?? {};
  const [dialog, opener] = useDialog();
  const menu = menuColumn<OwnProvider>(
    (own) => own.id,
    (own) => [
      allowed && { label: "Rotate key", icon: RefreshCw, onSelect: opener(RotateDialog, { id: own.id }) },
      allowed && { label: "Edit", icon: Pencil, onSelect: opener(OwnKeyEditor, { existing: own }) },
      {
        label: "Remove",
        icon: Trash2,
        danger: true,
        onSelect: opener(ConfirmDialog, {
          title: `Remove ${own.id}?`,
          description:
            "Its key is erased. Without another own key for this vendor, calls go to the shared providers at the full rates.",
          submitLabel: "Remove key",
          done: "Removed the key",
          save: () => api.deleteOwnProvider({ params: { tenant: id, provider: own.id } }),
        }),
      },
    ],
  );
  if (query.isPending || !tenant) return <Pending query={tenantQuery} className="h-52" />;
  return (
    <div className="flex flex-col gap-4">
      {allowed && (
        <div className="flex items-center justify-between gap-4">
          <p className="text-muted">{feePercent && feeText(feePercent)}</p>
          {mayWrite && (
            <Button onClick={opener(OwnKeyEditor, {})}>
              <Plus /> Add own key
            </Button>
          )}
        </div>
      )}
      {!allowed && items.length > 0 && (
        <Notice tone="warn">The plan does not allow own keys, so these are kept but serve no calls.</Notice>
      )}
      <DataTable
        label="Own keys"
        query={query}
        rowKey={(own) => own.id}
        columns={[...COLUMNS, mayWrite && menu]}
        empty={<Empty allowed={allowed} plan={tenant.plan} />}
      />
      {allowed && <Fallback tenant={tenant} />}
      {dialog}
    </div>
  );
}
