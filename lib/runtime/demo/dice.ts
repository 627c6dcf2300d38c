import { hash } from "node:crypto";

/** Seeded chance: the same words give the same throws. */
export class Dice {
  private state: number;

  constructor(...seed: (string | number)[]) {
    this.state = hash("sha256", seed.join(" "), "buffer").readUInt32BE() | 1;
  }

  /** Above 0 and below 1. */
  next(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** Earlier items come up more often. */
  favour<T>(items: readonly T[]): T {
    return items[Math.floor(this.next() ** 1.8 * items.length)]!;
  }

  /** With a long tail, as sizes and latencies have, which ends at six times the median. */
  around(median: number, spread = 0.5): number {
    const normal = Math.sqrt(-2 * Math.log(this.next())) * Math.cos(2 * Math.PI * this.next());
    return median * Math.min(6, Math.exp(spread * normal));
  }

  /** A whole number that averages `mean`. */
  count(mean: number): number {
    return Math.floor(mean + this.next());
  }

  hex(length: number): string {
    let digits = "";
    while (digits.length < length) digits += (this.next() * 2 ** 32).toString(16).padStart(8, "0");
    return digits.slice(0, length);
  }
}
