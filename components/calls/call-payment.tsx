import type { ReactNode } from "react";
import { GRANT_LABELS } from "@/components/billing/words";
import { Amount } from "@/components/format/amounts";
import { formatDate, formatSecond } from "@/components/format/times";
import { Card } from "@/components/ui/card";
import { Faint, Mono } from "@/components/ui/text";
import type { CallPayment as Payment } from "@/lib/contracts/calls";

function Source({ amount, children }: { amount: string; children: ReactNode }): ReactNode {
  return (
    <li className="flex justify-between gap-4 px-2 py-2 not-first:border-t sm:px-4">
      <span className="min-w-0 wrap-anywhere">{children}</span>
      <span className="tabular-nums">
        <Amount of={amount} />
      </span>
    </li>
  );
}

export function CallPayment({ payment }: { payment: Payment }): ReactNode {
  const { entry, amount, balanceAfter, postedAt, grants, debt } = payment;
  return (
    <div className="flex flex-col gap-2">
      <p className="text-muted">
        Booked {formatSecond(postedAt)} in ledger entry #{entry}, which took <Amount of={amount} /> in all
        {balanceAfter && (
          <>
            {" "}
            and left <Amount of={balanceAfter} />
          </>
        )}
        .
      </p>
      <Card>
        <ul aria-label="Drawn on">
          {grants.map((grant) => (
            <Source key={grant.id} amount={grant.amount}>
              {GRANT_LABELS[grant.kind]}{" "}
              <Faint>
                from {formatDate(grant.startsAt)}
                {grant.expiresAt && ` until ${formatDate(grant.expiresAt)}`}
              </Faint>{" "}
              <Mono>{grant.id}</Mono>
            </Source>
          ))}
          {debt !== "0" && (
            <Source amount={debt}>
              On account <Faint>no grant covered it</Faint>
            </Source>
          )}
        </ul>
      </Card>
    </div>
  );
}
