"use client";

import type { ReactNode } from "react";
import { useMoney } from "@/components/format/use-money";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Pending } from "@/components/ui/states";
import { useBalance } from "./use-balance";

/** Every digit, with those past the second decimal set smaller. */
function Figure({ amount }: { amount: string }): ReactNode {
  const text = useMoney().exact(amount);
  const [large] = /^[^. ]*(\.\d\d?)?/.exec(text)!;
  return (
    <span title={text} className={cn(amount.startsWith("-") && "text-bad")}>
      {large}
      <span className="text-base font-medium text-faint">{text.slice(large.length)}</span>
    </span>
  );
}

function Part({ label, amount, hint }: { label: string; amount: string; hint: string }): ReactNode {
  return (
    <div
      role="group"
      aria-label={label}
      className="min-w-0 px-4 py-2 max-sm:nth-[n+3]:border-t max-sm:last:odd:col-span-2 sm:py-3.5"
    >
      <p className="font-medium text-muted">{label}</p>
      <p className="h-8 truncate text-lg leading-8 font-semibold tracking-tight sm:text-2xl sm:leading-8">
        <Figure amount={amount} />
      </p>
      <p className="truncate text-xs text-faint max-sm:hidden">{hint}</p>
    </div>
  );
}

export function BalanceStrip(): ReactNode {
  const query = useBalance();
  const { data } = query;
  const { exact } = useMoney();
  // As high with three parts as with four, which is not known before.
  if (!data) return <Pending query={query} className="h-35 sm:h-24.5" />;
  const limit = data.creditLimit !== "0" && exact(data.creditLimit);
  return (
    <Card
      aria-label="Credit"
      className="grid h-35 max-sm:grid-cols-2 sm:h-24.5 sm:auto-cols-fr sm:grid-flow-col sm:divide-x"
    >
      <Part label="Balance" amount={data.balance} hint="As booked in the ledger" />
      <Part label="Held" amount={data.held} hint="Set aside for calls in flight" />
      <Part
        label="Spendable"
        amount={data.spendable}
        hint={limit ? "With the credit limit" : "What new calls can use"}
      />
      {(limit || data.owed !== "0") && (
        <Part
          label="Owed"
          amount={data.owed}
          hint={limit ? `Postpaid, up to ${limit}` : "The next credit pays it first"}
        />
      )}
    </Card>
  );
}
