type Bound = { atLeast: number } | { atMost: number } | { under: number };

export const rounded = (value: number, decimals = 0): number => Number(value.toFixed(decimals));

function judge(figure: number, bound: Bound): [words: string, limit: number, met: boolean] {
  if ("atLeast" in bound) return ["at least", bound.atLeast, figure >= bound.atLeast];
  if ("atMost" in bound) return ["at most", bound.atMost, figure <= bound.atMost];
  return ["under", bound.under, figure < bound.under];
}

/** One line, which begins with the verdict. */
export function printTarget(what: string, figure: number, bound: Bound): void {
  const [words, limit, met] = judge(figure, bound);
  const verdict = met && Number.isFinite(figure) ? "MET" : "MISSED";
  console.log(`${verdict}: ${what}: ${rounded(figure, 2)} (target: ${words} ${rounded(limit, 2)})`);
}
