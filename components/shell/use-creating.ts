import { parseAsBoolean, useQueryState } from "nuqs";
import { useCan } from "@/components/access/principal";
import type { Permission } from "@/lib/contracts/permissions";

/** Whether a list's dialog for a new row is open. It is in the address, so that the palette can open it. */
export function useCreating(permission: Permission): [boolean, (open: boolean) => void] {
  const [open, setOpen] = useQueryState("new", parseAsBoolean.withDefault(false));
  return [useCan()(permission) && open, (value) => void setOpen(value)];
}
