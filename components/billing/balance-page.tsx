"use client";

import { Banknote, Eraser, Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { Permitted, useInPortal } from "@/components/access/principal";
import { useTenant } from "@/components/data/queries";
import { formatDate } from "@/components/format/times";
import { useMoney } from "@/components/format/use-money";
import { useTenantBase, useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { TextLink } from "@/components/ui/link";
import { useDialog } from "@/components/ui/use-dialog";
import type { TenantBalance } from "@/lib/contracts/billing";
import { BalanceStrip } from "./balance-strip";
import { BurnDownChart } from "./burn-down";
import { PaymentDialog, WriteOffDialog } from "./finance-dialogs";
import { GrantsTable } from "./grants-table";
import { HeldCalls } from "./held-calls";
import { TermsDialog } from "./terms-dialog";
import { useBalance } from "./use-balance";

function Terms({ balance: { creditLimit, renewal } }: { balance: TenantBalance }): ReactNode {
  const { exact } = useMoney();
  const postpaid = creditLimit !== "0";
  return (
    <p className="flex-1 basis-72 text-muted">
      <Badge tone={postpaid ? "accent" : "neutral"}>{postpaid ? "Postpaid" : "Prepaid"}</Badge>{" "}
      {postpaid ? `The credit limit is ${exact(creditLimit)}.` : "Calls stop when the credit runs out."}
      {renewal && ` The plan adds ${exact(renewal.amount)} on ${formatDate(renewal.at)}.`}
    </p>
  );
}

function OperatorActions({ balance: { owed, creditLimit } }: { balance: TenantBalance }): ReactNode {
  const id = useTenantId();
  const { data: tenant } = useTenant(id);
  const [dialog, opener] = useDialog();
  return (
    <>
      <Permitted to="billing:write">
        {(owed !== "0" || creditLimit !== "0") && (
          <Button onClick={opener(PaymentDialog, { tenant: id, owed })}>
            <Banknote /> Record payment
          </Button>
        )}
        {owed !== "0" && (
          <Button onClick={opener(WriteOffDialog, { tenant: id, owed })}>
            <Eraser /> Write off
          </Button>
        )}
      </Permitted>
      <Permitted to="tenants:write">
        <Button disabled={!tenant} onClick={tenant && opener(TermsDialog, { tenant })}>
          <Pencil /> Edit terms
        </Button>
      </Permitted>
      {dialog}
    </>
  );
}

export function BalancePage(): ReactNode {
  const { data: balance } = useBalance();
  const inPortal = useInPortal();
  const base = useTenantBase();
  return (
    <>
      <div className="flex flex-col gap-3">
        <BalanceStrip />
        <div
          className={cn("flex flex-wrap items-center gap-2 sm:min-h-8", inPortal ? "min-h-10" : "min-h-20")}
        >
          {balance && <Terms balance={balance} />}
          {balance && !inPortal && <OperatorActions balance={balance} />}
        </div>
      </div>
      <BurnDownChart />
      <Section
        title="Credit, in the order of spending"
        actions={<TextLink href={`${base}/grants`}>See all</TextLink>}
      >
        <GrantsTable open />
      </Section>
      <HeldCalls />
    </>
  );
}
