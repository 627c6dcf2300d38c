import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { AmountMeter } from "@/components/billing/amount-meter";
import { countOf } from "@/components/format/numbers";
import { formatZonedMinute } from "@/components/format/times";
import { useMoney } from "@/components/format/use-money";
import { useKeyName } from "@/components/keys/use-keys";
import { useBrandName } from "@/components/shell/logo";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import type { BudgetStatus } from "@/lib/contracts/budgets";
import { parseDecimal } from "@/lib/core/money";
import { ACTION_LABELS, SCOPE_NOUNS, scopeOf } from "./words";

interface SpendersProps {
  budget: BudgetStatus;
  nameOf: (id: string) => string;
}

function Spenders({ budget: { per, amount, spenders, spenderCount }, nameOf }: SpendersProps): ReactNode {
  const { brief } = useMoney();
  if (spenders.length === 0)
    return <p className="text-faint">No {SCOPE_NOUNS[per]} has been charged in this period.</p>;
  return (
    <>
      <ul aria-label="Most spent" className="flex flex-col gap-1.5">
        {spenders.map(({ id, spent }) => (
          <li
            key={id}
            className="grid grid-cols-[1fr_auto_6rem] items-center gap-3 sm:grid-cols-[1fr_auto_9rem]"
          >
            <span title={id} className="truncate">
              {nameOf(id)}
            </span>
            <span className="text-muted tabular-nums">{brief(spent)}</span>
            <AmountMeter label={`Used by ${nameOf(id)}`} used={spent} of={amount} />
          </li>
        ))}
      </ul>
      {spenderCount > spenders.length && (
        <p className="text-xs text-faint">
          The top {spenders.length} of {countOf(spenderCount, SCOPE_NOUNS[per])}
        </p>
      )}
    </>
  );
}

function Progress({ budget: { id, amount, spent } }: { budget: BudgetStatus }): ReactNode {
  const { brief } = useMoney();
  const left = parseDecimal(amount) - parseDecimal(spent);
  return (
    <div className="flex flex-col gap-1">
      <p className="flex flex-wrap items-baseline gap-x-2 text-faint">
        <span className="text-xl font-semibold tracking-tight text-ink tabular-nums">{brief(spent)}</span>{" "}
        {left < 0n ? `spent, which is ${brief(-left)} over` : `spent, and ${brief(left)} left`}
      </p>
      <AmountMeter label={`Used of ${id}`} used={spent} of={amount} />
    </div>
  );
}

export function BudgetCard({ budget, menu }: { budget: BudgetStatus; menu: ReactNode }): ReactNode {
  const { id, per, only, action, alertAt, setBy } = budget;
  const { exact } = useMoney();
  const keyName = useKeyName(useTenantId());
  const brand = useBrandName();
  const setters = useInPortal()
    ? { plan: "your plan", operator: brand, tenant: "your team" }
    : { plan: "the plan", operator: "the operator", tenant: "the tenant" };
  const nameOf = (id: string): string => (per === "key" ? keyName(id) : id);
  return (
    <Card aria-label={id} className="mb-4 flex break-inside-avoid flex-col">
      <div className="flex flex-1 flex-col gap-3 p-4">
        <div>
          <div className="flex h-7 items-center gap-2">
            <h2 className="truncate text-base font-semibold">{id}</h2>
            <Badge tone={action === "block" ? "accent" : "neutral"}>{ACTION_LABELS[action]}</Badge>
            <span className="ml-auto">{menu}</span>
          </div>
          <p className="wrap-anywhere text-muted">
            {exact(budget.amount)} {scopeOf(budget, only && nameOf(only))}
          </p>
        </div>
        {per !== "tenant" && only === null ? (
          <Spenders budget={budget} nameOf={nameOf} />
        ) : (
          <Progress budget={budget} />
        )}
      </div>
      <p className="border-t px-4 py-2 text-xs text-muted">
        Starts anew {formatZonedMinute(budget.endsAt)} · Set by {setters[setBy]}
        {alertAt.length > 0 && ` · Alerts at ${alertAt.map((percent) => `${percent}%`).join(", ")}`}
      </p>
    </Card>
  );
}
