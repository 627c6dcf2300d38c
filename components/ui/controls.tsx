import { ChevronsUpDown } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";

// 16 px on a phone, or Safari zooms in on focus.
export const CONTROL =
  "h-9 w-full min-w-0 rounded-md border border-edge bg-surface px-2.5 text-[16px] shadow-control placeholder:text-faint/75 focus-visible:border-accent focus-visible:outline-3 focus-visible:outline-offset-0 focus-visible:outline-accent/20 disabled:bg-wash disabled:text-muted aria-invalid:border-bad aria-invalid:outline-bad/20 sm:h-8 sm:text-sm";
const ADORNMENT = "pointer-events-none absolute inset-y-0 flex items-center text-faint [&_svg]:size-3.5";

export interface InputProps extends ComponentProps<"input"> {
  leading?: ReactNode;
  unit?: string;
}

export function Input({ leading, unit, className, ...props }: InputProps): ReactNode {
  return (
    <div className={cn("relative", className)}>
      {leading && <span className={cn(ADORNMENT, "left-0 w-7 justify-center")}>{leading}</span>}
      <input
        autoComplete="off"
        spellCheck={false}
        className={cn(CONTROL, leading && "pl-7")}
        style={unit ? { paddingRight: `calc(${unit.length}ch + 1.25rem)` } : undefined}
        {...props}
      />
      {unit && <span className={cn(ADORNMENT, "right-2.5")}>{unit}</span>}
    </div>
  );
}

/** For prose, unless it holds `ids`. */
export function TextArea({
  ids,
  className,
  ...props
}: ComponentProps<"textarea"> & { ids?: boolean }): ReactNode {
  return (
    <textarea
      spellCheck={!ids}
      className={cn(CONTROL, "h-auto py-1.5 sm:h-auto", ids && "font-mono sm:text-xs", className)}
      {...props}
    />
  );
}

export function Select({ className, ...props }: ComponentProps<"select">): ReactNode {
  return (
    <div className={cn("relative", className)}>
      <select className={cn(CONTROL, "appearance-none truncate pr-7")} {...props} />
      <span className={cn(ADORNMENT, "right-2")}>
        <ChevronsUpDown />
      </span>
    </div>
  );
}

interface OptionsProps<Value> {
  values: readonly Value[];
  labelOf?: (value: Value) => string;
}

export function Options<Value extends string | number>({
  values,
  labelOf = String,
}: OptionsProps<Value>): ReactNode {
  return values.map((value) => (
    <option key={value} value={value}>
      {labelOf(value)}
    </option>
  ));
}

/** Options from their labels by value. */
export function LabelledOptions({ labels }: { labels: Record<string, string> }): ReactNode {
  return <Options values={Object.keys(labels)} labelOf={(value) => labels[value]!} />;
}

export interface CheckboxProps extends ComponentProps<"input"> {
  label: string;
  hint?: string;
}

export function Checkbox({ label, hint, ...props }: CheckboxProps): ReactNode {
  return (
    <label className="flex min-w-0 cursor-pointer gap-2.5">
      <input type="checkbox" className="mt-0.5 size-4 shrink-0 accent-action" {...props} />
      <span className="min-w-0">
        <span className="block truncate font-medium">{label}</span>
        {hint && <span className="block text-xs text-faint">{hint}</span>}
      </span>
    </label>
  );
}
