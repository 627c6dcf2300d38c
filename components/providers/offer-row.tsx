import { memo, type ReactNode } from "react";
import { CheckboxField, TextField } from "@/components/forms/fields";
import { ScheduledSheet } from "@/components/sheets/sheet-card";
import { SheetFields } from "@/components/sheets/sheet-fields";
import { InAndOut, NextChange } from "@/components/sheets/sheet-summary";
import { SheetView } from "@/components/sheets/sheet-view";
import { Badge } from "@/components/ui/badge";
import { Fold } from "@/components/ui/fold";
import type { OfferedModel } from "@/lib/contracts/catalogue";

interface OfferRowProps {
  offered: OfferedModel;
  name: string;
  chosen: boolean;
}

function Details({ offered, name }: Omit<OfferRowProps, "chosen">): ReactNode {
  const { prices, entry, notes, scheduled, idTaken } = offered;
  return (
    <div className="flex flex-col gap-3 pt-2.5 pb-1 sm:pl-6.5">
      <div className="grid grid-cols-2 gap-3">
        <TextField
          name={`${name}.id`}
          label="Name for tenants"
          hint={idTaken && "You have a model of this name. Choose another."}
        />
        <TextField
          name={`${name}.maxOutputTokens`}
          label="Most output tokens"
          placeholder={offered.maxOutputTokens ? undefined : "As above"}
          inputMode="numeric"
        />
      </div>
      {prices ? (
        <Fold title="All prices" summary={entry ?? undefined}>
          <SheetView framed sheet={prices} />
          {scheduled.map((change) => (
            <ScheduledSheet
              key={change.effectiveFrom}
              change={{ ...change, sheet: change.prices }}
              none="No price"
            />
          ))}
          {notes && <p className="text-xs wrap-anywhere text-faint">{notes}</p>}
        </Fold>
      ) : (
        <SheetFields name={`${name}.prices`} unit="price" />
      )}
    </div>
  );
}

// A vendor may list hundreds, and each keystroke in the form draws the list again.
export const OfferRow = memo(function OfferRow({ offered, name, chosen }: OfferRowProps): ReactNode {
  const { model, prices, scheduled, usedBy } = offered;
  return (
    <li aria-label={model} className="border-t px-3 py-2">
      <div className="flex flex-wrap items-start justify-between gap-x-3">
        <CheckboxField
          name={`${name}.chosen`}
          label={model}
          hint={usedBy.length > 0 ? `Already serves ${usedBy.join(", ")}` : undefined}
        />
        <p className="ml-auto flex items-center gap-2 text-muted">
          <NextChange scheduled={scheduled} />
          {prices ? <InAndOut sheet={prices} /> : <Badge tone="warn">No price</Badge>}
        </p>
      </div>
      {chosen && <Details offered={offered} name={name} />}
    </li>
  );
});
