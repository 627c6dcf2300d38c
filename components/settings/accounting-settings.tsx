"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import { api } from "@/components/data/api";
import { useAccounting } from "@/components/data/queries";
import { AmountField } from "@/components/forms/amount-field";
import { CheckboxField, TextField } from "@/components/forms/fields";
import { SettingsForm } from "@/components/forms/settings-form";
import { toWhole } from "@/components/forms/values";
import { ZoneField } from "@/components/forms/zone-field";
import { PageHeader } from "@/components/shell/page-header";
import { FieldGroup, FieldRow } from "@/components/ui/field";
import { Pending } from "@/components/ui/states";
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

function AccountingForm({ accounting }: { accounting: Accounting }): ReactNode {
  const router = useRouter();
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
  return (
    <SettingsForm
      permission="preferences:write"
      className="max-w-3xl"
      form={form}
      save={({ timeZone, graceDays, creditUnit }) =>
        api.putAccounting({
          body: accountingRoutes.putAccounting.body.parse({
            timeZone,
            graceDays: toWhole(graceDays),
            creditUnit: named ? creditUnit : null,
          }),
        })
      }
      done="Saved the accounting settings"
      onSaved={() => router.refresh()}
    >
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
    </SettingsForm>
  );
}

export function AccountingSettings(): ReactNode {
  const query = useAccounting();
  const { data } = query;
  return (
    <>
      <PageHeader title="Accounting" description="How the books are kept, and how tenants see amounts." />
      {data ? <AccountingForm accounting={data} /> : <Pending query={query} className="h-72 " />}
    </>
  );
}
