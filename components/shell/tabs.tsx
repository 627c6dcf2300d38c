import type { ReactNode } from "react";
import { Link } from "@/components/ui/link";
import type { PageLink } from "./use-sections";

/** On a phone the tabs scroll, and the current one may start out of sight. */
function reveal(tab: HTMLAnchorElement | null): void {
  const row = tab?.parentElement;
  row?.scrollTo({ left: tab!.offsetLeft - row.offsetLeft - row.clientWidth / 2 });
}

/** Links between the parts of one page. Each part has its own address. */
export function Tabs({ label, tabs }: { label: string; tabs: PageLink[] }): ReactNode {
  return (
    <nav
      aria-label={label}
      className="-mt-2 flex gap-3 sm:gap-5 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]"
    >
      {tabs.map((tab) => (
        <Link
          key={tab.href}
          href={tab.href}
          ref={tab.current ? reveal : undefined}
          scroll={false}
          aria-current={tab.current ? "page" : undefined}
          className="shrink-0 border-b-2 border-transparent px-0.5 py-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-accent aria-[current]:text-ink"
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

/** The pages of the current tab. */
export function SubTabs({ label, tabs }: { label: string; tabs: PageLink[] }): ReactNode {
  if (tabs.length === 0) return null;
  return (
    <nav aria-label={label} className="-mt-2 -mb-2 flex gap-1 overflow-x-auto">
      {tabs.map((tab) => (
        <Link
          key={tab.href}
          href={tab.href}
          scroll={false}
          aria-current={tab.current ? "page" : undefined}
          className="shrink-0 rounded-md px-2.5 py-1 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:bg-hover aria-[current]:text-ink"
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}
