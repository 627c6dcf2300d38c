"use client";

import { Menu, Search } from "lucide-react";
import { usePathname, useRouter } from "next/navigation";
import { Dialog } from "radix-ui";
import { type ReactNode, useEffect, useState } from "react";
import { Toaster } from "sonner";
import { PortalViewBanner } from "@/components/support/portal-view-banner";
import { IconButton } from "@/components/ui/button";
import { NoAccess } from "./no-access";
import { Palette, usePaletteKey } from "./palette";
import { HomeLink, Sidebar, type SidebarProps } from "./sidebar";
import { useArea } from "./use-area";

const TOAST_STYLE = {
  background: "var(--color-raised)",
  color: "var(--color-ink)",
  borderColor: "var(--color-edge)",
};

/** On a narrow screen: a bar, with the sidebar in a drawer. */
function TopBar({ area, signOut, onSearch }: SidebarProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <header className="sticky top-0 z-30 flex h-12 items-center gap-1 border-b bg-surface px-2 lg:hidden">
      <Dialog.Root open={open} onOpenChange={setOpen}>
        <Dialog.Trigger asChild>
          <IconButton label="Open navigation" className="size-9 [&_svg]:size-4.5">
            <Menu />
          </IconButton>
        </Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Overlay className="fixed inset-0 z-40 animate-fade bg-scrim" />
          <Dialog.Content
            aria-describedby={undefined}
            onClick={({ target }) => target instanceof Element && target.closest("a") && setOpen(false)}
            className="fixed inset-y-0 left-0 z-40 w-72 max-w-[85vw] animate-slide border-r bg-surface shadow-float outline-none"
          >
            <Dialog.Title className="sr-only">Navigation</Dialog.Title>
            <Sidebar area={area} signOut={signOut} />
          </Dialog.Content>
        </Dialog.Portal>
      </Dialog.Root>
      <HomeLink area={area} />
      <IconButton label="Search" className="ml-auto size-9 [&_svg]:size-4.5" onClick={onSearch}>
        <Search />
      </IconButton>
    </header>
  );
}

/** The frame of every page behind the sign-in. */
export function Frame({
  signOut,
  children,
}: {
  signOut: () => Promise<void>;
  children: ReactNode;
}): ReactNode {
  const area = useArea();
  const router = useRouter();
  const [searching, setSearching] = useState(false);
  usePaletteKey(setSearching);
  // A portal whose first page is switched off opens at the next one.
  const instead = usePathname() === area.base && !area.allowed ? area.links[0]?.href : undefined;
  useEffect(() => {
    if (instead) router.replace(instead);
  }, [instead, router]);
  const sidebar = { area, signOut, onSearch: () => setSearching(true) };
  return (
    <>
      {/* Painted half parsed, buttons and the sidebar's foot would move when the rest came. */}
      <link rel="expect" href="#parsed" blocking="render" />
      <a
        href="#content"
        className="fixed -top-20 left-3 z-50 rounded-md border bg-raised px-3 py-1.5 font-medium focus:top-3"
      >
        Skip to content
      </a>
      <TopBar {...sidebar} />
      <aside className="fixed inset-y-0 w-56 border-r bg-surface max-lg:hidden">
        <Sidebar {...sidebar} />
      </aside>
      <main id="content" className="lg:pl-56">
        <PortalViewBanner />
        <div className="mx-auto flex max-w-6xl flex-col gap-6 px-4 pt-6 pb-16 sm:px-8 lg:pt-8">
          {area.allowed ? children : !instead && <NoAccess />}
        </div>
      </main>
      <span id="parsed" hidden />
      {searching && <Palette area={area} signOut={signOut} onClose={() => setSearching(false)} />}
      <Toaster position="top-center" toastOptions={{ style: TOAST_STYLE, className: "font-sans" }} />
    </>
  );
}
