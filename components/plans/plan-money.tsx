import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useContext } from "react";
import { useWatch } from "react-hook-form";
import type { BudgetDialogs } from "@/components/budgets/use-budget-dialogs";
import { ACTION_LABELS, scopeOf } from "@/components/budgets/words";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { countOf } from "@/components/format/numbers";
import { AmountField } from "@/components/forms/amount-field";
import { SelectField } from "@/components/forms/fields";
import { ReadOnly } from "@/components/forms/form-dialog";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { FieldGroup, FieldRow } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { MOST_ROLLOVER_MONTHS } from "@/lib/contracts/plans";

export function CreditFields(): ReactNode {
  const postpaid = useWatch({ name: "billing" }) === "postpaid";
  return (
    <FieldGroup title="Credit">
      <FieldRow>
        <SelectField name="billing" label="Billing">
          <option value="prepaid">Prepaid</option>
          <option value="postpaid">Postpaid</option>
        </SelectField>
        {postpaid && (
          <AmountField name="creditLimit" label="Credit limit" hint="The most that a tenant may owe." />
        )}
      </FieldRow>
      <FieldRow>
        <AmountField
          name="monthlyGrant"
          label="Monthly grant"
          placeholder="0"
          hint="A change is prorated for the rest of the month."
        />
        <SelectField name="rolloverMonths" label="What is left of it">
          {Array.from({ length: MOST_ROLLOVER_MONTHS + 1 }, (_, months) => (
            <option key={months} value={months}>
              {months ? `Rolls over for ${countOf(months, "month")}` : "Expires with the month"}
            </option>
          ))}
        </SelectField>
      </FieldRow>
    </FieldGroup>
  );
}

export function PlanBudgets({ plan, create, menu }: BudgetDialogs & { plan?: string }): ReactNode {
  const readOnly = useContext(ReadOnly);
  const { data, error } = useQuery({
    queryKey: ["plan budgets", plan],
    queryFn: () => api.listPlanBudgets({ params: { plan: plan! } }),
    enabled: plan !== undefined,
  });
  return (
    <FieldGroup
      title="Budgets"
      hint={
        plan ? "For each tenant on this plan. They are saved at once." : "Add them once the plan is created."
      }
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      <ul className="divide-y rounded-md border empty:hidden">
        {data?.items.map((budget) => (
          <li key={budget.id} className="flex min-h-10 items-center gap-2 py-1 pr-1.5 pl-3">
            <span className="min-w-0 flex-1 wrap-anywhere text-muted">
              <span className="mr-1 font-medium text-ink">{budget.id}</span> {formatMoney(budget.amount)}{" "}
              {scopeOf(budget)}
            </span>
            <Badge>{ACTION_LABELS[budget.action]}</Badge>
            {!readOnly && menu(budget)}
          </li>
        ))}
      </ul>
      {plan && !readOnly && (
        <Button className="self-start" onClick={create}>
          <Plus /> Add budget
        </Button>
      )}
    </FieldGroup>
  );
}
