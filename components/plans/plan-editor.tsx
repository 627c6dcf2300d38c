import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import { useBudgetDialogs } from "@/components/budgets/use-budget-dialogs";
import { api, CREATE_ONLY } from "@/components/data/api";
import { useModels } from "@/components/data/queries";
import {
  CheckboxField,
  LimitFields,
  MultiSelectField,
  SelectField,
  TextField,
  useFault,
} from "@/components/forms/fields";
import { editorWords, FormDialog } from "@/components/forms/form-dialog";
import { KEEP_TYPED, useVersioned } from "@/components/forms/use-versioned";
import {
  changesOf,
  termsBody,
  type TermValues,
  termValues,
  textOrNull,
  toText,
} from "@/components/forms/values";
import type { EditorProps } from "@/components/shell/catalog-page";
import { FieldGroup, FieldRow } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { DEFAULT_MAX_WAIT_MS } from "@/lib/contracts/documents";
import { type Plan, type PlanInput, planInput, planRoutes } from "@/lib/contracts/plans";
import { SluiceError } from "@/lib/core/errors";
import { CreditFields, PlanBudgets } from "./plan-money";
import { RESTRICTIONS, useRestrictionChoices } from "./restrictions";
import { OBSERVE, TERMS } from "./terms";

interface Values
  extends TermValues, Pick<Plan, "observe" | "allowHostedTools" | "allowOwnKeys" | "onClientLeave"> {
  plan: string;
  ownKeyFeePercent: string;
  cacheHitPercent: string;
  billing: "prepaid" | "postpaid";
  creditLimit: string;
  monthlyGrant: string;
  rolloverMonths: string;
  everyModel: boolean;
  /** A group of one checkbox gives its value alone, or false. */
  models: string[] | string | false;
}

const unlessZero = (amount = "0"): string => (amount === "0" ? "" : amount);

function valuesOf(plan?: Plan): Values {
  return {
    plan: toText(plan?.id),
    ...termValues(plan),
    observe: plan?.observe ?? false,
    allowHostedTools: plan?.allowHostedTools ?? false,
    allowOwnKeys: plan?.allowOwnKeys ?? false,
    ownKeyFeePercent: toText(plan?.ownKeyFeePercent),
    cacheHitPercent: toText(plan?.cacheHitPercent),
    onClientLeave: plan?.onClientLeave ?? "finish",
    billing: unlessZero(plan?.creditLimit) ? "postpaid" : "prepaid",
    creditLimit: unlessZero(plan?.creditLimit),
    monthlyGrant: unlessZero(plan?.monthlyGrant),
    rolloverMonths: toText(plan?.rolloverMonths ?? 0),
    everyModel: !plan?.models,
    models: plan?.models ?? [],
  };
}

function bodyOf(values: Values): PlanInput {
  const { observe, allowHostedTools, allowOwnKeys, onClientLeave, everyModel } = values;
  const models = everyModel ? null : [values.models || []].flat().sort();
  const ownKeyFeePercent = textOrNull(values.ownKeyFeePercent);
  return {
    ...termsBody(values),
    observe,
    allowHostedTools,
    allowOwnKeys,
    ownKeyFeePercent,
    cacheHitPercent: textOrNull(values.cacheHitPercent),
    onClientLeave,
    models,
    creditLimit: values.billing === "postpaid" ? values.creditLimit.trim() : null,
    monthlyGrant: textOrNull(values.monthlyGrant),
    rolloverMonths: Number(values.rolloverMonths),
  };
}

async function save(
  values: Values,
  existing: Plan | undefined,
  headers: { "if-match": string } | typeof CREATE_ONLY,
): Promise<Plan> {
  const params = planRoutes.putPlan.params.parse(values);
  const changes = changesOf(bodyOf(valuesOf(existing)), bodyOf(values));
  if (changes.models?.length === 0) throw new SluiceError("invalid_request", "Choose at least one model.");
  const body = planInput.parse(changes);
  if (body.creditLimit === "0")
    throw new SluiceError("invalid_request", "creditLimit must be more than 0", "creditLimit");
  return api.putPlan({ params, body, headers });
}

