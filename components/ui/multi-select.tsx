"use client";

import { Check, ChevronsUpDown } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";
import { CONTROL } from "./controls";
import { MENU, MENU_ITEM } from "./menu";

export interface Choices {
  /** Labels by value, in the order shown. */
  options: Map<string, string>;
  /** Takes the place of an empty list of options. */
  noOptions?: string;
}

interface MultiSelectProps extends Choices, Omit<ComponentProps<"button">, "value" | "onChange"> {
  value: string[];
  /** What it means to choose none. */
  placeholder: string;
  onChange: (value: string[]) => void;
}

export function labelsOf(values: string[], { options }: Choices): string {
  return values.map((value) => options.get(value) ?? value).join(", ");
}

export function MultiSelect(props: MultiSelectProps): ReactNode {
  const { options, noOptions, value, placeholder, onChange, ...button } = props;
  const shown = [...new Set([...options.keys(), ...value])];
  const text = labelsOf(value, props);
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger {...button} title={text} className={cn(CONTROL, "flex items-center gap-1 pr-2")}>
        <span className={cn("flex-1 truncate text-left", !text && "text-faint")}>{text || placeholder}</span>
        <ChevronsUpDown className="size-3.5 shrink-0 text-faint" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="start"
          sideOffset={4}
          className={cn(
            MENU,
            "max-h-(--radix-popper-available-height) min-w-(--radix-popper-anchor-width) overflow-y-auto",
          )}
        >
          {shown.length === 0 && <p className="px-2 py-1.5 text-faint">{noOptions}</p>}
          {shown.map((option) => (
            <DropdownMenu.CheckboxItem
              key={option}
              checked={value.includes(option)}
              onSelect={(event) => event.preventDefault()}
              onCheckedChange={(checked) =>
                onChange(checked ? [...value, option] : value.filter((other) => other !== option))
              }
              className={cn(MENU_ITEM, "group")}
            >
              <Check className="size-3.5 text-accent group-aria-[checked=false]:invisible" />
              {options.get(option) ?? option}
            </DropdownMenu.CheckboxItem>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
