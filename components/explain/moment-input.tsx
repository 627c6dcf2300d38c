import { DateTime } from "luxon";
import type { ReactNode } from "react";
import { Input } from "@/components/ui/controls";

const FORMATS = { date: "yyyy-LL-dd", "datetime-local": "yyyy-LL-dd'T'HH:mm:ss" };

interface MomentInputProps {
  label: string;
  type: keyof typeof FORMATS;
  zone: string;
  value: string | undefined;
  onChange: (time: DateTime) => void;
}

/** Follows `value`, but never while it has the focus, where that would undo what is half typed. */
export function MomentInput({ label, type, zone, value, onChange }: MomentInputProps): ReactNode {
  return (
    <Input
      type={type}
      step={1}
      aria-label={label}
      ref={(input) => {
        if (input && input !== document.activeElement)
          input.value = value ? DateTime.fromISO(value, { zone }).toFormat(FORMATS[type]) : "";
      }}
      onChange={({ target }) => {
        const time = DateTime.fromISO(target.value, { zone });
        // A year that is being typed passes through 0002 and 0020.
        if (time.year >= 2000) onChange(time);
      }}
    />
  );
}
