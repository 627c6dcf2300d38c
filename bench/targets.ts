type Bound = { atLeast: number } | { atMost: number } | { under: number };

export const rounded = (value: number, decimals = 0): number => Number(value.toFixed(decimals));

function judge(figure: number, bound: Bound): [words: string, limit: number, met: boolean] {
  if ("atLeast" in bound) return ["at least", bound.atLeast, figure >= bound.atLeast];
  if ("atMost" in bound) return ["at most", bound.atMost, figure <= bound.atMost];
  return ["under", bound.under, figure < bound.under];
}

export interface Verdict {
  what: string;
  figure: number;
  /** Such as "at least 10". */
  target: string;
  met: boolean;
  /** 1 is just met. */
  reached: number;
}

const verdicts: Verdict[] = [];

/** The verdicts that `measure` prints, in order. */
export async function verdictsOf(measure: () => Promise<void>): Promise<Verdict[]> {
  verdicts.length = 0;
  await measure();
  return [...verdicts];
}

/** One line, which begins with the verdict. */
export function printTarget(what: string, figure: number, bound: Bound): void {
  const [words, limit, within] = judge(figure, bound);
  const [met, target] = [within && Number.isFinite(figure), `${words} ${rounded(limit, 2)}`];
  verdicts.push({ what, figure, target, met, reached: "atLeast" in bound ? figure / limit : limit / figure });
  console.log(`${met ? "MET" : "MISSED"}: ${what}: ${rounded(figure, 2)} (target: ${target})`);
}
