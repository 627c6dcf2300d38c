import type { BillClass } from "@/lib/core/bills";
import { abs, divideHalfUp, type Nanos } from "@/lib/core/money";
import { cleanText } from "@/lib/core/text";

/** What a bill is for. Either part is empty where the bill does not say. */
export interface Item {
  model: string;
  class: BillClass | "";
}

export interface BillLine extends Item {
  amount: Nanos;
  /** Null where the bill does not count them. */
  tokens: number | null;
}

/** Vendors write amounts finer than a nano-dollar, so rows are added up in billionths of one. */
const FINE_DIGITS = 18;
const FINE_PER_NANO = 10n ** 9n;
export const DECIMAL = /^(-?)(\d{1,40})(?:\.(\d{1,80}))?(?:e([+-]?\d{1,4}))?$/i;
export const LARGEST_AMOUNT = 10n ** BigInt(FINE_DIGITS + 9);

/** Reads text that fits DECIMAL, to 18 decimals of a dollar. */
export function fineAmount(text: string, unit: "dollars" | "cents"): bigint {
  const [, sign, whole, fraction = "", power = "0"] = DECIMAL.exec(text)!;
  const shift = FINE_DIGITS - fraction.length + Number(power) - (unit === "cents" ? 2 : 0);
  const [digits, scale] = [BigInt(sign + whole! + fraction), 10n ** BigInt(Math.min(Math.abs(shift), 200))];
  return shift < 0 ? digits / scale : digits * scale;
}

/** The first that fits counts. */
const CLASS_WORDS: [RegExp, BillClass][] = [
  [/\b(credits?|discounts?|refunds?|tax|taxes|vat|adjustments?)\b/, "adjustment"],
  [/\b(web ?search|file ?search|code (execution|interpreter)|containers?|storage|tool calls?)\b/, "tools"],
  [/(?=.*\b(1|12) ?h)(?=.*cache ?(write|creation))|long cache write|cache ?write ?long/, "cacheWriteLong"],
  [/cache ?(write|creation)/, "cacheWrite"],
  [/\bcached\b|cache ?(read|hit)/, "cacheRead"],
  [/\b(input|prompt)\b/, "input"],
  [/\b(output|reasoning|completion)\b/, "output"],
];

/** From a vendor's words for it, such as "cached input" or "cache_creation.ephemeral_1h_input_tokens". */
export function classIn(text: string): Item["class"] {
  const words = text
    .slice(0, 200)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_.-]+/g, " ");
  return CLASS_WORDS.find(([pattern]) => pattern.test(words))?.[1] ?? "";
}

/** From a model's name, or from one of OpenAI's line items, such as "batch api | gpt-6-sol, cached input". */
export function itemIn(written: string): Item {
  const text = written.slice(0, 1000).normalize("NFKC").replace(/\s+/g, " ");
  const [name = "", ...rest] = text.split("|").at(-1)!.split(",");
  // A model's own name has no spaces, and may hold a word such as "search".
  const whole = /^\S+$/.test(text) && /\d/.test(text) ? "" : classIn(text);
  if (whole === "tools" || whole === "adjustment") return { model: "", class: whole };
  const model = /[\p{L}\p{N}]/u.test(name) ? cleanText(name.trim(), 256) : "";
  return { model, class: classIn(rest.join()) };
}

/**
 * The same for a model's alias, its dated snapshots and its display name: "claude-3-5-haiku-20241022",
 * "claude-3-5-haiku-latest" and "Claude Haiku 3.5".
 */
export function modelKey(name: string): string {
  const bare = name
    .toLowerCase()
    .replace(/^models\//, "")
    .replace(/[-@ ](20\d\d-?\d\d-?\d\d|latest)$/, "");
  const parts = bare.match(/[\p{L}\p{N}]+/gu) ?? [];
  const numbers = parts.filter((part) => /^\d+$/.test(part));
  if (numbers.length > 1 && numbers.at(-1) === "0") numbers.pop();
  return [...parts.filter((part) => !/^\d+$/.test(part)).sort(), ...numbers].join(" ");
}

/** Adds up the rows of a file or a report into one line for each day, model and class. */
export class BillDraft {
  private readonly days = new Map<string, Map<string, BillLine>>();

  /** Makes it a day of the bill, even if nothing was billed. */
  cover(day: string): Map<string, BillLine> {
    return this.days.get(day) ?? this.days.set(day, new Map()).get(day)!;
  }

  /** `amount` comes from `fineAmount`. */
  add(day: string, item: Item, amount: bigint, tokens: number | null = null): void {
    const lines = this.cover(day);
    const place: Item = amount < 0n ? { ...item, class: "adjustment" } : item;
    const key = `${place.class} ${place.model}`;
    const line = lines.get(key) ?? lines.set(key, { ...place, amount: 0n, tokens: null }).get(key)!;
    line.amount += amount;
    if (tokens !== null) line.tokens = (line.tokens ?? 0) + tokens;
  }

  /** By day, oldest first. */
  finish(): Map<string, BillLine[]> {
    const rounded = (line: BillLine): BillLine => ({
      ...line,
      amount: divideHalfUp(abs(line.amount), FINE_PER_NANO) * (line.amount < 0n ? -1n : 1n),
    });
    const said = (line: BillLine): boolean => line.amount !== 0n || Boolean(line.tokens);
    return new Map(
      [...this.days.keys()]
        .sort()
        .map((day) => [day, [...this.cover(day).values()].map(rounded).filter(said)]),
    );
  }
}
