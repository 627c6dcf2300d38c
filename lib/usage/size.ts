import type { UsageRanking } from "@/lib/contracts/usage";
import { SPENDING, type Sums } from "./sums";

/** Puts calls below the smallest difference in spend, to order what is free. */
export const SPEND_WEIGHT = 10n ** 12n;

/** Puts any spend below one error or refusal, to order those that have equally many. */
export const MISHAP_WEIGHT = 10n ** 36n;

export const WEIGHED = [
  ...SPENDING,
  "errors",
  "tenant429s",
  "capacity429s",
  "provider429s",
  "wouldBeRefusals",
] as const;
export type Weighed = Pick<Sums, (typeof WEIGHED)[number]>;

const MISHAPS: Record<UsageRanking, (keyof Weighed)[]> = {
  charge: [],
  errors: ["errors"],
  "429s": ["tenant429s", "capacity429s", "provider429s"],
  wouldBeRefusals: ["wouldBeRefusals"],
};

export function weightsOf(ranking: UsageRanking): [keyof Weighed, bigint][] {
  return [
    ...MISHAPS[ranking].map((name): [keyof Weighed, bigint] => [name, MISHAP_WEIGHT]),
    ["charge", SPEND_WEIGHT],
    ["observedCharge", SPEND_WEIGHT],
    ["calls", 1n],
  ];
}

/** One number to order slices by. */
export function sizeOf(sums: Weighed, ranking: UsageRanking): bigint {
  return weightsOf(ranking).reduce((size, [name, weight]) => size + sums[name] * weight, 0n);
}
