import type { ReactNode } from "react";
import { Permitted } from "@/components/access/principal";
import { countOf, formatCount } from "@/components/format/numbers";
import { formatZonedMinute } from "@/components/format/times";
import { useTenantBase } from "@/components/tenants/use-tenant-id";
import { TextLink } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import type { RefusalCode } from "@/lib/core/refusals";
import type { Batch } from "@/lib/contracts/batches";
import { type OfBatch, ProblemList } from "./parts";

/** By the refusal that paused the batch. */
const WAYS_OUT: Record<string, { cause: string; once: string; link?: { path: string; label: string } }> = {
  insufficient_credit: {
    cause: "Not enough credit",
    once: "there is credit",
    link: { path: "/billing", label: "Add credit" },
  },
  budget_exceeded: {
    cause: "A budget is used up",
    once: "the budget is raised or its period ends",
    link: { path: "/budgets", label: "See budgets" },
  },
  tenant_suspended: { cause: "The tenant is suspended", once: "the suspension is lifted" },
} satisfies Partial<Record<RefusalCode, unknown>>;

export function causeOfPause({ problems: [reason] }: Batch): string {
  return WAYS_OUT[reason?.code ?? ""]?.cause ?? "Its lines are refused";
}

function Paused({ batch }: OfBatch): ReactNode {
  const { problems, expiresAt } = batch;
  const [reason] = problems;
  const base = useTenantBase();
  const { once = "that has changed", link } = WAYS_OUT[reason?.code ?? ""] ?? {};
  return (
    <Notice tone="warn">
      <p className="font-medium">{causeOfPause(batch)}</p>
      <p>
        It resumes by itself once {once}. Lines that have not begun by {formatZonedMinute(expiresAt)} expire,
        and are not charged.{" "}
        <Permitted to="billing:read">
          {link && <TextLink href={base + link.path}>{link.label}</TextLink>}
        </Permitted>
      </p>
      <p className="mt-1 text-xs">{reason?.message}</p>
    </Notice>
  );
}

/** What the status alone does not say. */
export function Standing({ batch }: OfBatch): ReactNode {
  const { status, problems, atProviders, answered, expired } = batch;
  if (status === "paused") return <Paused batch={batch} />;
  if (problems.length > 0) {
    return (
      <Notice tone="bad">
        {status === "failed"
          ? "No line ran, and nothing was charged. Correct the file, and start a new batch."
          : "The batch was stopped."}
        <ProblemList problems={problems} />
      </Notice>
    );
  }
  if (status === "expired")
    return <Notice tone="warn">Time ran out for {countOf(expired, "line")}, at no charge.</Notice>;
  if (status === "cancelling")
    return <Notice>No more lines start. The batch ends when those under way have stopped.</Notice>;
  return (
    atProviders > 0 && (
      <Notice>
        A provider has {countOf(atProviders, "line")} in its batch queue, and has answered{" "}
        {formatCount(answered)} so far. It promises them within 24 hours and gives no closer time. They are
        charged when it hands them back.
      </Notice>
    )
  );
}
