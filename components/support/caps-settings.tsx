"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { AmountField } from "@/components/forms/amount-field";
import { TextField } from "@/components/forms/fields";
import { SettingsForm } from "@/components/forms/settings-form";
import { toWhole } from "@/components/forms/values";
import { PageHeader } from "@/components/shell/page-header";
import { FieldGroup, FieldRow } from "@/components/ui/field";
import { Pending } from "@/components/ui/states";
import { type SupportCaps, supportCapsInput } from "@/lib/contracts/support";

function CapsForm({ caps }: { caps: SupportCaps }): ReactNode {
  const entries = Object.entries(caps);
  const form = useForm({
    values: Object.fromEntries(entries.map(([name, cap]) => [name, String(cap)])),
    resetOptions: { keepDirtyValues: true },
  });
  const save = (typed: Record<string, string>): Promise<unknown> => {
    const read = entries.map(([name, cap]) => [
      name,
      typeof cap === "number" ? toWhole(typed[name]!) : typed[name]!.trim(),
    ]);
    return api.putSupportCaps({ body: supportCapsInput.parse(Object.fromEntries(read)) });
  };
  return (
    <SettingsForm
      permission="preferences:write"
      className="max-w-3xl"
      form={form}
      save={save}
      done="Saved the caps"
    >
      <TextField
        name="windowDays"
        label="Window"
        unit="days"
        inputMode="numeric"
        className="max-w-sm"
        hint="The totals below are over this many days, up to now."
      />
      <FieldGroup title="Goodwill" hint="A total of 0 switches it off.">
        <FieldRow>
          <AmountField name="goodwillAmount" label="At a time" />
          <TextField name="goodwillDays" label="Expires within" unit="days" inputMode="numeric" />
          <AmountField name="goodwillPerTenant" label="Total for a tenant" />
          <AmountField name="goodwillPerPerson" label="Total by a person" />
        </FieldRow>
      </FieldGroup>
      <FieldGroup title="Boosts" hint="An admin's boosts are not capped.">
        <FieldRow>
          <TextField name="boostPercent" label="Above the limit by" unit="%" inputMode="numeric" />
          <TextField name="boostHours" label="Ends within" unit="hours" inputMode="numeric" />
          <TextField name="boostsPerTenant" label="Boosts for a tenant" inputMode="numeric" />
          <TextField name="boostsPerPerson" label="Boosts by a person" inputMode="numeric" />
        </FieldRow>
      </FieldGroup>
    </SettingsForm>
  );
}

export function CapsSettings(): ReactNode {
  const query = useQuery({
    queryKey: ["support-caps"],
    queryFn: () => api.getSupportCaps(),
  });
  const { data } = query;
  return (
    <>
      <PageHeader title="Support caps" description="The most that support can give without an admin." />
      {data ? <CapsForm caps={data} /> : <Pending query={query} className="h-96 " />}
    </>
  );
}
