import { type ReactNode, useId } from "react";
import { useForm, useFormContext, useWatch } from "react-hook-form";
import { useCan } from "@/components/access/principal";
import { api, CREATE_ONLY } from "@/components/data/api";
import { usePriceList } from "@/components/data/queries";
import { useMoney } from "@/components/format/use-money";
import { capitalise } from "@/components/format/words";
import { AmountField, typedDollars } from "@/components/forms/amount-field";
import { SelectField, TextField } from "@/components/forms/fields";
import { ConfirmDialog, editorWords, FormDialog } from "@/components/forms/form-dialog";
import { textOrNull, toText, toWhole } from "@/components/forms/values";
import { useKeys } from "@/components/keys/use-keys";
import { Options } from "@/components/ui/controls";
import { FieldRow } from "@/components/ui/field";
import { type Budget, budgetInput, budgetRoutes } from "@/lib/contracts/budgets";
import type { Money } from "@/lib/core/amounts";
import { BUDGET_SCOPES, type BudgetScope } from "@/lib/core/budgets";
import { PERIODS } from "@/lib/core/periods";
import { SCOPE_NOUNS } from "./words";

export type BudgetOwner = { tenant: string; plan?: undefined } | { plan: string; tenant?: undefined };

interface Values
  extends
    Pick<Budget, "period" | "action" | "per">,
    Record<"budget" | "amount" | "only" | "alertAt", string> {}

function valuesOf(money: Money, budget?: Budget): Values {
  return {
    budget: toText(budget?.id),
    amount: budget ? money.toTyped(budget.amount) : "",
    period: budget?.period ?? "month",
    action: budget?.action ?? "block",
    per: budget?.per ?? "tenant",
    only: toText(budget?.only),
    alertAt: budget?.alertAt.join(", ") ?? "80, 100",
  };
}

async function save(owner: BudgetOwner, money: Money, values: Values, isNew: boolean): Promise<Budget> {
  const { period, action, per } = values;
  const { budget } = budgetRoutes.putBudget.params
    .pick({ budget: true })
    .parse({ budget: values.budget.trim() });
  const body = budgetInput.parse({
    ...{ period, action, per },
    amount: typedDollars(money, "amount", values.amount),
    only: per === "tenant" ? null : textOrNull(values.only),
    alertAt: values.alertAt
      .split(/[\s,%]+/)
      .filter(Boolean)
      .map(toWhole),
  });
  const headers = isNew ? CREATE_ONLY : {};
  return owner.plan === undefined
    ? api.putBudget({ params: { tenant: owner.tenant, budget }, headers, body })
    : api.putPlanBudget({ params: { plan: owner.plan, budget }, headers, body });
}

/** Free text with suggestions, since not every role may list keys, and end users have no list. */
function OnlyField({ per, tenant }: { per: BudgetScope; tenant?: string }): ReactNode {
  const list = useId();
  const keys = useKeys(tenant);
  const { data: models } = usePriceList(useCan()("rates:read") && per === "model" ? tenant : undefined);
  const noun = SCOPE_NOUNS[per];
  return (
    <>
      <TextField
        name="only"
        label={`Only this ${noun}`}
        list={list}
        placeholder="Its ID"
        hint={`Empty, each ${noun} has this budget.`}
      />
      <datalist id={list}>
        {per === "key" && keys?.map(({ id, name }) => <option key={id} value={id} label={name} />)}
        {per === "model" && models?.items.map(({ model }) => <option key={model} value={model} />)}
      </datalist>
    </>
  );
}

function ScopeFields({ tenant }: { tenant?: string }): ReactNode {
  const { setValue, getFieldState } = useFormContext();
  const per: BudgetScope = useWatch({ name: "per" });
  function follow(next: string): void {
    setValue("only", "");
    // An alert for each of thousands of end users is seldom wanted.
    if (next === "endUser" && !getFieldState("alertAt").isDirty) setValue("alertAt", "");
  }
  return (
    <FieldRow>
      <SelectField name="per" label="Applies to" onChange={({ target }) => follow(target.value)}>
        <Options
          values={BUDGET_SCOPES}
          labelOf={(each) => (each === "tenant" ? "The whole account" : `${capitalise(SCOPE_NOUNS[each])}s`)}
        />
      </SelectField>
      {per !== "tenant" && <OnlyField per={per} tenant={tenant} />}
    </FieldRow>
  );
}

interface BudgetDialogProps {
  owner: BudgetOwner;
  /** Left out to create one. */
  existing?: Budget;
  onClose: () => void;
}

function descriptionOf({ owner, existing }: BudgetDialogProps): string {
  if (owner.plan) return "Each tenant on this plan gets it, and cannot change it.";
  if (existing?.setBy === "plan") return "Takes the place of the plan's budget, for this tenant alone.";
  return "What has been charged in the current period counts at once.";
}

export function BudgetDialog(props: BudgetDialogProps): ReactNode {
  const { owner, existing, onClose } = props;
  const money = useMoney();
  return (
    <FormDialog
      {...editorWords("budget", existing?.id)}
      description={descriptionOf(props)}
      form={useForm({ defaultValues: valuesOf(money, existing) })}
      save={(values) => save(owner, money, values, !existing)}
      onClose={onClose}
    >
      {!existing && (
        <TextField name="budget" label="ID" placeholder="monthly" hint="Refusals and alerts name it." />
      )}
      <FieldRow>
        <AmountField name="amount" label="Amount" />
        <SelectField name="period" label="Period">
          <Options values={PERIODS} labelOf={(period) => `Each ${period}`} />
        </SelectField>
      </FieldRow>
      <ScopeFields tenant={owner.tenant} />
      <FieldRow>
        <SelectField name="action" label="When it is used up">
          <option value="block">Refuse calls</option>
          <option value="alert">Only alert</option>
        </SelectField>
        <TextField name="alertAt" label="Alert at" unit="%" placeholder="Never" hint="Such as 50, 80, 100." />
      </FieldRow>
    </FormDialog>
  );
}

export function DeleteBudgetDialog({
  owner,
  existing: { id: budget },
  onClose,
}: Required<BudgetDialogProps>): ReactNode {
  return (
    <ConfirmDialog
      title={`Delete ${budget}?`}
      description="From the next call on, it neither blocks nor alerts."
      submitLabel="Delete budget"
      done={`Deleted the budget ${budget}`}
      save={() =>
        owner.plan === undefined
          ? api.deleteBudget({ params: { tenant: owner.tenant, budget } })
          : api.deletePlanBudget({ params: { plan: owner.plan, budget } })
      }
      onClose={onClose}
    />
  );
}
