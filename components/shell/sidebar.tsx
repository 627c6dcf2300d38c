import { ArrowLeft, BookOpen, PanelsTopLeft, Search } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { usePrincipal } from "@/components/access/principal";
import { UnreadCount } from "@/components/alerts/unread-count";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { cn } from "@/components/ui/cn";
import { Link } from "@/components/ui/link";
import { Logo, SLUICE } from "./logo";
import { TenantSwitcher, UserMenu } from "./menus";
import { API_REFERENCE, INBOX } from "./pages";
import type { Area } from "./use-area";

const LINK =
  "flex h-9 shrink-0 items-center gap-2.5 rounded-md px-2.5 font-medium text-muted -outline-offset-2 hover:bg-wash hover:text-ink aria-[current]:bg-hover aria-[current]:text-ink lg:h-8 [&_svg]:size-4 [&_svg]:shrink-0 [&_svg]:stroke-[1.75]";

/** On a low screen the list scrolls, and the current page may start out of sight. */
function reveal(link: HTMLAnchorElement | null): void {
  const list = link?.parentElement;
  if (!link || !list) return;
  const below = link.getBoundingClientRect().bottom - list.getBoundingClientRect().bottom;
  if (below > 0) list.scrollBy({ top: below + link.offsetHeight / 2 });
}

function Navigation({ area: { links, base, tenant } }: { area: Area }): ReactNode {
  return (
    <nav aria-label="Main" className="flex flex-1 flex-col gap-0.5 overflow-y-auto">
      {links.map(({ href, label, icon: Icon, current, pages }) => (
        <Fragment key={href}>
          <Link
            href={href}
            aria-current={current && pages.length === 0 ? "page" : undefined}
            className={cn(LINK, current && "text-ink")}
          >
            {Icon && <Icon />}
            {label}
            {href === base + INBOX && <UnreadCount tenant={tenant} />}
          </Link>
          {pages.map((page) => (
            <Link
              key={page.href}
              href={page.href}
              ref={page.current ? reveal : undefined}
              aria-current={page.current ? "page" : undefined}
              // The drawer closes on the first tap, so there every section is open.
              className={cn(LINK, "pl-9 font-normal", !current && "lg:hidden")}
            >
              {page.label}
            </Link>
          ))}
        </Fragment>
      ))}
    </nav>
  );
}

/** An operator's way from a tenant's page into its portal, and back. */
function Crossing({ area }: { area: Area }): ReactNode {
  const tenant = usePageTenant();
  if (!usePrincipal().role || !tenant) return null;
  return area.tenant ? (
    <Link href={`/tenants/${tenant}`} className={LINK}>
      <ArrowLeft /> Back to console
    </Link>
  ) : (
    <Link href={`/portal/${tenant}`} className={LINK}>
      <PanelsTopLeft /> Open portal
    </Link>
  );
}

export function HomeLink({ area }: { area: Area }): ReactNode {
  return (
    <Link href={area.links[0]?.href ?? "/"} className="flex h-8 min-w-0 items-center rounded-md px-1.5">
      <Logo brand={area.tenant ? undefined : SLUICE} />
    </Link>
  );
}

export interface SidebarProps {
  area: Area;
  signOut: () => Promise<void>;
  onSearch?: () => void;
}

export function Sidebar({ area, signOut, onSearch }: SidebarProps): ReactNode {
  return (
    <div className="flex h-full flex-col gap-2 p-3 pt-4">
      <HomeLink area={area} />
      {area.tenant && <TenantSwitcher tenant={area.tenant} />}
      {onSearch && (
        <button
          type="button"
          aria-keyshortcuts="Control+K Meta+K"
          onClick={onSearch}
          className={cn(LINK, "my-1 border bg-canvas px-2.25 font-normal")}
        >
          <Search /> Search
          <kbd aria-hidden className="ml-auto font-sans text-xs text-faint">
            Ctrl K
          </kbd>
        </button>
      )}
      <Navigation area={area} />
      <div className="flex flex-col gap-0.5">
        <Crossing area={area} />
        <a href={API_REFERENCE} target="_blank" className={LINK}>
          <BookOpen /> API reference
        </a>
      </div>
      <div className="border-t pt-2">
        <UserMenu tenant={area.tenant} signOut={signOut} />
      </div>
    </div>
  );
}
