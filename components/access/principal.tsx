"use client";

import { useParams, usePathname } from "next/navigation";
import { createContext, type ReactNode, useContext } from "react";
import { can, type Permission, type Principal } from "@/lib/contracts/permissions";

const PrincipalContext = createContext<Principal | null>(null);

export function PrincipalProvider({
  principal,
  children,
}: {
  principal: Principal;
  children: ReactNode;
}): ReactNode {
  return <PrincipalContext value={principal}>{children}</PrincipalContext>;
}

export function usePrincipal(): Principal {
  return useContext(PrincipalContext)!;
}

/** In the portal even an operator sees neither cost nor providers. */
export function useInPortal(): boolean {
  return usePathname().startsWith("/portal/");
}

/** For the tenant whose page this is. It only hides controls: the API checks each request. */
export function useCan(): (permission: Permission | "signed-in") => boolean {
  const principal = usePrincipal();
  const { tenant } = useParams<{ tenant?: string }>();
  const inPortal = useInPortal();
  return (permission) =>
    permission === "signed-in" ||
    (can(principal, permission, tenant) && !(inPortal && principal.closed.includes(permission)));
}

export function Permitted({ to, children }: { to: Permission; children: ReactNode }): ReactNode {
  return useCan()(to) ? children : null;
}
