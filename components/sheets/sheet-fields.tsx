import { type ReactNode, useId } from "react";
import { useWatch } from "react-hook-form";
import { countOf } from "@/components/format/numbers";
import { CLASS_LABELS } from "@/components/format/words";
import { CheckboxField, SelectField, TextField } from "@/components/forms/fields";
import { Button } from "@/components/ui/button";
import { Options } from "@/components/ui/controls";
import { Fold } from "@/components/ui/fold";
import { DEFAULT_BATCH_FACTOR, FEES } from "@/lib/contracts/sheets";
import { BATCH_MODE, type UsageClass } from "@/lib/core/usage";
import { COMMON_CLASSES, FEE_UNITS, MEDIA_CLASSES, type Unit } from "./classes";
import { Part, RowList } from "./row-list";
import {
  adjustmentValues,
  isBlank,
  type ModelPriceValues,
  modelPriceValues,
  type SheetValues,
  type TableValues,
  tierValues,
} from "./sheet-values";

interface Named {
  name: string;
}

const COMMON_MODES = ["tier:flex", "tier:priority", BATCH_MODE, "speed:fast", "region:us"];

function PriceField({ name, of, ...rest }: Named & { of: UsageClass; hint?: string }): ReactNode {
  return (
    <TextField name={`${name}.${of}`} label={CLASS_LABELS[of]} leading="$" inputMode="decimal" {...rest} />
  );
}

function CommonFields({ name }: Named): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-3 sm:grid-cols-5">
      {COMMON_CLASSES.map((of) => (
        <PriceField key={of} name={name} of={of} />
      ))}
    </div>
  );
}

function MediaFields({ name }: Named): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-3 sm:grid-cols-4">
      {MEDIA_CLASSES.map((of) => (
        <PriceField key={of} name={name} of={of} />
      ))}
    </div>
  );
}

/** "2 tiers · 1 mode", of the things that there are any of. */
function summaryOf(counts: Record<string, number>): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([noun, count]) => countOf(count, noun)).join(" · ");
}

function countFilled<Name extends string>(names: readonly Name[], values?: Record<Name, string>): number {
  return names.filter((name) => values?.[name]?.trim()).length;
}

function TierFields({ name }: Named): ReactNode {
  const tier: TableValues | undefined = useWatch({ name });
  return (
    <>
      <TextField name={`${name}.over`} label="Prompt tokens over" inputMode="numeric" className="w-44" />
      <CommonFields name={name} />
      <Fold title="Audio, image and video" summary={summaryOf({ price: countFilled(MEDIA_CLASSES, tier) })}>
        <MediaFields name={name} />
      </Fold>
    </>
  );
}

/** A factor or a table, after the fields that say when it applies. */
function AdjustmentFields({ name, children }: Named & { children: ReactNode }): ReactNode {
  const kind = useWatch({ name: `${name}.kind` });
  return (
    <>
      <div className="grid grid-cols-2 gap-3 sm:grid-cols-4">
        {children}
        <SelectField name={`${name}.kind`} label="Priced by">
          <option value="factor">A factor</option>
          <option value="table">Its own table</option>
        </SelectField>
        {kind === "factor" && (
          <TextField name={`${name}.factor`} label="Factor" leading="×" inputMode="decimal" />
        )}
      </div>
      {kind === "table" && <TableFields name={name} />}
    </>
  );
}

function ModeFields({ name }: Named): ReactNode {
  const listId = useId();
  return (
    <AdjustmentFields name={name}>
      <TextField
        name={`${name}.name`}
        label="Mode"
        placeholder="tier:flex"
        list={listId}
        className="col-span-2"
      />
      <datalist id={listId}>
        <Options values={COMMON_MODES} />
      </datalist>
    </AdjustmentFields>
  );
}

function SpanFields({ name }: Named): ReactNode {
  return (
    <div className="flex flex-col gap-3">
      <AdjustmentFields name={name}>
        <TextField name={`${name}.from`} label="From" placeholder="16:30" />
        <TextField name={`${name}.to`} label="Until" placeholder="00:30" />
      </AdjustmentFields>
      <CheckboxField name={`${name}.weekdaysOnly`} label="Monday to Friday only" />
    </div>
  );
}

