import type { Gap } from "@/lib/contracts/bills";
import { DOLLARS } from "@/lib/core/amounts";
import { abs, divideHalfUp, formatDecimal, least, ONE, sumOf, type Nanos } from "@/lib/core/money";
import type { Match, Pair } from "./match";

type Cause = Pick<Gap, "kind" | "text" | "impliedPrice" | "bookedPrice"> & {
  amount: Nanos;
  class?: Pair["class"];
};

/** One pair's difference, in four parts that sum to it. */
interface Split {
  pair: Pair;
  rounding: Nanos;
  price: Nanos;
  /** For tokens that only one side has. */
  volume: Nanos;
  /** The bill does not count the tokens. */
  vague: Nanos;
}

export const CENT = ONE / 100n;
const MILLION = 1_000_000n;
const PRICE_STEP = ONE / 100_000n;

const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

/** A bill in whole cents may have been rounded to them. Sluice rounds each call to a nano-dollar. */
function slackOf({ billed }: Pair, { calls }: Match): Nanos {
  return (billed !== 0n && billed % CENT === 0n ? CENT : 1000n) + BigInt(calls);
}

function split(pair: Pair, match: Match): Split {
  const { billed, booked, bookedTokens, lowest, highest } = pair;
  const [gap, slack] = [billed - booked, slackOf(pair, match)];
  const none = { pair, rounding: 0n, price: 0n, volume: 0n, vague: 0n };
  // A class that a bill with counts leaves out had no tokens.
  const absent = billed === 0n && [...match.pairs.values()].some((each) => each.billedTokens !== null);
  const tokens = pair.billedTokens ?? (absent && pair.class !== "tools" ? 0 : null);
  if (abs(gap) < slack && (tokens ?? bookedTokens) === bookedTokens) return { ...none, rounding: gap };
  if (tokens === null || !match.onBill || (tokens === 0 && billed !== 0n)) return { ...none, vague: gap };
  if (tokens === 0 || lowest === null) return { ...none, volume: gap };
  // Long context and modes give one class several prices, and the extra tokens may be at any of them.
  const [low, high] = [lowest, highest].map((price) => (BigInt(tokens - bookedTokens) * price) / MILLION);
  const floor = least(low!, high!);
  if (gap > floor - slack && gap < floor + abs(high! - low!) + slack) return { ...none, volume: gap };
  const price = (billed * BigInt(bookedTokens)) / BigInt(tokens) - booked;
  return { ...none, price, volume: gap - price };
}

function wrongPrice({ pair, price: amount }: Split): Cause {
  const perMillion = (cost: Nanos, tokens: number): string =>
    formatDecimal(divideHalfUp(cost * MILLION, BigInt(Math.max(1, tokens)) * PRICE_STEP) * PRICE_STEP);
  const impliedPrice = perMillion(pair.billed, pair.billedTokens!);
  const bookedPrice = perMillion(pair.booked, pair.bookedTokens);
  const average = pair.lowest === pair.highest ? "" : " on average";
  const text = `The bill implies ${DOLLARS.exact(impliedPrice)} for a million tokens${average}, and Sluice booked ${DOLLARS.exact(bookedPrice)}.`;
  return { kind: "price", amount, class: pair.class, text, impliedPrice, bookedPrice };
}

/** Undefined unless the true cost of the guessed calls, from nothing to their holds, can account for all of it. */
function fromGuesses({ guesses }: Match, amount: Nanos): Cause | undefined {
  const { estimated, lost, guessedCost, worstCost } = guesses;
  if (estimated + lost === 0 || amount < -guessedCost || amount > worstCost - guessedCost) return undefined;
  const calls = [estimated && counted(estimated, "estimated call"), lost && counted(lost, "lost call")];
  const text = `${calls.filter(Boolean).join(" and ")}, booked at ${DOLLARS.brief(guessedCost)} without the provider's usage, can account for this.`;
  return { kind: "estimates", amount, text };
}

