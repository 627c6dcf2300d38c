import { Command } from "cmdk";
import { Search } from "lucide-react";
import { Dialog } from "radix-ui";
import { type Dispatch, type ReactNode, type SetStateAction, useEffect, useState } from "react";
import { useOpener } from "@/components/ui/dialog";
import type { Area } from "./use-area";
import { useCommands } from "./use-commands";

/** Ctrl-K or Cmd-K opens and closes it. */
export function usePaletteKey(setOpen: Dispatch<SetStateAction<boolean>>): void {
  useEffect(() => {
    function toggle(event: KeyboardEvent): void {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setOpen((open) => !open);
    }
    addEventListener("keydown", toggle);
    return () => removeEventListener("keydown", toggle);
  }, [setOpen]);
}

interface PaletteProps {
  area: Area;
  signOut: () => Promise<void>;
  onClose: () => void;
}

export function Palette({ area, signOut, onClose }: PaletteProps): ReactNode {
  const opener = useOpener();
  const [typed, setTyped] = useState("");
  const groups = useCommands(area, signOut, typed.trim());
  const valueOf = (heading: string, { label, detail = "" }: { label: string; detail?: string }): string =>
    `${heading} ${label} ${detail}`.trim();
  const values = groups.flatMap(([heading, commands]) => commands.map((each) => valueOf(heading, each)));
  // Tenants arrive after the keystroke, so the first row is chosen until the person picks another.
  const [picked, pick] = useState("");
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 flex animate-fade items-start justify-center bg-scrim px-3 pt-3 sm:pt-[14dvh]">
          <Dialog.Content
            aria-describedby={undefined}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
            className="w-full max-w-xl animate-rise overflow-hidden rounded-xl border bg-raised shadow-float outline-none"
          >
            <Dialog.Title className="sr-only">Command palette</Dialog.Title>
            <Command
              label="Search"
              shouldFilter={false}
              vimBindings={false}
              loop
              value={values.includes(picked) ? picked : values[0]}
              onValueChange={pick}
            >
              <div className="flex items-center gap-2.5 border-b px-4">
                <Search className="size-4 text-faint" />
                <Command.Input
                  value={typed}
                  onValueChange={setTyped}
                  maxLength={200}
                  placeholder={`Search pages${area.tenant ? "" : " and tenants"}, or paste a call's ID`}
                  className="h-12 min-w-0 flex-1 text-[16px] outline-none placeholder:text-faint sm:text-base"
                />
              </div>
              <Command.List
                tabIndex={0}
                className="max-h-[min(24rem,60dvh)] scroll-py-2 overflow-y-auto p-1.5 outline-none"
              >
                <Command.Empty className="py-8 text-center text-muted">Nothing matches.</Command.Empty>
                {groups.map(([heading, commands]) => (
                  <Command.Group
                    key={heading}
                    heading={<span className="block px-2.5 pt-2 pb-1 text-xs text-muted">{heading}</span>}
                    value={heading}
                  >
                    {commands.map((command) => (
                      <Command.Item
                        key={valueOf(heading, command)}
                        value={valueOf(heading, command)}
                        onSelect={() => {
                          onClose();
                          command.run();
                        }}
                        className="flex h-9 cursor-pointer items-center gap-2.5 rounded-md px-2.5 aria-selected:bg-hover"
                      >
                        <command.icon className="size-4 shrink-0 text-muted" strokeWidth={1.75} />
                        <span className="truncate font-medium">{command.label}</span>
                        <span className="truncate text-muted">{command.detail}</span>
                      </Command.Item>
                    ))}
                  </Command.Group>
                ))}
              </Command.List>
            </Command>
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
