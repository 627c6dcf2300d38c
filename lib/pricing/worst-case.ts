import { divideHalfUp, type Nanos } from "@/lib/core/money";
import { isTokenClass, TOKEN_CLASSES, type Mode, type Needs, type TokenClass } from "@/lib/core/usage";
import { kindOf, type Tariff } from "./tariff";
import { PARTS_PER_NANO } from "./unit-prices";

/** Providers use their cache unasked, and an image model needs no asking either. */
const ALWAYS_POSSIBLE: TokenClass[] = [
  "input",
  "imageInput",
  "cacheRead",
  "imageCacheRead",
  "cacheWrite",
  "output",
  "imageOutput",
];
const UNSEEN_INPUT: TokenClass[] = ["audioInput", "videoInput"];

interface Bound {
  inputTokens: number;
  /** The body does not show all of the input, which may therefore be of any kind. */
  unseenInput: boolean;
  needs: Needs;
  startMs: number;
}

const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** Every way to have at most one mode of each kind. A mode that was asked for is not always served. */
function combinationsOf(modes: Mode[]): Mode[][] {
  let combinations: Mode[][] = [[]];
  for (const mode of modes) {
    const open = combinations.filter((each) => !each.some((other) => kindOf(other) === kindOf(mode)));
    combinations = [...combinations, ...open.map((each) => [...each, mode])];
  }
  return combinations;
}

/** The most that a call can come to, for any amount of output: every token at the dearest price that it could get. */
export class WorstCase {
  private inputParts = 0n;
  private feeParts = 0n;
  private partsPerOutputToken = 0n;

  constructor(tariff: Tariff, { inputTokens, unseenInput, needs, startMs }: Bound) {
    const possibleModes = [...new Set([...needs.modes, ...needs.possibleModes])];
    const classes = [...ALWAYS_POSSIBLE, ...needs.classes, ...(unseenInput ? UNSEEN_INPUT : [])];
    if (classes.includes("audioInput")) classes.push("audioCacheRead");
    const models = [undefined, ...needs.otherModels];

    // Another model may read the whole prompt and write a whole answer of its own.
    for (const model of models) {
      let [input, output] = [0n, 0n];
      for (const modes of combinationsOf(tariff.pricedModes(model, possibleModes))) {
        for (const { over, parts } of tariff.tiersFor(model, modes, startMs)) {
          if (over >= inputTokens) continue;
          for (const name of classes) {
            if (!isTokenClass(name)) continue;
            if (TOKEN_CLASSES[name] === "output") output = larger(output, parts[name]);
            else input = larger(input, parts[name]);
          }
        }
      }
      this.inputParts += input * BigInt(inputTokens);
      this.partsPerOutputToken += output;
    }
    // Nothing bounds the uses of a hosted tool, so one is held.
    for (const name of needs.classes) {
      if (isTokenClass(name)) continue;
      const uses = name === "cacheStorage" ? Math.ceil(inputTokens * (needs.storageHours ?? 0)) : 1;
      const fees = models.map((model) => tariff.tiersFor(model, [], startMs)[0]!.parts[name]);
      this.feeParts += BigInt(uses) * fees.reduce(larger);
    }
  }

  holdFor(outputTokens: number): Nanos {
    const parts = this.inputParts + this.feeParts + this.partsPerOutputToken * BigInt(outputTokens);
    return divideHalfUp(parts, PARTS_PER_NANO);
  }

  /** The most output whose hold fits `budget`: -1 if even the input does not, Infinity if output is free. */
  outputWithin(budget: Nanos): number {
    const mostThatRoundsToBudget = budget * PARTS_PER_NANO + PARTS_PER_NANO / 2n - 1n;
    const left = mostThatRoundsToBudget - this.inputParts - this.feeParts;
    if (left < 0n) return -1;
    if (this.partsPerOutputToken === 0n) return Infinity;
    return Math.min(Number(left / this.partsPerOutputToken), Number.MAX_SAFE_INTEGER);
  }
}
