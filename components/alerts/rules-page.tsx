"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import type { z } from "zod";
import { api } from "@/components/data/api";
import { CheckboxField, TextField } from "@/components/forms/fields";
import { SettingsForm } from "@/components/forms/settings-form";
import { toWhole } from "@/components/forms/values";
import { PageHeader } from "@/components/shell/page-header";
import { Pending } from "@/components/ui/states";
import { type AlertRules, type RuleKind, RULES } from "@/lib/contracts/alert-rules";
import { ALERT_KINDS } from "@/lib/core/alerts";

function RuleFields({ kind }: { kind: RuleKind }): ReactNode {
  const fields = Object.entries<z.ZodType>(RULES[kind].shape).filter(([name]) => name !== "enabled");
  return (
    <div
      role="group"
      aria-label={ALERT_KINDS[kind].label}
      className="grid items-center gap-x-6 gap-y-3 py-4 first:pt-0 last:pb-0 md:grid-cols-2"
    >
      <CheckboxField
        name={`${kind}.enabled`}
        label={ALERT_KINDS[kind].label}
        hint={RULES[kind].description}
      />
      <div className="grid grid-cols-2 items-end gap-3 empty:hidden">
        {fields.map(([name, { description }]) => (
          <TextField key={name} name={`${kind}.${name}`} label={description!} inputMode="decimal" />
        ))}
      </div>
    </div>
  );
}

/** A field that has been typed in holds text. Only amounts stay so. */
function bodyOf(values: AlertRules): AlertRules {
  return JSON.parse(JSON.stringify(values), (name, value: unknown) =>
    typeof value !== "string" ? value : name === "amount" ? value.trim() : toWhole(value),
  );
}

export function RulesPage(): ReactNode {
  const query = useQuery({ queryKey: ["alert-rules"], queryFn: () => api.getAlertRules() });
  const form = useForm({ values: query.data, resetOptions: { keepDirtyValues: true } });
  return (
    <>
      <PageHeader
        title="Alert rules"
        description="What Sluice watches for. A rule that is off is off for tenants too."
      />
      {query.data ? (
        <SettingsForm
          form={form}
          permission="preferences:write"
          done="Saved the rules"
          save={(values) => api.putAlertRules({ body: bodyOf(values) })}
        >
          <div className="divide-y">
            {(Object.keys(RULES) as RuleKind[]).map((kind) => (
              <RuleFields key={kind} kind={kind} />
            ))}
          </div>
        </SettingsForm>
      ) : (
        <Pending query={query} className="h-96" />
      )}
    </>
  );
}
