import { CAUSES, type Cause } from "@/lib/contracts/explain";
import type { PriceSheet } from "@/lib/contracts/documents";
import { abs, sumOf, type Nanos } from "@/lib/core/money";
import { TOKEN_TOTALS, type TokenTotal } from "@/lib/core/usage";
import { markedUp, PARTS_PER_NANO, unitPricesOf } from "@/lib/pricing/unit-prices";
import { mapPair, type Pair } from "./periods";

// The method is set out in docs/explaining.md.

/** Billed calls of one model in one period, all at the same rates and markup. */
export interface Lot extends Record<TokenTotal, bigint> {
  /** A model on the tenant's own key counts as another. */
  product: string;
  sheet: PriceSheet;
  markupPercent: string;
  calls: bigint;
  charge: Nanos;
  observedCharge: Nanos;
}

export const PROMPT = ["input", "cacheRead", "cacheWrite", "cacheWriteLong"] as const;
const ANSWER = ["output", "reasoning"] as const;
/** The fixed-point scale of every factor: so fine that all that is lost is far below a nano-dollar. */
const UNIT = PARTS_PER_NANO;
/** Each call's charge is rounded, and the steps before `rates` can magnify that by a change of markup. */
const ROUNDING_PER_CALL = 10n;

type PerClass = Record<TokenTotal, bigint>;

/** What one product's charge is made of. Undefined where its period has nothing to tell it from. */
interface Factors {
  /** Of all billed calls. */
  modelMix: bigint;
  /** Tokens for each call. */
  promptSize?: bigint;
  answerSize?: PerClass;
  /** Each class's share of the prompts. */
  cacheHits?: PerClass;
  /** For each call and before the markup, what was charged beyond its tokens at the base rates. */
  extras?: bigint;
  rates?: { perToken: PerClass; markup: bigint };
}
const FACTORS = ["modelMix", "promptSize", "answerSize", "cacheHits", "extras", "rates"] as const;

function perClass(valueOf: (name: TokenTotal) => bigint): PerClass {
  return Object.fromEntries(TOKEN_TOTALS.map((name) => [name, valueOf(name)])) as PerClass;
}

/** For one token of each class, outside any long-context tier, mode or time of day, in parts of a nano-dollar. */
export function baseRatesOf({ sheet, markupPercent }: Pick<Lot, "sheet" | "markupPercent">): PerClass {
  return unitPricesOf(sheet, markupPercent, [], undefined).at(-1)!.parts;
}

function factorsOf(lots: Lot[], allCalls: bigint): Factors {
  const calls = sumOf(lots, (lot) => lot.calls);
  if (calls === 0n) return { modelMix: 0n };
  const rated = lots.map((lot) => ({ ...lot, base: baseRatesOf(lot) }));
  const tokens = perClass((name) => sumOf(lots, (lot) => lot[name]));
  const prompt = sumOf(PROMPT, (name) => tokens[name]);
  const markups = sumOf(lots, (lot) => lot.calls * markedUp(lot.markupPercent));
  const atBase = perClass((name) => sumOf(rated, (lot) => lot[name] * lot.base[name]));
  const beyond =
    sumOf(lots, (lot) => lot.charge + lot.observedCharge) * UNIT -
    sumOf(TOKEN_TOTALS, (name) => atBase[name]);
  return {
    modelMix: (calls * UNIT) / allCalls,
    promptSize: (prompt * UNIT) / calls,
    answerSize: perClass((name) => (tokens[name] * UNIT) / calls),
    ...(prompt > 0n && { cacheHits: perClass((name) => (tokens[name] * UNIT) / prompt) }),
    ...(markups > 0n && { extras: (beyond * UNIT) / markups }),
    rates: {
      perToken: perClass((name) =>
        tokens[name] > 0n
          ? atBase[name] / tokens[name]
          : sumOf(rated, (lot) => lot.calls * lot.base[name]) / calls,
      ),
      markup: markups / calls,
    },
  };
}

/** What a product adds to the charge of the average call, in parts of a nano-dollar. */
function partOfCall({ modelMix, promptSize, answerSize, cacheHits, extras = 0n, rates }: Factors): bigint {
  const { perToken, markup } = rates!;
  const promptRate = cacheHits ? sumOf(PROMPT, (name) => cacheHits[name] * perToken[name]) / UNIT : 0n;
  const answer = sumOf(ANSWER, (name) => answerSize![name] * perToken[name]);
  return (modelMix * (promptSize! * promptRate + answer + extras * markup)) / UNIT ** 2n;
}

function nearestNano(parts: bigint): Nanos {
  return (parts + (parts < 0n ? -UNIT : UNIT) / 2n) / UNIT;
}

/** The spend as it was, then with this period's volume, and then as each further factor becomes this period's. */
function stagesOf(lots: Pair<Lot[]>, calls: Pair<bigint>): Nanos[] {
  const products = [...new Set([...lots.before, ...lots.now].map(({ product }) => product))].map(
    (product) => {
      const own = mapPair(lots, (side) => side.filter((lot) => lot.product === product));
      const [before, now] = [factorsOf(own.before, calls.before), factorsOf(own.now, calls.now)];
      // A model that is new, or gone, is taken to have been the same in all but its share.
      return { before: { ...now, ...before }, now: { ...before, ...now } };
    },
  );
  const spendAt = (count: bigint, replaced: number): Nanos =>
    nearestNano(
      count *
        sumOf(products, ({ before, now }) =>
          partOfCall({
            ...before,
            ...Object.fromEntries(FACTORS.slice(0, replaced).map((name) => [name, now[name]])),
          }),
        ),
    );
  return [
    spendAt(calls.before, 0),
    spendAt(calls.now, 0),
    ...FACTORS.map((_name, index) => spendAt(calls.now, index + 1)),
  ];
}

/** Splits the change in charge. The parts sum to it exactly. */
export function splitChange(lots: Pair<Lot[]>): Record<Cause, Nanos> {
  const total = (name: "calls" | "charge" | "observedCharge"): Pair<bigint> =>
    mapPair(lots, (side) => sumOf(side, (lot) => lot[name]));
  const [calls, charge, observed] = [total("calls"), total("charge"), total("observedCharge")];
  const causes = Object.fromEntries(CAUSES.map((cause) => [cause, 0n])) as Record<Cause, Nanos>;
  causes.observed = observed.before - observed.now;
  if (calls.before === 0n || calls.now === 0n)
    return { ...causes, volume: charge.now - charge.before - causes.observed };

  const stages = stagesOf(lots, calls);
  const steps = ["volume", ...FACTORS] as const;
  steps.forEach((cause, index) => (causes[cause] = stages[index + 1]! - stages[index]!));
  const rounding = causes.extras;
  if (abs(rounding) > ROUNDING_PER_CALL * calls.now) return causes;
  const largest = steps.reduce((a, b) => (abs(causes[b]) > abs(causes[a]) ? b : a));
  causes.extras = 0n;
  causes[largest] += rounding;
  return causes;
}
