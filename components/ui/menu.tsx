"use client";

import { Ellipsis, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ReactNode, useRef } from "react";
import { IconButton } from "./button";
import { cn } from "./cn";
import type { Column } from "./data-table";

export const MENU = "z-50 min-w-40 animate-fade rounded-lg border bg-raised p-1 shadow-float outline-none";
export const MENU_ITEM =
  "flex h-8 cursor-pointer items-center gap-2 rounded px-2 outline-none data-highlighted:bg-hover";

export interface MenuAction {
  label: string;
  icon: LucideIcon;
  danger?: boolean;
  onSelect: () => void;
}

interface MenuProps {
  label: string;
  /** Without any, there is no menu. */
  actions: (MenuAction | false)[];
  /** Draws the trigger like the buttons of a page's header. */
  outlined?: boolean;
}

export function Menu({ label, actions: listed, outlined }: MenuProps): ReactNode {
  const actions = listed.filter((action) => action !== false);
  const chosen = useRef<MenuAction>(undefined);
  // Acting once focus is back on the trigger lets a dialog return it there.
  const act = (): void => {
    const action = chosen.current;
    chosen.current = undefined;
    if (action) queueMicrotask(action.onSelect);
  };
  if (actions.length === 0) return null;
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <IconButton
          label={label}
          variant={outlined ? "secondary" : "ghost"}
          className={cn("align-middle", outlined && "size-8")}
        >
          <Ellipsis />
        </IconButton>
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content align="end" sideOffset={4} onCloseAutoFocus={act} className={MENU}>
          {actions.map((action) => (
            <DropdownMenu.Item
              key={action.label}
              onSelect={() => (chosen.current = action)}
              className={cn(MENU_ITEM, action.danger && "text-bad")}
            >
              <action.icon className="size-3.5 opacity-70" />
              {action.label}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

/** A table's last column: each row's menu. */
export function menuColumn<Row>(
  nameOf: (row: Row) => string,
  actionsOf: (row: Row) => MenuProps["actions"],
): Column<Row> {
  return {
    header: "Actions",
    kind: "actions",
    cell: (row) => <Menu label={`Actions for ${nameOf(row)}`} actions={actionsOf(row)} />,
  };
}
