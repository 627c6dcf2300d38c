import { parseAsString, useQueryStates } from "nuqs";
import { useInPortal } from "@/components/access/principal";
import { useKeys } from "@/components/keys/use-keys";
import type { FLAG_FILTERS, STATUS_FILTERS } from "@/lib/contracts/calls";

export const FILTER_LABELS = {
  tenant: "Tenant",
  status: "Status",
  model: "Model",
  key: "Key",
  provider: "Provider",
  tag: "Tag",
  endUser: "End user",
  flag: "Flag",
  minCharge: "Minimum charge",
  entry: "Ledger entry",
};
export type FilterName = keyof typeof FILTER_LABELS;
export type FilterValues = Partial<Record<FilterName, string>>;
const NAMES = Object.keys(FILTER_LABELS) as FilterName[];
const PARAMETERS = Object.fromEntries(
  [...NAMES, "search"].map((name) => [name, parseAsString.withDefault("")]),
);

const STATUSES: Record<(typeof STATUS_FILTERS)[number], string> = {
  ok: "OK",
  error: "Failed or lost",
  failed: "Failed",
  stopped: "Stopped",
  lost: "Lost",
};
const FLAGS: Record<(typeof FLAG_FILTERS)[number], string> = {
  estimated: "Estimated",
  overrun: "Over its hold",
  client_left: "Client left",
  bulk: "Bulk lane",
  batch: "Batch",
  own_key: "Own key",
  cache_hit: "Response cache hit",
  translated: "Translated",
  capped: "Output capped",
  inconsistent_usage: "Inconsistent usage",
  unpriced_usage: "Unpriced usage",
};

export interface Filters {
  /** Those that this page offers. */
  names: FilterName[];
  values: FilterValues;
  /** The words for the values of a filter that is chosen from a list. */
  choices: Partial<Record<FilterName, Record<string, string>>>;
  search: string;
  set: (values: FilterValues & { search?: string }) => void;
  clear: () => void;
}

/** The filters in the address. `tenant` is the page's own, if it has one. */
export function useFilters(tenant: string | undefined): Filters {
  const [address, set] = useQueryStates(PARAMETERS, { history: "push" });
  const inPortal = useInPortal();
  const names = NAMES.filter(
    (name) => name !== (tenant ? "tenant" : "entry") && !(name === "provider" && inPortal),
  );
  const keys = useKeys(tenant ?? (address.tenant || undefined));
  const key =
    keys && Object.fromEntries(keys.map(({ id, name, hint }) => [id, hint ? `${name} …${hint}` : name]));
  return {
    names,
    values: Object.fromEntries(names.flatMap((name) => (address[name] ? [[name, address[name]]] : []))),
    choices: { status: STATUSES, flag: FLAGS, key },
    search: address.search!,
    set: (values) => void set(values, { history: "search" in values ? "replace" : "push" }),
    clear: () => void set(null),
  };
}
