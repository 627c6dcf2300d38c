"use client";

import { CalendarDays, Check, ChevronDown } from "lucide-react";
import { DateTime } from "luxon";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { Button } from "@/components/ui/button";
import { cn } from "@/components/ui/cn";
import { Input, Options, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { MENU_ITEM } from "@/components/ui/menu";
import { Popover } from "@/components/ui/popover";
import { type Preset, PRESETS } from "./spans";
import { type Range, useBrowserZone } from "./use-range";

interface PanelProps {
  range: Range;
  close: () => void;
}

function Presets({ range, close }: PanelProps): ReactNode {
  const offered = (Object.keys(PRESETS) as Preset[]).filter(
    (name) => name !== "all" || range.fallback === name,
  );
  return (
    <div className="grid content-start p-1 max-sm:grid-cols-2 max-sm:border-b sm:w-40 sm:border-r">
      {offered.map((name) => (
        <button
          key={name}
          type="button"
          aria-pressed={name === range.preset}
          className={cn(
            MENU_ITEM,
            "justify-between hover:bg-hover focus-visible:bg-hover aria-pressed:font-medium",
          )}
          onClick={() => {
            range.choose(name);
            close();
          }}
        >
          {PRESETS[name].label}
          {name === range.preset && <Check className="size-3.5 text-accent" />}
        </button>
      ))}
    </div>
  );
}

function CustomRange({ range, close }: PanelProps): ReactNode {
  const { tz } = range;
  const browserZone = useBrowserZone();
  const [typed, setTyped] = useState(() => {
    const { from, to } = range.span();
    const local = (time: string): string =>
      DateTime.fromISO(time, { zone: tz }).toFormat("yyyy-LL-dd'T'HH:mm");
    return { from: range.preset === "all" ? "" : local(from), to: range.live ? "" : local(to) };
  });
  const [errors, setErrors] = useState<{ from?: string; to?: string }>({});
  function apply(event: SubmitEvent): void {
    event.preventDefault();
    const [from, to] = [typed.from, typed.to].map((text) =>
      DateTime.fromISO(text, { zone: tz }).toUTC().toISO(),
    );
    if (!from) return setErrors({ from: "Enter a date and a time." });
    if (Date.parse(from) > Date.now()) return setErrors({ from: "This lies in the future." });
    if (to && Date.parse(to) <= Date.parse(from))
      return setErrors({ to: "The end must be after the start." });
    range.choose({ from, to: to ?? undefined });
    close();
  }
  const time = (name: "from" | "to", label: string, hint?: string): ReactNode => (
    <Field label={label} hint={hint} error={errors[name]}>
      {(control) => (
        <Input
          {...control}
          type="datetime-local"
          value={typed[name]}
          onChange={({ target }) => setTyped({ ...typed, [name]: target.value })}
        />
      )}
    </Field>
  );
  return (
    <form onSubmit={apply} className="flex flex-col gap-3 p-3 sm:w-64">
      {time("from", "From")}
      {time("to", "To", "Leave it empty to stay live.")}
      <Field label="Time zone">
        {(control) => (
          <Select {...control} value={tz} onChange={({ target }) => range.setZone(target.value)}>
            <Options
              values={[...new Set([browserZone, "UTC", tz, ...Intl.supportedValuesOf("timeZone")])]}
              labelOf={(zone) => zone.replaceAll("_", " ")}
            />
          </Select>
        )}
      </Field>
      <Button type="submit" variant="primary">
        Apply
      </Button>
    </form>
  );
}

/** Chooses what `useRange()` gives. */
export function RangePicker({ range }: { range: Range }): ReactNode {
  const zone = range.tz.split("/").at(-1)!.replaceAll("_", " ");
  const trigger = (
    <Button aria-label={`Range: ${range.label}, ${zone}`} className="max-w-full px-2.5 *:min-w-0">
      <CalendarDays className="text-faint" />
      <span className="truncate">{range.label}</span>
      {/* Of one width, since the browser's zone is known only after the first paint. */}
      <span className="w-19 truncate text-left font-normal text-faint max-sm:hidden">{zone}</span>
      <ChevronDown className="text-faint" />
    </Button>
  );
  return (
    <Popover label="Range" trigger={trigger} className="flex p-0 max-sm:w-[calc(100vw-2rem)] max-sm:flex-col">
      {(close) => (
        <>
          <Presets range={range} close={close} />
          <CustomRange range={range} close={close} />
        </>
      )}
    </Popover>
  );
}
