import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { formatSpan } from "@/components/charts/spans";
import type { Range } from "@/components/charts/use-range";
import { countOf, formatCount } from "@/components/format/numbers";
import { Button } from "@/components/ui/button";
import { Dialog, DialogBody, DialogFooter } from "@/components/ui/dialog";
import { Link, TextLink } from "@/components/ui/link";
import type { UsagePoint, UsageRanking } from "@/lib/contracts/usage";
import { useScope } from "./use-scope";

interface RefusalsDialogProps {
  point: UsagePoint;
  range: Range;
  /** The tenant that a page of all tenants is filtered by. */
  tenant?: string;
  /** Missing for someone who may not read calls. */
  callsHref?: (status?: string) => string;
  onClose: () => void;
}

interface Cause {
  count: number;
  text: string;
  next?: { label: string; href: string } | false;
}

function useCauses({ point, range, tenant: filtered, callsHref }: RefusalsDialogProps): Cause[] {
  const { inPortal, tenant = filtered, href } = useScope();
  const can = useCan();
  const whichTenants = (rank: UsageRanking): Cause["next"] => ({
    label: "See which tenants",
    href: href("/usage", { from: point.start, to: point.end, tz: range.search.tz, split: "tenant", rank }),
  });
  const limits = can("limits:read") && {
    label: "See the limits",
    href: inPortal ? href("/limits") : `/tenants/${tenant}/quotas`,
  };
  return [
    {
      count: point.tenant429s,
      text: `Over ${inPortal ? "your" : "the tenant's"} own limits, or with all credit held by calls in flight.`,
      next: tenant ? limits : whichTenants("429s"),
    },
    {
      count: point.capacity429s,
      text: `Shared capacity was full, and ${inPortal ? "you" : "the tenant"} had used a fair share of it.`,
      next: !inPortal && can("capacity:read") && { label: "See capacity", href: "/capacity" },
    },
    {
      count: point.provider429s,
      text: `Sent on, and ${inPortal ? "the model was too busy" : "answered with 429 by the provider"}. These are in the call log.`,
      next: callsHref && { label: "Open the failed calls", href: callsHref("error") },
    },
    {
      count: point.wouldBeRefusals,
      text: "Served, but would have been refused if limits and credit were enforced.",
      next: tenant ? limits : whichTenants("wouldBeRefusals"),
    },
  ];
}

/** Stands in for the call log, in which a refusal has no row. */
export function RefusalsDialog(props: RefusalsDialogProps): ReactNode {
  const { point, range, callsHref, onClose } = props;
  const causes = useCauses(props).filter(({ count }) => count > 0);
  return (
    <Dialog
      title={`429s of ${formatSpan({ from: point.start, to: point.end }, range.tz)}`}
      description="A refusal is counted and never charged. It has no row in the call log."
      onClose={onClose}
    >
      <DialogBody>
        <ul className="divide-y rounded-lg border">
          {causes.map(({ count, text, next }) => (
            <li key={text} className="flex gap-4 px-3 py-2.5">
              <span className="min-w-14 shrink-0 text-right font-semibold tabular-nums">
                {formatCount(count)}
              </span>{" "}
              <p className="text-muted">
                {text}{" "}
                {next && (
                  <TextLink href={next.href} onClick={onClose}>
                    {next.label}
                  </TextLink>
                )}
              </p>
            </li>
          ))}
        </ul>
      </DialogBody>
      <DialogFooter>
        <Button onClick={onClose}>Done</Button>
        {callsHref && point.calls > 0 && (
          <Button asChild variant="primary">
            <Link href={callsHref()}>Open the {countOf(point.calls, "call")} let through</Link>
          </Button>
        )}
      </DialogFooter>
    </Dialog>
  );
}
