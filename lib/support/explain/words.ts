import { DateTime } from "luxon";
import type { Money } from "@/lib/core/amounts";
import type { Period } from "@/lib/usage/grains";

const PERCENT = new Intl.NumberFormat("en-US", { style: "percent" });
const LIST = new Intl.ListFormat("en-GB");

export const count = (number: number | bigint, noun: string): string =>
  `${number.toLocaleString("en-US")} ${noun}${Number(number) === 1 ? "" : "s"}`;
export const percent = (fraction: number): string => PERCENT.format(fraction);
export const listOf = (items: string[]): string => LIST.format(items);

/** Writes times and amounts as one tenant reads them. */
export class Words {
  constructor(
    readonly money: Money,
    private readonly zone: string,
  ) {}

  private at(timeMs: number): DateTime {
    return DateTime.fromMillis(timeMs, { zone: this.zone, locale: "en-US" });
  }

  day(timeMs: number): string {
    return this.at(timeMs).toFormat("ccc LLL d");
  }

  minute(timeMs: number): string {
    return this.at(timeMs).toFormat("ccc LLL d, HH:mm");
  }

  /** "on Tue Jan 5", "from Tue Jan 5 to Fri Jan 8" or "from Tue Jan 5, 14:00 to 15:00". */
  during({ fromMs, toMs }: Period): string {
    const isMidnight = (timeMs: number): boolean => this.at(timeMs).startOf("day").toMillis() === timeMs;
    const oneDay = this.at(fromMs).hasSame(this.at(toMs - 1), "day");
    if (isMidnight(fromMs) && isMidnight(toMs))
      return oneDay ? `on ${this.day(fromMs)}` : `from ${this.day(fromMs)} to ${this.day(toMs - 1)}`;
    return `from ${this.minute(fromMs)} to ${oneDay ? this.at(toMs).toFormat("HH:mm") : this.minute(toMs)}`;
  }
}
