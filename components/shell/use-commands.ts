import { keepPreviousData, useQuery } from "@tanstack/react-query";
import {
  BookOpen,
  Building2,
  File,
  LifeBuoy,
  LogOut,
  type LucideIcon,
  PanelsTopLeft,
  Plus,
  ScrollText,
  UserRound,
} from "lucide-react";
import { useTheme } from "next-themes";
import { useRouter } from "next/navigation";
import { startTransition } from "react";
import { useCan, usePrincipal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { THEMES } from "./menus";
import { ACCOUNT, API_REFERENCE, TENANT } from "./pages";
import type { Area } from "./use-area";
import { type SectionLink, useSections } from "./use-sections";

interface Command {
  label: string;
  /** Shown beside the label, and searched with it. */
  detail?: string;
  icon: LucideIcon;
  run: () => void;
}

/** Ours is a UUID. A provider's is one long word, such as req_… or chatcmpl-…. */
const CALL_ID = /^(?=.*\d)[\w-]{16,200}$/;
const MOST_TENANTS = 6;

function useGo(): (href: string) => () => void {
  const router = useRouter();
  return (href) => () => router.push(href);
}

function usePages({ links, tenant: portal }: Area): Command[] {
  const go = useGo();
  const tenant = usePageTenant();
  const tabs = useSections(TENANT, `/tenants/${tenant}`).links;
  const commandsOf = (sections: SectionLink[], detail?: string): Command[] =>
    sections.flatMap(({ icon = File, ...section }) =>
      (section.pages.length > 0 ? section.pages : [section]).map(({ href, label }) => ({
        label,
        detail: detail ?? (label === section.label ? undefined : section.label),
        icon,
        run: go(href),
      })),
    );
  const onTenantPage = usePrincipal().role && tenant && !portal;
  return [...commandsOf(links), ...(onTenantPage ? commandsOf(tabs, tenant) : [])];
}

function useActions({ tenant: portal, base }: Area, signOut: () => Promise<void>): Command[] {
  const go = useGo();
  const can = useCan(portal);
  const { user, role } = usePrincipal();
  const tenant = usePageTenant();
  const { setTheme } = useTheme();
  const creations = portal ? [] : ["plan", "model", "provider"];
  const tokens = `${portal ? base : "/settings"}/tokens`;
  return [
    ...creations.map(
      (kind) => can("catalog:write") && { label: `New ${kind}`, icon: Plus, run: go(`/${kind}s?new=true`) },
    ),
    can("tokens:write") && { label: "New API token", icon: Plus, run: go(`${tokens}?new=true`) },
    role && tenant && !portal && { label: "Open portal", icon: PanelsTopLeft, run: go(`/portal/${tenant}`) },
    user && { label: "Account", icon: UserRound, run: go(ACCOUNT) },
    { label: "API reference", icon: BookOpen, run: () => void open(API_REFERENCE) },
    ...THEMES.map(({ value, label, icon }) => ({ label, icon, run: () => setTheme(value) })),
    { label: "Sign out", icon: LogOut, run: () => startTransition(signOut) },
  ].filter((command) => typeof command === "object" && command !== null);
}

/** The console searches all tenants, and a portal the person's own. */
function useTenants({ tenant: portal }: Area, search: string): Command[] {
  const go = useGo();
  const { role, memberships } = usePrincipal();
  const { data } = useQuery({
    queryKey: ["palette", search],
    queryFn: () => api.listTenants({ query: { search, limit: MOST_TENANTS } }),
    placeholderData: keepPreviousData,
    enabled: role !== null && !portal && search !== "",
  });
  const found = portal
    ? memberships.filter(({ tenant }) => tenant !== portal).map(({ tenant, name }) => ({ id: tenant, name }))
    : (search && data?.items) || [];
  return found.map(({ id, name }) => ({
    label: name ?? id,
    detail: id,
    icon: Building2,
    run: go(`${portal ? "/portal" : "/tenants"}/${id}`),
  }));
}

/** What the palette offers for `search`, by heading. */
export function useCommands(area: Area, signOut: () => Promise<void>, search: string): [string, Command[]][] {
  const go = useGo();
  const findsCall = useCan(area.tenant)("calls:read") && CALL_ID.test(search);
  const words = search.toLowerCase().split(/\s+/);
  const matches = ({ label, detail = "" }: Command): boolean =>
    words.every((word) => `${label} ${detail}`.toLowerCase().includes(word));
  const call = { label: "Find this call", icon: ScrollText, run: go(`${area.base}/calls?search=${search}`) };
  const diagnoses = useCan()("support:read") && !area.tenant && (findsCall || search.includes("@"));
  const diagnosis = {
    label: "Diagnose its tenant",
    icon: LifeBuoy,
    run: go(`/support?search=${encodeURIComponent(search)}`),
  };
  const groups = {
    Pages: usePages(area).filter(matches),
    Tenants: useTenants(area, search).filter(matches),
    Calls: findsCall ? [call] : [],
    Support: diagnoses ? [diagnosis] : [],
    Actions: useActions(area, signOut).filter(matches),
  };
  return Object.entries(groups).filter(([, commands]) => commands.length > 0);
}
