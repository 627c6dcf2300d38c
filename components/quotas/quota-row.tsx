import { Undo2 } from "lucide-react";
import { type ReactNode, useId } from "react";
import { useController } from "react-hook-form";
import { Badge } from "@/components/ui/badge";
import { IconButton } from "@/components/ui/button";
import { cn } from "@/components/ui/cn";
import { Input, LabelledOptions, Select } from "@/components/ui/controls";
import { type Choices, MultiSelect } from "@/components/ui/multi-select";

const GRID = "grid grid-cols-2 items-center gap-x-4 px-4 md:grid-cols-[1fr_7rem_11rem_8rem]";

export function QuotaHeader({ title }: { title: string }): ReactNode {
  return (
    <div className={cn(GRID, "h-9 bg-wash text-xs font-medium text-muted")}>
      <h3>{title}</h3>
      <span className="text-right md:text-left">From the plan</span>
      <span className="max-md:hidden">For this tenant</span>
    </div>
  );
}

interface QuotaRowProps {
  name: string;
  label: string;
  hint?: string;
  unit?: string;
  /** The plan's value, which applies while the field is empty. */
  inherited: string;
  /** Makes the field a choice, by value and label. */
  choices?: Record<string, string>;
  /** Makes the field a list. */
  list?: Choices;
}

export function QuotaRow({ name, label, hint, unit, inherited, choices, list }: QuotaRowProps): ReactNode {
  const id = useId();
  const { field, fieldState } = useController({ name });
  const fault = fieldState.error?.message;
  const overridden = String(field.value).trim() !== "";
  const control = { ...field, id, "aria-invalid": Boolean(fault), "aria-describedby": `${id}-note` };
  return (
    <div role="group" aria-label={label} className={cn(GRID, "gap-y-1.5 py-2")}>
      <div>
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        <p
          id={`${id}-note`}
          role={fault && "alert"}
          className={cn("text-xs", fault ? "text-bad" : "text-faint")}
        >
          {fault ?? hint}
        </p>
      </div>
      <span className={cn("tabular-nums max-md:text-right", overridden && "text-faint line-through")}>
        {inherited}
      </span>
      {list ? (
        <MultiSelect {...control} {...list} placeholder="Inherit" />
      ) : choices ? (
        <Select {...control}>
          <option value="">Inherit</option>
          <LabelledOptions labels={choices} />
        </Select>
      ) : (
        <Input {...control} unit={unit} placeholder="Inherit" inputMode="decimal" />
      )}
      <span className="flex items-center gap-1 max-md:justify-end">
        {overridden ? (
          <Badge tone="accent">Overridden</Badge>
        ) : (
          <span className="px-1.5 text-xs text-faint">Inherited</span>
        )}
        {overridden && (
          <IconButton label="Inherit from the plan" onClick={() => field.onChange(list ? [] : "")}>
            <Undo2 />
          </IconButton>
        )}
      </span>
    </div>
  );
}
