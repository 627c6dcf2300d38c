"use client";

import { useQuery } from "@tanstack/react-query";
import { useParams, usePathname } from "next/navigation";
import { createContext, type ReactNode, useContext, useEffect, useRef } from "react";
import { api } from "@/components/data/api";
import { can, type Permission, type Principal } from "@/lib/contracts/permissions";

const REFRESH_MS = 10_000;
const PrincipalContext = createContext<Principal | null>(null);

/** A layout outlives navigation, so `principal` is read again: on each page, after each change, and now and then. */
export function PrincipalProvider({
  principal,
  children,
}: {
  principal: Principal;
  children: ReactNode;
}): ReactNode {
  const { data, refetch } = useQuery({
    queryKey: ["principal"],
    queryFn: (): Promise<Principal> => api.getPrincipal(),
    initialData: principal,
    refetchInterval: REFRESH_MS,
  });
  const path = usePathname();
  const readAt = useRef(path);
  useEffect(() => {
    if (readAt.current !== path) void refetch();
    readAt.current = path;
  }, [path, refetch]);
  return <PrincipalContext value={data}>{children}</PrincipalContext>;
}

export function usePrincipal(): Principal {
  return useContext(PrincipalContext)!;
}

/** In the portal even an operator sees neither cost nor providers. */
export function useInPortal(): boolean {
  return usePathname().startsWith("/portal/");
}

/** For `tenantId`, or else the tenant whose page this is. It only hides controls: the API checks each request. */
export function useCan(tenantId?: string): (permission: Permission | "signed-in") => boolean {
  const principal = usePrincipal();
  const { tenant } = useParams<{ tenant?: string }>();
  const inPortal = useInPortal();
  return (permission) =>
    permission === "signed-in" ||
    (can(principal, permission, tenantId ?? tenant) && !(inPortal && principal.closed.includes(permission)));
}

export function Permitted({ to, children }: { to: Permission; children: ReactNode }): ReactNode {
  return useCan()(to) ? children : null;
}
