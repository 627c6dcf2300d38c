"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { useMoney } from "@/components/format/use-money";
import { AmountField, typedDollars } from "@/components/forms/amount-field";
import { CheckboxField } from "@/components/forms/fields";
import { SettingsForm } from "@/components/forms/settings-form";
import { PageOrTabHeader } from "@/components/shell/page-header";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { FieldGroup } from "@/components/ui/field";
import { Pending } from "@/components/ui/states";
import { ALERT_KINDS, TENANT_KINDS } from "@/lib/core/alerts";

export function ChoicesPage(): ReactNode {
  const params = { tenant: useTenantId() };
  const money = useMoney();
  const query = useQuery({
    queryKey: ["alert-choices", params.tenant],
    queryFn: () => api.getAlertChoices({ params }),
  });
  const { lowBalance = null, muted = [], mailPeople = true } = query.data ?? {};
  const values = {
    lowBalance: lowBalance === null ? "" : money.toTyped(lowBalance),
    gets: Object.fromEntries(TENANT_KINDS.map((kind) => [kind, !muted.includes(kind)])),
    mailPeople,
  };
  const form = useForm({ values, resetOptions: { keepDirtyValues: true } });
  async function save(typed: typeof values): Promise<unknown> {
    const body = {
      lowBalance: typed.lowBalance.trim() ? typedDollars(money, "lowBalance", typed.lowBalance) : null,
      muted: TENANT_KINDS.filter((kind) => !typed.gets[kind]),
      mailPeople: typed.mailPeople,
    };
    return api.putAlertChoices({ params, body });
  }
  return (
    <>
      <PageOrTabHeader
        title="Alert choices"
        description="Which alerts reach the tenant's inbox, people and channels."
      />
      {query.data ? (
        <SettingsForm form={form} save={save} permission="channels:write" done="Saved the choices">
          <AmountField
            name="lowBalance"
            label="The balance is low below"
            placeholder="Automatic"
            className="max-w-sm"
            hint="Left empty, it follows the last grant and the recent pace of spending."
          />
          <FieldGroup title="Kinds">
            <div className="grid gap-4 sm:grid-cols-2 xl:grid-cols-3">
              {TENANT_KINDS.map((kind) => (
                <CheckboxField key={kind} name={`gets.${kind}`} label={ALERT_KINDS[kind].label} />
              ))}
            </div>
          </FieldGroup>
          <FieldGroup title="Mail">
            <CheckboxField
              name="mailPeople"
              label="Mail owners and billing people"
              hint="Only the alerts about credit, budgets and payments."
            />
          </FieldGroup>
        </SettingsForm>
      ) : (
        <Pending query={query} className="h-96" />
      )}
    </>
  );
}
