import type { Itemisation, LineAmount } from "@/lib/contracts/calls";
import { isTokenClass, type Usage } from "@/lib/core/usage";
import type { Line, Tariff } from "./tariff";
import { formatParts, unitsPerPrice } from "./unit-prices";

function amountOf({ usageClass, quantity, unitParts, prices, unpriced }: Line): LineAmount {
  // A fee is the same in every tier and mode, and at any time of day.
  const { over = -1, modes = [], span } = isTokenClass(usageClass) ? prices : {};
  return {
    unitPrice: formatParts(unitParts * BigInt(unitsPerPrice(usageClass))),
    tier: over < 0 ? null : over,
    modes,
    timeOfDay: span ? `${span.from}-${span.to}` : null,
    unpriced,
    amount: formatParts(unitParts * BigInt(quantity)),
  };
}

/** A call's lines, each with what it cost and what it is charged. */
export function itemise(usage: Usage, startMs: number, prices: Tariff, rates: Tariff): Itemisation["lines"] {
  const charged = rates.linesOf(usage, startMs);
  const indexes = new Map(usage.iterations.map((iteration, index) => [iteration, index]));
  return prices.linesOf(usage, startMs).map((line, index) => ({
    iteration: indexes.get(line.iteration)!,
    class: line.usageClass,
    quantity: line.quantity,
    per: unitsPerPrice(line.usageClass),
    cost: amountOf(line),
    charge: amountOf(charged[index]!),
  }));
}
