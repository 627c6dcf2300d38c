import type { ModelPrices, PriceSheet } from "@/lib/contracts/documents";
import { FEES, modesOf } from "@/lib/contracts/sheets";
import { divideHalfUp, type Nanos } from "@/lib/core/money";
import {
  inputTokens,
  isTokenClass,
  tokensOf,
  type Iteration,
  type Mode,
  type Needs,
  type Usage,
  type UsageClass,
} from "@/lib/core/usage";
import { PARTS_PER_NANO, spanAt, unitPricesOf, type UnitPrices } from "./unit-prices";

/** One class of one iteration: quantity x unit price. */
export interface Line {
  iteration: Iteration;
  usageClass: UsageClass;
  quantity: number;
  /** Exact, in parts of a nano-dollar. Zero for a free iteration. */
  unitParts: bigint;
  prices: UnitPrices;
  /** Its class, its model or one of the call's modes has no price of its own. */
  unpriced: boolean;
}

interface Priced {
  amount: Nanos;
  /** Some line is unpriced, so the amount may not be what the provider bills. */
  unpriced: boolean;
}

/** A time that falls in no span of the day. */
const ANY_TIME = -1;

export const kindOf = (mode: Mode): string => mode.slice(0, mode.indexOf(":"));

/** A price sheet with a markup, ready to price calls. Holds, charges and their explanations all come from here. */
export class Tariff {
  private readonly compiled = new Map<string, UnitPrices[]>();
  private readonly otherModels = new Map<string | undefined, ModelPrices>();

  constructor(
    readonly sheet: PriceSheet,
    private readonly markupPercent = "0",
  ) {
    // A search costs the same whichever model asks for it, unless that model's prices say otherwise.
    const fees = Object.fromEntries(FEES.map((name) => [name, sheet[name]]));
    for (const [name, prices] of Object.entries(sheet.otherModels ?? {}))
      this.otherModels.set(name, { ...fees, ...prices });
  }

  /** Those of `modes` that have a price for `model`. */
  pricedModes(model: string | undefined, modes: readonly Mode[]): Mode[] {
    if (modes.length === 0) return [];
    const priced = modesOf(this.otherModels.get(model) ?? this.sheet);
    return modes.filter((mode) => priced[mode]);
  }

  /**
   * Every tier, highest first. An unknown model is priced as the one called, and an unknown mode as none.
   * Of two modes of one kind, the first counts.
   */
  tiersFor(model: string | undefined, modes: readonly Mode[], startMs: number): UnitPrices[] {
    const other = this.otherModels.get(model);
    const prices = other ?? this.sheet;
    const known = this.pricedModes(model, modes).filter(
      (mode, index, all) => all.findIndex((each) => kindOf(each) === kindOf(mode)) === index,
    );
    const span = spanAt(prices, startMs);
    const name =
      other || span || known.length > 0 ? `${span?.from} ${known.join()} ${other ? model : ""}` : "";
    let tiers = this.compiled.get(name);
    if (!tiers) this.compiled.set(name, (tiers = unitPricesOf(prices, this.markupPercent, known, span)));
    return tiers;
  }

  /** Which lines there are, and their order, depends on the usage alone. */
  linesOf({ iterations, modes }: Usage, startMs: number): Line[] {
    const lines: Line[] = [];
    for (const iteration of iterations) {
      const { model, counts, free } = iteration;
      const tiers = this.tiersFor(model, modes, startMs);
      const prompt = tiers.length > 1 ? inputTokens(tokensOf([iteration])) : 0;
      const prices = tiers.find((tier) => prompt > tier.over)!;
      const doubtful =
        prices.clash !== undefined ||
        modes.some((mode) => !prices.modes.includes(mode)) ||
        (model !== undefined && !this.otherModels.has(model));
      for (const name in counts) {
        const usageClass = name as UsageClass;
        const quantity = counts[usageClass];
        if (!quantity) continue;
        const unpriced = !free && (prices.unpriced.includes(usageClass) || (doubtful && isTokenClass(name)));
        const unitParts = free ? 0n : prices.parts[usageClass];
        lines.push({ iteration, usageClass, quantity, unitParts, prices, unpriced });
      }
    }
    return lines;
  }

  /** Exact until its one rounding, half up. */
  price(usage: Usage, startMs: number): Priced {
    let parts = 0n;
    let unpriced = false;
    for (const line of this.linesOf(usage, startMs)) {
      parts += BigInt(line.quantity) * line.unitParts;
      unpriced ||= line.unpriced;
    }
    return { amount: divideHalfUp(parts, PARTS_PER_NANO), unpriced };
  }

  /** The first thing that a request needs and this sheet has no price for. */
  lacks({ classes, modes, otherModels }: Needs): string | undefined {
    const model = otherModels.find((name) => !this.otherModels.has(name));
    const base = this.tiersFor(undefined, modes, ANY_TIME).at(-1)!;
    return (
      classes.find((name) => base.unpriced.includes(name)) ??
      modes.find((mode) => !modesOf(this.sheet)[mode]) ??
      base.clash ??
      (model && `the model ${model}`)
    );
  }
}
