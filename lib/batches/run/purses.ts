import { readSpends, readTenantState } from "@/lib/admission/state";
import { least, parseDecimal, type Nanos } from "@/lib/core/money";
import { budgetsFor } from "@/lib/gateway/budgets";
import { spenderOf } from "@/lib/gateway/hold";
import type { Quote } from "@/lib/gateway/quote";
import { redis } from "@/lib/stores/redis";
import type { LineCall } from "./turn";

/** Money may stay held for a day, so this much of the credit and of each budget is left for live calls. */
const KEPT_FREE_PERCENT = 25n;
const CREDIT = "";

export interface QuotedLine extends LineCall {
  quote: Quote;
}

/** What lines at providers may still hold of the credit, or of one budget. */
interface Purse {
  room: Nanos;
  /** The room, spread over the lines that are likely to draw on it. */
  allowance: Nanos;
}

const budgetsOf = ({ call, order, quote }: QuotedLine): [string, number][] =>
  budgetsFor(quote.caller, spenderOf(order, quote), call.startMs);

/** By the name of the spend. `page` stands for all the `linesLeft`. */
async function readPurses(page: QuotedLine[], linesLeft: number): Promise<Map<string, Purse>> {
  const purseOf = (left: Nanos, held: Nanos, lines: number): Purse => {
    const room = (left * (100n - KEPT_FREE_PERCENT)) / 100n - held;
    return { room, allowance: room / BigInt(Math.ceil((linesLeft * lines) / page.length)) };
  };
  const budgets = new Map<string, { amount: number; lines: number }>();
  for (const [name, amount] of page.flatMap(budgetsOf))
    budgets.set(name, { amount, lines: (budgets.get(name)?.lines ?? 0) + 1 });
  const { tenant, terms } = page[0]!.quote.caller;
  const [{ booked, unbooked, held }, spends] = await Promise.all([
    readTenantState(await redis(), tenant.id),
    readSpends(await redis(), [...budgets.keys()]),
  ]);
  const credit = booked - unbooked + parseDecimal(terms.creditLimit);
  const purses = new Map([[CREDIT, purseOf(credit, held, page.length)]]);
  [...budgets].forEach(([name, { amount, lines }], index) =>
    purses.set(name, purseOf(BigInt(amount) - spends[index]!.spent, spends[index]!.held, lines)),
  );
  return purses;
}

/** Gives the page's lines their allowances, and says how many of them, from the first, there is room to hold. */
export async function allot(page: QuotedLine[], linesLeft: number): Promise<number> {
  const purses = await readPurses(page, Math.max(1, linesLeft));
  for (const [index, line] of page.entries()) {
    const drawn = [CREDIT, ...budgetsOf(line).map(([name]) => name)].map((name) => purses.get(name)!);
    const allowance = drawn.map((purse) => purse.allowance).reduce(least);
    line.order.providerBatch = { allowance };
    if (line.quote.caller.observe) continue;
    const { hold } = line.quote.firstBid(allowance);
    if (drawn.some(({ room }) => hold > room && hold > 0n)) return index;
    for (const purse of drawn) purse.room -= hold;
  }
  return page.length;
}
