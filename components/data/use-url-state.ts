import { useQueryState } from "nuqs";

/** A text kept in the address, so that a link or a reload shows the same view. "" removes it. */
export function useUrlState(name: string): [string, (value: string) => void] {
  return useQueryState(name, { defaultValue: "" });
}