function fromVolume(match: Match, splits: Split[]): Cause {
  const amount = sumOf(splits, ({ volume }) => volume);
  const tokens = splits
    .filter(({ volume }) => volume !== 0n)
    .reduce((sum, { pair }) => sum + (pair.billedTokens ?? 0) - pair.bookedTokens, 0);
  const against = sumOf(splits, ({ volume }) => (volume > 0n === amount > 0n ? 0n : abs(volume)));
  if (against > match.guesses.guessedCost + abs(amount) / 100n) {
    const text = "The bill has more tokens than the books in some classes, and fewer in others.";
    return { kind: "unexplained", amount, text };
  }
  const extra = counted(Math.abs(tokens), "token");
  return amount > 0n
    ? { kind: "bypass", amount, text: `The bill has ${extra} that no call through Sluice used.` }
    : { kind: "unbilled", amount, text: `The bill lacks ${extra} that Sluice booked.` };
}

function fromVagueness({ onBill, inBooks, name, pairs }: Match, amount: Nanos): Cause {
  // Vendors bill some tools by time, which no answer reports.
  if (!inBooks && !pairs.has("tools")) {
    const text = `No call through Sluice used ${name ? "this model" : "this provider"} that day.`;
    return { kind: "bypass", amount, text };
  }
  if (!onBill) return { kind: "unbilled", amount, text: "The bill has no amount for these calls." };
  const text = "The bill does not count tokens here, so a wrong price cannot be told from other traffic.";
  return { kind: "unexplained", amount, text };
}

function causesOf(match: Match, renamed: boolean): Cause[] {
  const usage = [...match.pairs.values()].filter((pair) => pair.class !== "adjustment");
  const splits = usage.map((pair) => split(pair, match));
  const [volume, vague] = [sumOf(splits, (each) => each.volume), sumOf(splits, (each) => each.vague)];
  const misnamed: Cause | undefined = renamed
    ? {
        kind: "unexplained",
        amount: volume + vague,
        text: `Only the ${match.onBill ? "bill has" : "books have"} this model, and the other side has one of its own. They may be one model under two names.`,
      }
    : undefined;
  const rest = fromGuesses(match, volume + vague) ?? misnamed;
  return [
    ...splits.filter(({ price }) => price !== 0n).map(wrongPrice),
    ...(rest ? [rest] : [fromVolume(match, splits), fromVagueness(match, vague)]),
    { kind: "rounding", amount: sumOf(splits, (each) => each.rounding), text: "" },
    {
      kind: "adjustment",
      amount: match.pairs.get("adjustment")?.billed ?? 0n,
      text: "The bill has credits, discounts or taxes, which belong to no call.",
    },
  ];
}

/** Largest first. The amounts sum to the day's billed less its booked. */
export function explainGaps(matches: Match[]): Gap[] {
  const isAlone = (match: Match): boolean => match.name !== "" && match.onBill !== match.inBooks;
  const hasCost = (match: Match): boolean => [...match.pairs.values()].some(({ booked }) => booked > 0n);
  const alone = matches.filter(isAlone);
  const mayBeRenamed = alone.some(({ onBill }) => onBill) && alone.some(hasCost);
  const all = matches.flatMap((match) =>
    causesOf(match, mayBeRenamed && isAlone(match)).map((cause) => ({
      ...cause,
      providerModel: match.name || null,
      models: [...match.models].sort(),
    })),
  );
  const rounding: (typeof all)[number] = {
    kind: "rounding",
    amount: sumOf(all, ({ kind, amount }) => (kind === "rounding" ? amount : 0n)),
    text: "The bill and the books round at different steps.",
    providerModel: null,
    models: [],
  };
  return [...all.filter(({ kind }) => kind !== "rounding"), rounding]
    .filter(({ amount }) => amount !== 0n)
    .sort((a, b) => Number(abs(b.amount) - abs(a.amount)))
    .map((cause) => ({ ...cause, class: cause.class || null, amount: formatDecimal(cause.amount) }));
}