/** Stands in for the row of a batch until there is one. */
function DefaultBatch({ name, add }: Named & { add: (row: object) => void }): ReactNode {
  const modes: ModelPriceValues["modes"] | undefined = useWatch({ name });
  if (modes?.some((mode) => mode.name.trim() === BATCH_MODE)) return null;
  const row = { name: BATCH_MODE, ...adjustmentValues({ factor: DEFAULT_BATCH_FACTOR }) };
  return (
    <div className="flex items-center justify-between gap-4 rounded-lg border border-dashed py-1.5 pr-1.5 pl-3">
      <p className="text-muted">Batches that a provider runs: × {DEFAULT_BATCH_FACTOR}, by default</p>
      <Button className="h-7 px-2" aria-label="Change the factor for batches" onClick={() => add(row)}>
        Change
      </Button>
    </div>
  );
}

function ModelParts({ name }: Named): ReactNode {
  return (
    <>
      <RowList
        name={`${name}.modes`}
        noun="mode"
        title="Modes"
        hint="Service tier, speed or region. A call that asks for one that is not listed is refused."
        blank={{ name: "", ...adjustmentValues() }}
        footer={(add) => <DefaultBatch name={`${name}.modes`} add={add} />}
      >
        {(row) => <ModeFields name={row} />}
      </RowList>
      <RowList
        name={`${name}.timeOfDay`}
        noun="time span"
        title="Time of day"
        hint="In UTC, by the start of the call. A span may pass midnight."
        blank={{ from: "", to: "", weekdaysOnly: false, ...adjustmentValues() }}
      >
        {(row) => <SpanFields name={row} />}
      </RowList>
      <Part title="Fees" hint="On top of tokens. Factors do not change them.">
        <div className="grid grid-cols-2 gap-3 sm:grid-cols-4">
          {FEES.map((of) => (
            <PriceField key={of} name={name} of={of} hint={FEE_UNITS[of]} />
          ))}
        </div>
      </Part>
    </>
  );
}

/** The common five, and folded below them the rest of a table, with any further parts. */
function TableFields({ name, note, children }: Named & { note?: string; children?: ReactNode }): ReactNode {
  const values: (ModelPriceValues & Partial<SheetValues>) | undefined = useWatch({ name });
  const summary = summaryOf({
    "media price": countFilled(MEDIA_CLASSES, values),
    "long-context tier": values?.longContext?.length ?? 0,
    mode: values?.modes?.length ?? 0,
    "time span": values?.timeOfDay?.length ?? 0,
    fee: countFilled(FEES, values),
    "other model": values?.otherModels?.length ?? 0,
  });
  return (
    <div className="flex flex-col gap-3">
      <CommonFields name={name} />
      {note && <p className="text-xs text-faint">{note}</p>}
      <Fold
        title="More"
        summary={summary || (children ? "Media, long context, modes, fees" : "Media, long context")}
      >
        <Part
          title="Audio, image and video"
          hint="Left empty, image and video input count as text. Audio and generated images need a price."
        >
          <MediaFields name={name} />
        </Part>
        <RowList
          name={`${name}.longContext`}
          noun="tier"
          title="Long context"
          hint="The highest tier that a prompt exceeds prices the whole call."
          blank={tierValues()}
        >
          {(row) => <TierFields name={row} />}
        </RowList>
        {children}
      </Fold>
    </div>
  );
}

/** Every part of a sheet, for the SheetValues under `name`. */
export function SheetFields({ name, unit }: Named & { unit: Unit }): ReactNode {
  const values: SheetValues | undefined = useWatch({ name });
  const note =
    !values || isBlank(values)
      ? `Without a ${unit}, calls are refused. Enter 0 for free.`
      : `An empty cache ${unit} follows the catalogue's ratio where it knows the model, or else equals input.`;
  return (
    <TableFields name={name} note={note}>
      <ModelParts name={name} />
      <RowList
        name={`${name}.otherModels`}
        noun="other model"
        title="Other models"
        hint="Those that work inside a call, as an advisor, a fallback or an image tool."
        blank={{ name: "", ...modelPriceValues() }}
      >
        {(row) => (
          <>
            <TextField name={`${row}.name`} label="Provider's name for it" className="sm:w-72" />
            <TableFields name={row}>
              <ModelParts name={row} />
            </TableFields>
          </>
        )}
      </RowList>
    </TableFields>
  );
}
