import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { usePrincipal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { Select } from "@/components/ui/controls";
import { NOBODY } from "@/lib/contracts/cases";

interface OwnerSelectProps {
  value: string;
  onChange: (value: string) => void;
  className?: string;
  /** The options that are not people. */
  children: ReactNode;
}

export function OwnerSelect({ onChange, children, ...select }: OwnerSelectProps): ReactNode {
  const me = usePrincipal().user?.email;
  const { data } = useQuery({ queryKey: ["case-owners"], queryFn: () => api.listPeople() });
  // An owner who has left is still shown.
  const emails = new Set([me, ...(data?.items.map(({ email }) => email) ?? []), select.value]);
  return (
    <Select aria-label="Owner" {...select} onChange={({ target }) => onChange(target.value)}>
      {children}
      {[...emails]
        .filter((email) => email && email !== NOBODY)
        .map((email) => (
          <option key={email} value={email}>
            {email === me ? "Me" : email}
          </option>
        ))}
    </Select>
  );
}
