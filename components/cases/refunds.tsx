import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { Permitted, useInPortal, usePrincipal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { useRefundRules } from "@/components/data/queries";
import { Amount } from "@/components/format/amounts";
import { formatMoney } from "@/components/format/money";
import { formatDatedMinute } from "@/components/format/times";
import { formatActor } from "@/components/format/words";
import { AmountField } from "@/components/forms/amount-field";
import { TextAreaField } from "@/components/forms/fields";
import { ConfirmDialog, FormDialog } from "@/components/forms/form-dialog";
import { useIdempotencyKey } from "@/components/forms/use-idempotency-key";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Fact, Facts } from "@/components/ui/facts";
import { Notice } from "@/components/ui/notice";
import { Skeleton } from "@/components/ui/states";
import { useDialog } from "@/components/ui/use-dialog";
import type { CaseDetail } from "@/lib/contracts/cases";
import { type Refund, refundInput } from "@/lib/contracts/refunds";

function RefundDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const params = { case: id };
  const headers = useIdempotencyKey();
  const { data, error } = useQuery({
    queryKey: ["case-standing", id],
    queryFn: () => api.getCaseStanding({ params }),
  });
  const rules = useRefundRules().data;
  const form = useForm({
    values: { amount: data?.standing ?? "", reason: "" },
    resetOptions: { keepDirtyValues: true },
  });
  const figure = (amount: string | undefined): ReactNode => (amount ? formatMoney(amount) : <Skeleton />);
  return (
    <FormDialog
      title="Refund charges"
      description="It comes back as the credit that paid for the calls. What was written off gives none. This cannot be undone."
      submitLabel="Refund"
      form={form}
      save={({ amount, reason }) =>
        api.requestRefund({
          params,
          headers,
          body: refundInput.parse({ amount: amount.trim(), reason }),
        })
      }
      done={({ status, amount }) =>
        status === "posted" ? `Refunded ${formatMoney(amount)}` : "The refund waits for a second person"
      }
      onClose={onClose}
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      <Facts>
        <Fact label="Charged">{figure(data?.charged)}</Fact>
        <Fact label="Refunded so far">{figure(data?.refunded)}</Fact>
        <Fact label="Can be refunded">{figure(data?.standing)}</Fact>
      </Facts>
      <AmountField
        name="amount"
        label="Amount"
        hint={`Above ${rules ? formatMoney(rules.approvalAbove) : "a set amount"} in a case or a day, a second person must approve it.`}
      />
      <TextAreaField name="reason" label="Reason" hint="For your colleagues. The tenant does not get it." />
    </FormDialog>
  );
}

function DeclineDialog({ refund, onClose }: { refund: Refund; onClose: () => void }): ReactNode {
  return (
    <FormDialog
      danger
      title="Decline refund"
      description={`Nothing of the ${formatMoney(refund.amount)} is refunded, and the tenant is not told.`}
      submitLabel="Decline"
      done="Declined the refund"
      form={useForm({ defaultValues: { reason: "" } })}
      save={(body) => api.declineRefund({ params: { case: refund.case, refund: refund.id }, body })}
      onClose={onClose}
    >
      <TextAreaField name="reason" label="Reason" />
    </FormDialog>
  );
}

function Decision({ refund }: { refund: Refund }): ReactNode {
  const [dialog, opener] = useDialog();
  const isMine = usePrincipal().actor === refund.requestedBy;
  const approve = opener(ConfirmDialog, {
    danger: false,
    title: "Approve refund",
    description: `${formatMoney(refund.amount)} goes to the tenant's balance at once. This cannot be undone.`,
    submitLabel: "Approve",
    done: "Approved the refund",
    save: () => api.approveRefund({ params: { case: refund.case, refund: refund.id } }),
  });
  return (
    <div className="mt-2 flex flex-wrap items-center gap-2">
      {!isMine && (
        <Button variant="primary" onClick={approve}>
          Approve
        </Button>
      )}
      <Button onClick={opener(DeclineDialog, { refund })}>Decline</Button>
      {isMine && <span className="text-xs text-faint">Someone else must approve it.</span>}
      {dialog}
    </div>
  );
}

const BADGES = {
  pending: <Badge tone="warn">Needs approval</Badge>,
  posted: <Badge tone="good">Refunded</Badge>,
  declined: <Badge>Declined</Badge>,
};

function RefundItem({ refund }: { refund: Refund }): ReactNode {
  const { amount, status, entry, reason, requestedBy, decidedBy, decision, createdAt, decidedAt } = refund;
  const inPortal = useInPortal();
  return (
    <li className="flex flex-col gap-1 px-4 py-3 wrap-anywhere">
      <p className="flex items-center justify-between gap-2 font-medium tabular-nums">
        <Amount of={amount} /> {BADGES[status]}
      </p>
      <p className="text-xs text-faint">
        {formatDatedMinute(decidedAt ?? createdAt)} {entry && `· Ledger entry #${entry}`}
      </p>
      {!inPortal && (
        <>
          <p className="whitespace-pre-wrap text-muted">{reason}</p>
          <p className="text-xs text-faint">
            Asked for by {formatActor(requestedBy!)}.{" "}
            {decidedBy && `${status === "posted" ? "Approved" : "Declined"} by ${formatActor(decidedBy)}. `}
            {decision}
          </p>
        </>
      )}
      {status === "pending" && (
        <Permitted to="refunds:write">
          <Decision refund={refund} />
        </Permitted>
      )}
    </li>
  );
}

export function Refunds({ detail }: { detail: CaseDetail }): ReactNode {
  const { id, topUp, refunds, awaitsApproval } = detail;
  const [refunding, setRefunding] = useState(false);
  const inPortal = useInPortal();
  if (topUp) {
    return (
      <Section title="Refunds">
        <Notice>
          {inPortal
            ? "A top-up is refunded to the way that it was paid, and its credit is then taken back."
            : "A top-up is not refunded as credit. Refund its payment at Stripe, and its credit is taken back by itself. If it was paid another way, pay it back and reverse its grant."}
        </Notice>
      </Section>
    );
  }
  const action = !inPortal && !awaitsApproval && (
    <Permitted to="refunds:write">
      <Button onClick={() => setRefunding(true)}>Refund</Button>
    </Permitted>
  );
  return (
    <Section title="Refunds" actions={action}>
      <Card>
        {refunds.length === 0 ? (
          <p className="px-4 py-3 text-muted">Nothing is refunded in this case.</p>
        ) : (
          <ul className="divide-y">
            {refunds.map((refund) => (
              <RefundItem key={refund.id} refund={refund} />
            ))}
          </ul>
        )}
      </Card>
      {refunding && <RefundDialog id={id} onClose={() => setRefunding(false)} />}
    </Section>
  );
}
