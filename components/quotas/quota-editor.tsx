"use client";

import type { ReactNode } from "react";
import { FormProvider, useForm, useWatch } from "react-hook-form";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePlans, useTenant } from "@/components/data/queries";
import { formatCount } from "@/components/format/numbers";
import { BULK_LIMIT_LABELS, capitalise } from "@/components/format/words";
import { FormFault, IdField } from "@/components/forms/fields";
import { useSubmit } from "@/components/forms/use-submit";
import { KEEP_TYPED, useVersioned } from "@/components/forms/use-versioned";
import { changesOf, termsBody, type TermValues, termValues } from "@/components/forms/values";
import { RESTRICTIONS, useRestrictionChoices } from "@/components/plans/restrictions";
import { OBSERVE, TERMS } from "@/components/plans/terms";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { labelsOf } from "@/components/ui/multi-select";
import { Skeleton } from "@/components/ui/states";
import type { TermsView } from "@/lib/contracts/fields";
import { withoutNulls } from "@/lib/contracts/patch";
import { type Tenant, type TenantInput, tenantInput } from "@/lib/contracts/tenants";
import { BUCKET_NAMES, LIMIT_LABELS, LIMIT_NAMES, type Limits } from "@/lib/core/limits";
import { Boosts } from "./boosts";
import { LimitLevels } from "./limit-levels";
import { QuotaHeader, QuotaRow } from "./quota-row";
import { ReplayNote } from "./replay-note";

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

const formatLimit = (limit?: number): string => (limit ? formatCount(limit) : "No limit");

function QuotaRows({ plan }: { plan: TermsView }): ReactNode {
  const choices = useRestrictionChoices();
  return (
    <Card className="divide-y overflow-hidden">
      <QuotaHeader title="Limits" />
      {LIMIT_NAMES.map((name) => (
        <QuotaRow
          key={name}
          name={`limits.${name}`}
          label={capitalise(LIMIT_LABELS[name])}
          inherited={formatLimit(plan.limits[name])}
        />
      ))}
      <QuotaHeader title="Bulk limits, for batches" />
      {LIMIT_NAMES.map((name) => (
        <QuotaRow
          key={name}
          name={`bulkLimits.${name}`}
          label={BULK_LIMIT_LABELS[name]}
          inherited={formatLimit(plan.bulkLimits[name])}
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

/** Appears once the terms that hold calls back differ from those in force. */
function Forecast({
  values,
  plan,
  inForce,
}: {
  values: Values;
  plan: TermsView;
  inForce: Tenant["terms"];
}): ReactNode {
  const typed = termsBody(values);
  const limits = { ...plan.limits, ...withoutNulls<Limits>(typed.limits) };
  const maxWaitMs = typed.maxWaitMs ?? plan.maxWaitMs;
  const enforcing = inForce.observe && !(bodyOf(values).observe ?? plan.observe);
  const differs =
    maxWaitMs !== inForce.maxWaitMs || BUCKET_NAMES.some((name) => limits[name] !== inForce.limits[name]);
  return (differs || enforcing) && <ReplayNote limits={limits} maxWaitMs={maxWaitMs} />;
}

function QuotaForm({ tenant }: { tenant: Tenant }): ReactNode {
  const mayEdit = useCan()("tenants:write");
  const params = { tenant: tenant.id };
  const { base, startFrom, guard, notice } = useVersioned(tenant, () => api.getTenant({ params }));
  const form = useForm({ values: valuesOf(base), resetOptions: KEEP_TYPED });
  const { isDirty } = form.formState;
  if (!isDirty && tenant.version > base.version) startFrom(tenant);
  function restart(from: Tenant): void {
    startFrom(from);
    form.reset(valuesOf(from), { keepDirtyValues: false, keepErrors: false });
  }
  const { busy, onSubmit } = useSubmit({
    form,
    save: (values) => {
      const body = tenantInput.parse(changesOf(bodyOf(valuesOf(base)), bodyOf(values)));
      return guard((headers) => api.putTenant({ params, headers, body }));
    },
    done: "Saved the quotas",
    onSaved: restart,
  });
  const plans = usePlans();
  const values = useWatch({ control: form.control }) as Values;
  const plan = plans.data?.items.find(({ id }) => id === values.plan) ?? tenant.planTerms!;
  return (
    <FormProvider {...form}>
      <form noValidate aria-label="Quotas" onSubmit={onSubmit} className="flex flex-col gap-4">
        <fieldset disabled={!mayEdit} className="flex min-w-0 flex-col gap-4">
          <div className="flex flex-wrap items-end gap-x-4 gap-y-2">
            <IdField name="plan" label="Plan" query={plans} className="w-full sm:w-56" />
            <p className="text-muted sm:leading-8">
              An empty field inherits from the plan. A change binds the very next call.
            </p>
          </div>
          <QuotaRows plan={plan} />
        </fieldset>
        <div
          hidden={!mayEdit}
          className={cn(
            "flex flex-col gap-2 rounded-lg border bg-raised px-4 py-2.5",
            isDirty && "sticky bottom-4 shadow-float",
          )}
        >
          {isDirty && <Forecast values={values} plan={plan} inForce={tenant.terms} />}
          {notice}
          <FormFault />
          <div className="flex items-center gap-2">
            <p className="flex-1 text-muted">{isDirty ? "Unsaved changes" : "No changes"}</p>
            <Button disabled={!isDirty} onClick={() => restart(base)}>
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
  return (
    <>
      <LimitLevels />
      <Boosts />
      <Section title="Plan and overrides">
        {data ? <QuotaForm key={data.id} tenant={data} /> : <Skeleton className="h-160 w-full rounded-lg" />}
      </Section>
    </>
  );
}
