"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { countOf } from "@/components/format/numbers";
import { SelectField } from "@/components/forms/fields";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { SettingsForm } from "@/components/forms/settings-form";
import { PageHeader } from "@/components/shell/page-header";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Options } from "@/components/ui/controls";
import { Notice } from "@/components/ui/notice";
import { Pending } from "@/components/ui/states";
import { FEWEST_MONTHS, type Retention } from "@/lib/contracts/data";
import { addMonths, formatMonth, monthAt } from "@/lib/core/months";

const CHOICES = [FEWEST_MONTHS, 6, 13, 24, 36, 84];

function Choice({ months }: Retention): ReactNode {
  const form = useForm({ values: { months: String(months ?? "") } });
  const [shorter, setShorter] = useState<{ months: number; firstKept: string }>();
  const choices = [...new Set([...CHOICES, months ?? FEWEST_MONTHS])].sort((a, b) => a - b);
  async function save(values: { months: string }): Promise<void> {
    const chosen = values.months ? Number(values.months) : null;
    if (chosen !== null && chosen < (months ?? Infinity))
      return setShorter({ months: chosen, firstKept: addMonths(monthAt(Date.now(), "UTC"), -chosen) });
    await api.putRetention({ body: { months: chosen } });
    toast.success("Saved the retention");
  }
  return (
    <>
      <SettingsForm permission="preferences:write" form={form} save={save}>
        <SelectField
          name="months"
          label="Keep calls"
          hint="Whole months in UTC, besides the present one. Usage, the ledger, statements and cases' evidence are always kept."
        >
          <option value="">For ever</option>
          <Options values={choices} labelOf={(each) => `For ${countOf(each, "month")}`} />
        </SelectField>
      </SettingsForm>
      {shorter && (
        <ConfirmDialog
          title={`Delete calls from before ${formatMonth(shorter.firstKept)}?`}
          description="They can then no longer be read, disputed, refunded or corrected. This cannot be undone."
          submitLabel="Retire old calls"
          done="Saved the retention"
          save={() => api.putRetention({ body: { months: shorter.months } })}
          onClose={() => setShorter(undefined)}
        />
      )}
    </>
  );
}

function Retired({ retired, waitingFor }: Retention): ReactNode {
  return (
    <Card aria-label="Retired months" className="flex flex-col gap-3 p-5">
      <h2 className="text-[15px] font-semibold tracking-tight">Retired months</h2>
      {waitingFor && <Notice tone="warn">Retiring is waiting. {waitingFor}</Notice>}
      {retired.length === 0 && <p className="text-muted">None. Every call is still in the log.</p>}
      <ul className="divide-y empty:hidden">
        {retired.map(({ month, calls, droppedAt }) => (
          <li key={month} className="flex items-center gap-2 py-2">
            {formatMonth(month)}
            {!droppedAt && <Badge>Under way</Badge>}
            <span className="ml-auto text-muted tabular-nums">{countOf(calls, "call")}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function RetentionSettings(): ReactNode {
  const query = useQuery({
    queryKey: ["retention"],
    queryFn: () => api.getRetention(),
    refetchInterval: LIVE_MS,
  });
  const { data } = query;
  return (
    <>
      <PageHeader title="Retention" description="How long single calls are kept." />
      {data ? (
        <div className="grid items-start gap-4 md:grid-cols-2">
          <Choice {...data} />
          <Retired {...data} />
        </div>
      ) : (
        <Pending query={query} className="h-48" />
      )}
    </>
  );
}