function ModelChoice(): ReactNode {
  const models = useModels();
  const fault = useFault("models") ?? models.error?.message;
  return (
    <div className="grid gap-2 rounded-md border bg-wash p-3 empty:hidden sm:grid-cols-2">
      {models.data?.items.map(({ id }) => (
        <CheckboxField key={id} name="models" value={id} label={id} />
      ))}
      {fault && <Notice tone="bad">{fault}</Notice>}
    </div>
  );
}

function ProviderTerms(): ReactNode {
  const choices = useRestrictionChoices();
  const allowOwnKeys: boolean = useWatch({ name: "allowOwnKeys" });
  return (
    <FieldGroup title="Providers">
      <FieldRow>
        {RESTRICTIONS.map(({ any, ...field }) => (
          <MultiSelectField key={field.name} {...field} {...choices[field.name]} placeholder={any} />
        ))}
      </FieldRow>
      <CheckboxField
        name="allowOwnKeys"
        label="Allow own keys"
        hint="A tenant may have its calls served by its own account at a vendor."
      />
      {allowOwnKeys && (
        <FieldRow>
          <TextField
            name="ownKeyFeePercent"
            label="Fee on own keys"
            unit="%"
            placeholder="0"
            inputMode="decimal"
            hint="Of the model's rates. Nothing else is charged."
          />
        </FieldRow>
      )}
      <FieldRow>
        <TextField
          name="cacheHitPercent"
          label="Rate for cache hits"
          unit="%"
          placeholder="10"
          inputMode="decimal"
          hint="Of a live call's charge, when a tenant's response cache answers."
        />
      </FieldRow>
    </FieldGroup>
  );
}

export function PlanEditor({ existing, onClose }: EditorProps<Plan>): ReactNode {
  const { base, guard, notice } = useVersioned(existing, () =>
    api.getPlan({ params: { plan: existing!.id } }),
  );
  const form = useForm({ values: valuesOf(base), resetOptions: KEEP_TYPED });
  const everyModel = useWatch({ control: form.control, name: "everyModel" });
  const budgets = useBudgetDialogs({ plan: toText(existing?.id) });
  return (
    <>
      <FormDialog
        wide
        {...editorWords("plan", existing?.id)}
        description="Tenants inherit these terms unless they override them. A change binds their next call."
        form={form}
        save={(values) =>
          base ? guard((headers) => save(values, base, headers)) : save(values, base, CREATE_ONLY)
        }
        notice={notice}
        onClose={onClose}
      >
        {!existing && <TextField name="plan" label="ID" placeholder="pro" />}
        <FieldRow columns={3}>
          <TextField name="markupPercent" {...TERMS.markupPercent} placeholder="0" inputMode="decimal" />
          <TextField
            name="maxWaitMs"
            {...TERMS.maxWaitMs}
            placeholder={`${DEFAULT_MAX_WAIT_MS}`}
            inputMode="numeric"
          />
          <TextField name="weight" {...TERMS.weight} placeholder="1" inputMode="numeric" />
        </FieldRow>
        <CreditFields />
        <PlanBudgets plan={existing?.id} {...budgets} />
        <LimitFields hint="For each tenant on this plan." />
        <LimitFields bulk hint="For the lines of its batches, which take nothing from the limits above." />
        <FieldGroup title="Models">
          <CheckboxField
            name="everyModel"
            label="Allow every model"
            hint="Models that you add later are included."
          />
          {!everyModel && <ModelChoice />}
        </FieldGroup>
        <ProviderTerms />
        <FieldGroup title="Calls">
          <SelectField name="onClientLeave" label="When a client leaves mid-answer">
            <option value="finish">Read on, and charge exactly</option>
            <option value="stop">Stop the provider, and charge an estimate</option>
          </SelectField>
          <CheckboxField
            name="allowHostedTools"
            label="Allow hosted tools"
            hint="They have no worst case, so a charge can exceed its hold and the balance."
          />
          <CheckboxField name="observe" {...OBSERVE} />
        </FieldGroup>
      </FormDialog>
      {budgets.dialog}
    </>
  );
}
