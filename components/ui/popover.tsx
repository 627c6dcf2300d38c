"use client";

import { Popover as Primitive } from "radix-ui";
import { type ReactNode, useState } from "react";
import { cn } from "./cn";
import { MENU } from "./menu";

interface PopoverProps {
  label: string;
  /** A button. */
  trigger: ReactNode;
  className?: string;
  /** Mounted for as long as the popover is open, so each opening starts fresh. */
  children: (close: () => void) => ReactNode;
}

export function Popover({ label, trigger, className, children }: PopoverProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Primitive.Root open={open} onOpenChange={setOpen}>
      <Primitive.Trigger asChild>{trigger}</Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content
          aria-label={label}
          align="start"
          sideOffset={4}
          collisionPadding={16}
          className={cn(MENU, "max-h-(--radix-popper-available-height) overflow-y-auto", className)}
        >
          {children(() => setOpen(false))}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}
