import { type ReactNode, useState } from "react";
import { useCan } from "@/components/access/principal";
import { useMoney } from "@/components/format/use-money";
import { formatDatedMinute, formatUtcDate } from "@/components/format/times";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { isSame } from "@/components/forms/values";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Fold } from "@/components/ui/fold";
import type { PriceSheet } from "@/lib/contracts/documents";
import type { CachePrice } from "@/lib/contracts/sheets";
import type { Version } from "@/lib/contracts/versions";
import { routeLabel } from "./classes";
import { SheetView } from "./sheet-view";

/** Where a sheet's figures came from. */
export function originOf({ catalogue, filled, follows }: Partial<Version>): string {
  if (follows) return `Follow ${routeLabel(follows)}`;
  if (!catalogue) return "Set by hand";
  const entry = `the catalogue's ${catalogue.entry} of ${formatUtcDate(catalogue.date)}`;
  return filled?.length ? `Set by hand, with cache ratios from ${entry}` : `From ${entry}`;
}

interface ScheduledProps {
  change: Pick<Version, "effectiveFrom" | "sheet"> & Partial<Version>;
  /** What it means to have no sheet. */
  none: string;
}

export function ScheduledSheet({
  change: { effectiveFrom, sheet, filled },
  none,
}: ScheduledProps): ReactNode {
  const { rate } = useMoney();
  return (
    <Fold
      title={`From ${formatDatedMinute(effectiveFrom)}`}
      summary={sheet ? `${rate(sheet.input)} in · ${rate(sheet.output)} out` : none}
    >
      {sheet ? <SheetView framed sheet={sheet} filled={filled} /> : <p className="text-muted">{none}.</p>}
    </Fold>
  );
}

interface SheetCardProps extends Pick<ScheduledProps, "none"> {
  title: string;
  badge?: ReactNode;
  origin: string;
  sheet: PriceSheet | null;
  filled?: CachePrice[];
  /** The route that the rates in force follow. */
  follows?: Version["follows"];
  scheduled: Version[];
  actions: ReactNode;
  cancel: (version: string) => Promise<unknown>;
}

/** The sheet in force, and below it the changes to come. */
export function SheetCard(props: SheetCardProps): ReactNode {
  const { title, badge, origin, sheet, filled, follows, none, scheduled, actions, cancel } = props;
  const mayWrite = useCan()("catalog:write");
  const [doomed, setDoomed] = useState<Version>();
  // Rates that only copy a route's change are cancelled with that change.
  const isCopy = (change: Version, index: number): boolean =>
    change.follows !== null && isSame(change.follows, index ? scheduled[index - 1]?.follows : follows);
  return (
    <Card aria-label={title} className="divide-y overflow-hidden">
      <header className="flex items-center gap-2 bg-wash px-4 py-2.5">
        <div className="min-w-0 flex-1 wrap-anywhere">
          <div className="flex flex-wrap items-center gap-x-2">
            <h3 className="font-semibold">{title}</h3>
            {badge}
          </div>
          {sheet && <p className="text-xs text-faint">{origin}</p>}
        </div>
        {mayWrite && actions}
      </header>
      {sheet ? <SheetView sheet={sheet} filled={filled} /> : <p className="px-4 py-3 text-muted">{none}.</p>}
      {scheduled.map((change, index) => (
        <div
          key={change.id}
          role="group"
          aria-label="Scheduled change"
          className="relative bg-accent/5 px-4 py-2.5 [&_summary]:pr-20"
        >
          <ScheduledSheet change={change} none={none} />
          {mayWrite && !isCopy(change, index) && (
            <Button
              variant="ghost"
              className="absolute top-1.5 right-3 h-7"
              onClick={() => setDoomed(change)}
            >
              Cancel
            </Button>
          )}
        </div>
      ))}
      {doomed && (
        <ConfirmDialog
          title="Cancel the scheduled change?"
          description={`The change due on ${formatDatedMinute(doomed.effectiveFrom)} will not happen. It stays in the history.`}
          submitLabel="Cancel the change"
          dismissLabel="Keep it"
          done="Cancelled the change"
          save={() => cancel(String(doomed.id))}
          onClose={() => setDoomed(undefined)}
        />
      )}
    </Card>
  );
}
