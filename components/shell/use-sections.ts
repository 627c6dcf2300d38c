import { usePathname } from "next/navigation";
import { useCan } from "@/components/access/principal";
import { pageAt, type Section } from "./pages";

export interface PageLink {
  href: string;
  label: string;
  current: boolean;
}

export interface SectionLink extends PageLink, Pick<Section, "icon"> {
  /** Empty unless there are several to choose from. */
  pages: PageLink[];
}

/** The sections that this person may see, and whether the page at this address is one of theirs. */
export function useSections(
  sections: Section[],
  base: string,
  tenantId?: string,
): { links: SectionLink[]; allowed: boolean } {
  const can = useCan(tenantId);
  const here = pageAt(sections, base, usePathname());
  const links = sections.flatMap(({ label, icon, pages: all }) => {
    const pages = all
      .filter((page) => can(page.permission))
      .map((page) => ({ href: base + page.path, label: page.label, current: page === here }));
    const current = pages.some((page) => page.current);
    return pages[0]
      ? [{ href: pages[0].href, label, icon, current, pages: pages.length > 1 ? pages : [] }]
      : [];
  });
  return { links, allowed: !here || can(here.permission) };
}
