import { useQuery } from "@tanstack/react-query";
import { Check, ChevronsUpDown, LogOut, Monitor, Moon, Sun, UserRound } from "lucide-react";
import { useTheme } from "next-themes";
import { DropdownMenu } from "radix-ui";
import { type ReactNode, startTransition } from "react";
import { usePrincipal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { capitalise } from "@/components/format/words";
import { cn } from "@/components/ui/cn";
import { Link } from "@/components/ui/link";
import { MENU, MENU_ITEM } from "@/components/ui/menu";
import { roleIn } from "@/lib/contracts/permissions";
import { ACCOUNT } from "./pages";

export const THEMES = [
  { value: "system", label: "System theme", icon: Monitor },
  { value: "light", label: "Light theme", icon: Sun },
  { value: "dark", label: "Dark theme", icon: Moon },
];

const TRIGGER =
  "flex w-full shrink-0 items-center gap-2.5 rounded-md px-2 py-1.5 text-left -outline-offset-2";
const CONTENT = cn(
  MENU,
  "max-h-(--radix-dropdown-menu-content-available-height) w-(--radix-dropdown-menu-trigger-width) overflow-y-auto [&_svg]:size-3.5 [&_svg]:shrink-0 [&_svg]:opacity-70",
);

function TwoLines({ first, second }: { first: string; second: string }): ReactNode {
  return (
    <span className="min-w-0 flex-1">
      <span className="block truncate font-medium">{first}</span>
      <span className="block truncate text-xs text-muted">{second}</span>
    </span>
  );
}

interface DropdownProps {
  label: string;
  face: ReactNode;
  side?: "top";
  children: ReactNode;
}

function Dropdown({ label, face, side, children }: DropdownProps): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger
        aria-label={label}
        className={cn(TRIGGER, "hover:bg-wash aria-expanded:bg-hover")}
      >
        {face}
        <ChevronsUpDown className="size-3.5 shrink-0 text-faint" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content side={side} sideOffset={4} className={CONTENT}>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

/** Names the portal's tenant, and leads to the person's others. */
export function TenantSwitcher({ tenant }: { tenant: string }): ReactNode {
  const { memberships } = usePrincipal();
  const own = memberships.find((each) => each.tenant === tenant);
  const others = memberships.filter((each) => each !== own);
  const visited = useQuery({
    queryKey: ["tenant", tenant],
    queryFn: () => api.getTenant({ params: { tenant } }),
    enabled: !own,
  });
  const face = <TwoLines first={(own ?? visited.data)?.name ?? tenant} second={tenant} />;
  if (others.length === 0) return <div className={TRIGGER}>{face}</div>;
  return (
    <Dropdown label="Switch tenant" face={face}>
      {memberships.map((each) => (
        <DropdownMenu.Item key={each.tenant} asChild className={cn(MENU_ITEM, "h-11")}>
          <Link href={`/portal/${each.tenant}`}>
            <TwoLines first={each.name ?? each.tenant} second={capitalise(each.role)} />
            {each === own && <Check />}
          </Link>
        </DropdownMenu.Item>
      ))}
    </Dropdown>
  );
}

export function UserMenu({ tenant, signOut }: { tenant?: string; signOut: () => Promise<void> }): ReactNode {
  const principal = usePrincipal();
  const { user } = principal;
  const { theme, setTheme } = useTheme();
  const name = user?.name ?? (principal.view ? "Support" : "Visitor");
  const face = (
    <>
      <span aria-hidden className="grid size-7 shrink-0 place-items-center rounded-full bg-hover font-medium">
        {[...name][0]?.toUpperCase()}
      </span>
      <TwoLines first={name} second={capitalise(principal.role ?? roleIn(principal, tenant) ?? "no role")} />
    </>
  );
  const separator = <DropdownMenu.Separator className="-mx-1 my-1 border-t" />;
  return (
    <Dropdown label="User menu" face={face} side="top">
      {user && (
        <>
          <DropdownMenu.Label className="truncate px-2 py-1 text-xs text-muted">
            {user.email}
          </DropdownMenu.Label>
          <DropdownMenu.Item asChild className={MENU_ITEM}>
            <Link href={ACCOUNT}>
              <UserRound /> Account
            </Link>
          </DropdownMenu.Item>
          {separator}
        </>
      )}
      <DropdownMenu.RadioGroup value={theme} onValueChange={setTheme}>
        {THEMES.map(({ value, label, icon: Icon }) => (
          <DropdownMenu.RadioItem key={value} value={value} className={MENU_ITEM}>
            <Icon /> {label}
            <DropdownMenu.ItemIndicator className="ml-auto">
              <Check />
            </DropdownMenu.ItemIndicator>
          </DropdownMenu.RadioItem>
        ))}
      </DropdownMenu.RadioGroup>
      {separator}
      <DropdownMenu.Item className={MENU_ITEM} onSelect={() => startTransition(signOut)}>
        <LogOut /> Sign out
      </DropdownMenu.Item>
    </Dropdown>
  );
}
