"use client";

import type { ReactNode } from "react";
import { FormProvider, useForm, useWatch } from "react-hook-form";
import { toast } from "sonner";
import { api } from "@/components/data/api";
import { usePlans, useTenant } from "@/components/data/queries";
import { formatCount } from "@/components/format/numbers";
import { capitalise } from "@/components/format/words";
import { FormFault, IdField } from "@/components/forms/fields";
import { useSubmit } from "@/components/forms/use-submit";
import { changesOf, termsBody, type TermValues, termValues } from "@/components/forms/values";
import { RESTRICTIONS, useRestrictionChoices } from "@/components/plans/restrictions";
import { OBSERVE, TERMS } from "@/components/plans/terms";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { labelsOf } from "@/components/ui/multi-select";
import { Skeleton } from "@/components/ui/states";
import { type Tenant, type TenantInput, tenantInput } from "@/lib/contracts/tenants";
import { LIMIT_LABELS, LIMIT_NAMES } from "@/lib/core/limits";
import { QuotaHeader, QuotaRow } from "./quota-row";

const SWITCH = { true: "On", false: "Off" };

interface Values extends TermValues {
  plan: string;
  observe: keyof typeof SWITCH | "";
}

function valuesOf(tenant: Tenant): Values {
  return {
    ...termValues(tenant),
    plan: tenant.plan,
    observe: tenant.observe === null ? "" : `${tenant.observe}`,
  };
}

function bodyOf(values: Values): TenantInput {
  return {
    ...termsBody(values),
    plan: values.plan,
    observe: values.observe ? values.observe === "true" : null,
  };
}

function QuotaRows({ plan }: { plan: NonNullable<Tenant["planTerms"]> }): ReactNode {
  const choices = useRestrictionChoices();
  return (
    <Card className="divide-y overflow-hidden">
      <QuotaHeader title="Limits" />
      {LIMIT_NAMES.map((name) => (
        <QuotaRow
          key={name}
          name={`limits.${name}`}
          label={capitalise(LIMIT_LABELS[name])}
          inherited={plan.limits[name] ? formatCount(plan.limits[name]) : "No limit"}
        />
      ))}
      <QuotaHeader title="Terms" />
      <QuotaRow name="maxWaitMs" {...TERMS.maxWaitMs} inherited={`${formatCount(plan.maxWaitMs)} ms`} />
      <QuotaRow name="markupPercent" {...TERMS.markupPercent} inherited={`${plan.markupPercent}%`} />
      <QuotaRow name="weight" {...TERMS.weight} inherited={formatCount(plan.weight)} />
      {RESTRICTIONS.map(({ any, ...row }) => (
        <QuotaRow
          key={row.name}
          {...row}
          list={choices[row.name]}
          inherited={labelsOf(plan[row.name] ?? [], choices[row.name]) || any}
        />
      ))}
      <QuotaRow name="observe" {...OBSERVE} choices={SWITCH} inherited={SWITCH[`${plan.observe}`]} />
    </Card>
  );
}

function QuotaForm({ tenant }: { tenant: Tenant }): ReactNode {
  // A refresh of the tenant updates the fields that were left alone, and keeps those being edited.
  const form = useForm({
    values: valuesOf(tenant),
    resetOptions: { keepDirtyValues: true, keepErrors: true },
  });
  const restart = (from: Tenant): void =>
    form.reset(valuesOf(from), { keepDirtyValues: false, keepErrors: false });
  const { busy, onSubmit } = useSubmit({
    form,
    save: (values) => {
      const body = tenantInput.parse(changesOf(bodyOf(valuesOf(tenant)), bodyOf(values)));
      return api.putTenant({ params: { tenant: tenant.id }, body });
    },
    onSaved: (saved) => {
      restart(saved);
      toast.success("Saved the quotas");
    },
  });
  const plans = usePlans();
  const planId = useWatch({ control: form.control, name: "plan" });
  const { isDirty } = form.formState;
  return (
    <FormProvider {...form}>
      <form noValidate aria-label="Quotas" onSubmit={onSubmit} className="flex flex-col gap-4">
        <div className="flex flex-wrap items-end gap-x-4 gap-y-2">
          <IdField name="plan" label="Plan" query={plans} className="w-full sm:w-56" />
          <p className="text-muted sm:leading-8">
            An empty field inherits from the plan. A change binds the very next call.
          </p>
        </div>
        <QuotaRows plan={plans.data?.items.find(({ id }) => id === planId) ?? tenant.planTerms!} />
        <div
          className={cn(
            "flex flex-col gap-2 rounded-lg border bg-raised px-4 py-2.5",
            isDirty && "sticky bottom-4 shadow-float",
          )}
        >
          <FormFault />
          <div className="flex items-center gap-2">
            <p className="flex-1 text-muted">{isDirty ? "Unsaved changes" : "No changes"}</p>
            <Button disabled={!isDirty} onClick={() => restart(tenant)}>
              Discard
            </Button>
            <Button type="submit" variant="primary" disabled={!isDirty} busy={busy}>
              Save quotas
            </Button>
          </div>
        </div>
      </form>
    </FormProvider>
  );
}

export function QuotaEditor(): ReactNode {
  const { data } = useTenant(useTenantId());
  return data ? <QuotaForm tenant={data} /> : <Skeleton className="h-160 w-full rounded-lg" />;
}
