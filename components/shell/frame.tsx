"use client";

import { LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useTheme } from "next-themes";
import Link from "next/link";
import { Fragment, type ReactNode, useSyncExternalStore } from "react";
import { Toaster } from "sonner";
import { usePrincipal } from "@/components/access/principal";
import { QueryProvider } from "@/components/data/query-provider";
import { IconButton } from "@/components/ui/button";
import { Segmented } from "@/components/ui/segmented";
import { Logo } from "./logo";
import { NoAccess } from "./no-access";
import { CONSOLE, PORTAL } from "./pages";
import { type SectionLink, useSections } from "./use-sections";

const THEMES = [
  { value: "system", label: "System theme", icon: <Monitor /> },
  { value: "light", label: "Light theme", icon: <Sun /> },
  { value: "dark", label: "Dark theme", icon: <Moon /> },
];

const TOAST_STYLE = {
  background: "var(--color-raised)",
  color: "var(--color-ink)",
  borderColor: "var(--color-edge)",
};

const LINK =
  "flex h-8 shrink-0 items-center gap-2.5 rounded-md px-2.5 font-medium text-muted -outline-offset-2 hover:bg-wash hover:text-ink aria-[current]:bg-hover aria-[current]:text-ink";

function Navigation({ links }: { links: SectionLink[] }): ReactNode {
  return (
    <nav
      aria-label="Main"
      className="flex gap-0.5 overflow-x-auto max-lg:order-last max-lg:w-full lg:flex-1 lg:flex-col"
    >
      {links.map(({ href, label, icon: Icon, current, pages }) => (
        <Fragment key={href}>
          <Link
            href={href}
            aria-current={current && pages.length === 0 ? "page" : undefined}
            className={LINK}
          >
            {Icon && <Icon className="size-4 max-sm:hidden" strokeWidth={1.75} />}
            {label}
          </Link>
          {current &&
            pages.map((page) => (
              <Link
                key={page.href}
                href={page.href}
                aria-current={page.current ? "page" : undefined}
                className={`${LINK} lg:pl-9`}
              >
                {page.label}
              </Link>
            ))}
        </Fragment>
      ))}
    </nav>
  );
}

function ThemeSwitch(): ReactNode {
  const { theme, setTheme } = useTheme();
  // The choice is stored in the browser, so the server's HTML cannot show it.
  const shown = useSyncExternalStore(
    () => () => {},
    () => theme,
    () => undefined,
  );
  return <Segmented label="Theme" value={shown} options={THEMES} onChange={setTheme} />;
}

interface FrameProps {
  /** Set in the portal. */
  tenant?: string;
  signOut: () => Promise<void>;
  children: ReactNode;
}

/** The frame of every page behind the sign-in: a sidebar, which folds into a top bar on narrow screens. */
export function Frame({ tenant, signOut, children }: FrameProps): ReactNode {
  const { user } = usePrincipal();
  const { links, allowed } = useSections(tenant ? PORTAL : CONSOLE, tenant ? `/portal/${tenant}` : "");
  return (
    <QueryProvider>
      <a
        href="#content"
        className="fixed -top-20 left-3 z-50 rounded-md border bg-raised px-3 py-1.5 font-medium focus:top-3"
      >
        Skip to content
      </a>
      <aside className="flex gap-2 bg-surface p-3 max-lg:flex-wrap max-lg:items-center max-lg:border-b max-lg:pb-2 lg:fixed lg:inset-y-0 lg:w-56 lg:flex-col lg:gap-3 lg:border-r">
        <Link href="/" className="mr-auto flex h-8 items-center rounded-md px-1.5 lg:mt-1">
          <Logo />
        </Link>
        <Navigation links={links} />
        <ThemeSwitch />
        <form action={signOut} className="flex items-center gap-2 lg:border-t lg:pt-3 lg:pl-1.5">
          <div className="min-w-0 flex-1 max-lg:hidden">
            <p className="truncate font-medium">{user?.name}</p>
            <p className="truncate text-xs text-faint">{user?.email}</p>
          </div>
          <IconButton type="submit" label="Sign out">
            <LogOut />
          </IconButton>
        </form>
      </aside>
      <main id="content" className="lg:pl-56">
        <div className="mx-auto flex max-w-6xl flex-col gap-6 px-4 pt-6 pb-16 sm:px-8 lg:pt-8">
          {allowed ? children : <NoAccess />}
        </div>
      </main>
      <Toaster position="top-center" toastOptions={{ style: TOAST_STYLE, className: "font-sans" }} />
    </QueryProvider>
  );
}
