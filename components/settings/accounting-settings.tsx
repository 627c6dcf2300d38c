"use client";

import { useQuery } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { FormProvider, useForm, useWatch } from "react-hook-form";
import { toast } from "sonner";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { AmountField } from "@/components/forms/amount-field";
import { CheckboxField, FormFault, TextField } from "@/components/forms/fields";
import { useSubmit } from "@/components/forms/use-submit";
import { toWhole } from "@/components/forms/values";
import { ZoneField } from "@/components/forms/zone-field";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { FieldGroup, FieldRow } from "@/components/ui/field";
import { ErrorState, Skeleton } from "@/components/ui/states";
import { type Accounting, accountingRoutes, creditUnitInput } from "@/lib/contracts/accounting";
import { type CreditUnit, moneyIn } from "@/lib/core/amounts";

const SUGGESTED: CreditUnit = { name: "credit", plural: "credits", value: "0.001" };

function UnitFields(): ReactNode {
  const { data } = creditUnitInput.safeParse(useWatch({ name: "creditUnit" }));
  const money = data && moneyIn(data);
  return (
    <>
      <FieldRow columns={3}>
        <TextField name="creditUnit.name" label="Name" />
        <TextField name="creditUnit.plural" label="Plural" />
        <AmountField name="creditUnit.value" label="One is worth" />
      </FieldRow>
      <p className="min-h-5 text-muted">
        {money &&
          `Tenants see $25 as ${money.exact("25")}, and $2.50 per million tokens as ${money.rate("2.5")} ${money.rateUnit}.`}
      </p>
    </>
  );
}

function SettingsForm({ accounting }: { accounting: Accounting }): ReactNode {
  const router = useRouter();
  const mayWrite = useCan()("preferences:write");
  const form = useForm({
    values: {
      timeZone: accounting.timeZone,
      graceDays: String(accounting.graceDays),
      named: accounting.creditUnit !== null,
      creditUnit: accounting.creditUnit ?? SUGGESTED,
    },
    resetOptions: { keepDirtyValues: true },
  });
  const named = useWatch({ control: form.control, name: "named" });
  const { busy, onSubmit } = useSubmit({
    form,
    save: ({ timeZone, graceDays, creditUnit }) =>
      api.putAccounting({
        body: accountingRoutes.putAccounting.body.parse({
          timeZone,
          graceDays: toWhole(graceDays),
          creditUnit: named ? creditUnit : null,
        }),
      }),
    onSaved: () => {
      toast.success("Saved the accounting settings");
      router.refresh();
    },
  });
  return (
    <FormProvider {...form}>
      <form noValidate onSubmit={onSubmit}>
        <fieldset disabled={!mayWrite} className="flex max-w-3xl min-w-0 flex-col gap-5 p-5">
          <ZoneField
            name="timeZone"
            label="Accounting time zone"
            className="max-w-sm"
            hint="Where the months of plans' grants and of statements begin."
          />
          <TextField
            name="graceDays"
            label="Grace period"
            unit="days"
            inputMode="numeric"
            className="max-w-sm"
            hint="A month closes this long after its end. What is booked later goes on the next statement."
          />
          <FieldGroup title="Credit unit" hint="The console, the API and the ledger stay in dollars.">
            <CheckboxField
              name="named"
              label="Show tenants a unit of your own"
              hint="In the portal, in mail and in the gateway's refusals. Changing it moves no money."
            />
            {named && <UnitFields />}
          </FieldGroup>
          <FormFault />
        </fieldset>
        {mayWrite && (
          <div className="flex justify-end border-t bg-wash px-5 py-3">
            <Button type="submit" variant="primary" busy={busy}>
              Save changes
            </Button>
          </div>
        )}
      </form>
    </FormProvider>
  );
}

export function AccountingSettings(): ReactNode {
  const { data, error, refetch } = useQuery({ queryKey: ["accounting"], queryFn: () => api.getAccounting() });
  return (
    <>
      <PageHeader title="Accounting" description="How the books are kept, and how tenants see amounts." />
      <Card>
        {data && <SettingsForm accounting={data} />}
        {!data &&
          (error ? <ErrorState error={error} onRetry={refetch} /> : <Skeleton className="h-72 w-full" />)}
      </Card>
    </>
  );
}
