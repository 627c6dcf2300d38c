import { least, type Nanos } from "@/lib/core/money";
import type { ProviderCost } from "@/lib/usage/provider-costs";
import { modelKey, type BillLine, type Item } from "./lines";

/** Both sides of one class of one model. */
export interface Pair {
  class: Item["class"];
  billed: Nanos;
  booked: Nanos;
  billedTokens: number | null;
  bookedTokens: number;
  /** The range of the prices that were booked, for a million tokens. */
  lowest: Nanos | null;
  highest: Nanos;
}

/** One of the provider's models, or with an empty name whatever the bill does not tell apart. */
export interface Match {
  name: string;
  /** Ours, whose calls it served. */
  models: Set<string>;
  pairs: Map<Item["class"], Pair>;
  calls: number;
  onBill: boolean;
  inBooks: boolean;
  guesses: Pick<ProviderCost, "estimated" | "lost" | "guessedCost" | "worstCost">;
}

const isUsage = (line: Item): boolean => line.class !== "tools" && line.class !== "adjustment";

/** Says where a line of either side is compared: as finely as the bill has money for. */
function placer(bill: BillLine[]): (item: Item) => Item {
  const paid = bill.filter(({ amount }) => amount !== 0n);
  const places = new Set(paid.map((line) => `${line.class}/${modelKey(line.model)}`));
  const models = new Set(paid.filter(isUsage).map(({ model }) => modelKey(model)));
  const billsTools = paid.some((line) => line.class === "tools");
  return (item) => {
    if (item.class === "adjustment" || (item.class === "tools" && billsTools)) return { ...item, model: "" };
    const model = models.has("") && !models.has(modelKey(item.model)) ? "" : item.model;
    const has = (name: Item["class"]): boolean => places.has(`${name}/${modelKey(model)}`);
    if (has("")) return { model, class: "" };
    const asShort = item.class === "cacheWriteLong" && !has("cacheWriteLong") && has("cacheWrite");
    return { model, class: asShort ? "cacheWrite" : item.class };
  };
}

/** Sets a day's bill beside its booked costs. Every amount of both lands in exactly one pair. */
export function matchDay(bill: BillLine[], costs: ProviderCost[]): Match[] {
  const place = placer(bill);
  const matches = new Map<string, Match>();
  function matchOf({ model: name }: Item): Match {
    const guesses = { estimated: 0, lost: 0, guessedCost: 0n, worstCost: 0n };
    const fresh: Match = {
      name,
      models: new Set(),
      pairs: new Map(),
      calls: 0,
      onBill: false,
      inBooks: false,
      guesses,
    };
    const key = modelKey(name);
    return matches.get(key) ?? matches.set(key, fresh).get(key)!;
  }
  function pairOf({ pairs }: Match, { class: name }: Item): Pair {
    const fresh = { billed: 0n, booked: 0n, billedTokens: null, bookedTokens: 0, lowest: null, highest: 0n };
    return pairs.get(name) ?? pairs.set(name, { class: name, ...fresh }).get(name)!;
  }

  for (const cost of costs) {
    if (cost.cost === 0n && cost.quantity === 0 && cost.calls === 0) continue;
    const item = place({ model: cost.providerModel, class: cost.class });
    const match = matchOf(item);
    match.inBooks = true;
    match.calls += cost.calls;
    match.models.add(cost.model);
    for (const count of ["estimated", "lost"] as const) match.guesses[count] += cost[count];
    for (const amount of ["guessedCost", "worstCost"] as const) match.guesses[amount] += cost[amount];
    if (!cost.class && cost.cost === 0n) continue;
    const pair = pairOf(match, item);
    pair.booked += cost.cost;
    if (cost.lowest === null || cost.highest === null || cost.class === "tools") continue;
    pair.bookedTokens += cost.quantity;
    pair.lowest = least(pair.lowest ?? cost.lowest, cost.lowest);
    if (cost.highest > pair.highest) pair.highest = cost.highest;
  }
  for (const line of bill) {
    const item = place(line);
    const match = matchOf(item);
    const pair = pairOf(match, item);
    match.onBill ||= line.amount !== 0n && line.class !== "adjustment";
    pair.billed += line.amount;
    if (line.tokens !== null && isUsage(line)) pair.billedTokens = (pair.billedTokens ?? 0) + line.tokens;
  }
  return [...matches.values()].sort(
    (a, b) => Number(!a.name) - Number(!b.name) || a.name.localeCompare(b.name),
  );
}
