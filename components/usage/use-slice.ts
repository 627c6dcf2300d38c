import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { USAGE_RANKINGS, USAGE_SPLITS, type UsageRanking, type UsageSplit } from "@/lib/contracts/usage";
import { type Filters, useScope } from "./use-scope";

const PARAMETERS = {
  split: parseAsStringLiteral(USAGE_SPLITS),
  rank: parseAsStringLiteral(USAGE_RANKINGS).withDefault("charge"),
  tenant: parseAsString,
  model: parseAsString,
  key: parseAsString,
  provider: parseAsString,
  tag: parseAsString,
  endUser: parseAsString,
};
const NO_FILTER = { model: null, key: null, provider: null, tag: null, endUser: null };

export interface SliceState {
  filters: Filters;
  /** What can still be split by. Nothing while a filter other than the tenant is set. */
  splits: UsageSplit[];
  split?: UsageSplit;
  setSplit: (split: UsageSplit | null) => void;
  /** Empty without a split. */
  rankings: UsageRanking[];
  rank: UsageRanking;
  setRank: (rank: UsageRanking) => void;
  /** A filter other than the tenant takes the place of the one before. */
  addFilters: (filters: Filters) => void;
  removeFilter: (name: UsageSplit) => void;
}

/**
 * The split and the filters in the address. Usage is kept by tenant and one more thing, so a filter
 * suspends the split, which returns when the filter is removed.
 */
export function useSlice(): SliceState {
  const { splits: offered } = useScope();
  const [address, set] = useQueryStates(PARAMETERS, { history: "push" });
  const tenant = offered.includes("tenant") && address.tenant;
  const filtered = offered.find((name) => name !== "tenant" && address[name]);
  const splits = filtered ? [] : offered.filter((name) => !(tenant && name === "tenant"));
  // One tenant chosen from a split by tenant is shown by model.
  const wanted = tenant && address.split === "tenant" ? "model" : address.split;
  const split = splits.find((name) => name === wanted);
  // A refusal is counted for its tenant alone.
  const rankings = USAGE_RANKINGS.filter(
    (name) => split && (split === "tenant" || name === "charge" || name === "errors"),
  );
  return {
    filters: { ...(tenant && { tenant }), ...(filtered && { [filtered]: address[filtered] }) },
    splits,
    split,
    rankings,
    rank: rankings.includes(address.rank) ? address.rank : "charge",
    setRank: (rank) => void set({ rank }),
    setSplit: (split) => void set({ split }),
    addFilters: (filters) =>
      void set({ ...(Object.keys(filters).some((name) => name in NO_FILTER) && NO_FILTER), ...filters }),
    removeFilter: (name) => void set(name === "tenant" ? { tenant: null } : NO_FILTER),
  };
}
