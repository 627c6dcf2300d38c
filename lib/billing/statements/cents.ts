import { ONE, type Nanos } from "@/lib/core/money";

const CENT = ONE / 100n;

const aboveCent = (amount: Nanos): Nanos => ((amount % CENT) + CENT) % CENT;
const roundDown = (amount: Nanos): Nanos => amount - aboveCent(amount);

/** Halves always go up, so the errors of two balances differ by less than a cent. */
export function roundToCent(amount: Nanos): Nanos {
  return roundDown(amount + CENT / 2n);
}

/**
 * Rounds each line up or down, so that together they lead from the rounded opening to the rounded closing.
 * Those that are nearest to the cent above go up.
 */
export function roundLines(opening: Nanos, lines: Nanos[]): Nanos[] {
  const rounded = lines.map(roundDown);
  const closing = lines.reduce((sum, line) => sum + line, opening);
  const short = rounded.reduce((rest, line) => rest - line, roundToCent(closing) - roundToCent(opening));
  const nearestFirst = [...lines.keys()].sort((a, b) => Number(aboveCent(lines[b]!) - aboveCent(lines[a]!)));
  for (const index of nearestFirst.slice(0, Number(short / CENT))) rounded[index]! += CENT;
  return rounded;
}
