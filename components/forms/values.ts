import { formatCount } from "@/components/format/numbers";
import type { Vendor } from "@/lib/contracts/documents";
import { LIMIT_NAMES, type LimitName, type Limits } from "@/lib/core/limits";

// Forms hold text. An empty field stands for null, which clears the value.

export function toText(value: string | number | null | undefined): string {
  return String(value ?? "");
}

export function textOrNull(text: string): string | null {
  return text.trim() || null;
}

/** Takes "60000" and "60,000". Anything else is NaN, which the contract then refuses at its field. */
export function toWhole(text: string): number {
  return /^(\d+|\d{1,3}(,\d{3})+)$/.test(text.trim()) ? Number(text.replaceAll(",", "")) : NaN;
}

/** Takes an amount as the pages show it, such as "1,250.50". Anything else is left for the contract to refuse. */
export function plainAmount(text: string | null | undefined): string {
  const bare = toText(text).trim();
  return /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(bare) ? bare.replaceAll(",", "") : bare;
}

export function wholeOrNull(text: string): number | null {
  return text.trim() ? toWhole(text) : null;
}

export type LimitValues<Name extends string = LimitName> = Record<Name, string>;

export function limitValues<Name extends string>(
  names: readonly Name[],
  limits: Partial<Record<NoInfer<Name>, number>> = {},
): LimitValues<Name> {
  const entries = names.map((name) => [name, toText(limits[name] && formatCount(limits[name]))]);
  return Object.fromEntries(entries);
}

export function limitsBody<Name extends string>(values: LimitValues<Name>): Record<Name, number | null> {
  const entries = Object.entries<string>(values).map(([name, text]) => [name, wholeOrNull(text)]);
  return Object.fromEntries(entries);
}

export interface TermValues {
  limits: LimitValues;
  bulkLimits: LimitValues;
  weight: string;
  maxWaitMs: string;
  markupPercent: string;
  vendors: Vendor[];
  regions: string[];
}

interface OwnTerms<OwnLimits> {
  limits: OwnLimits;
  bulkLimits: OwnLimits;
  weight: number | null;
  maxWaitMs: number | null;
  markupPercent: string | null;
  vendors: Vendor[] | null;
  regions: string[] | null;
}

export function termValues(terms: Partial<OwnTerms<Limits>> = {}): TermValues {
  return {
    limits: limitValues(LIMIT_NAMES, terms.limits),
    bulkLimits: limitValues(LIMIT_NAMES, terms.bulkLimits),
    weight: toText(terms.weight),
    maxWaitMs: toText(terms.maxWaitMs),
    markupPercent: toText(terms.markupPercent),
    vendors: terms.vendors ?? [],
    regions: terms.regions ?? [],
  };
}

export function termsBody(values: TermValues): OwnTerms<Record<LimitName, number | null>> {
  return {
    limits: limitsBody(values.limits),
    bulkLimits: limitsBody(values.bulkLimits),
    weight: wholeOrNull(values.weight),
    maxWaitMs: wholeOrNull(values.maxWaitMs),
    markupPercent: textOrNull(values.markupPercent),
    vendors: values.vendors.length ? values.vendors : null,
    regions: values.regions.length ? values.regions : null,
  };
}

/** The objects that the API merges field by field. It replaces any other value whole. */
const MERGED = ["limits", "bulkLimits", "options"];

export function isSame(one: unknown, other: unknown): boolean {
  // JSON alone would write a mistyped number as null.
  const write = (value: unknown): string =>
    JSON.stringify(value, (_, part) => (Number.isNaN(part) ? "NaN" : part));
  return write(one) === write(other);
}

/** The part of `after` that differs from `before`, so that an edit cannot undo someone else's. */
export function changesOf<Body extends object>(before: Body, after: Body): Partial<Body> {
  const changes = Object.entries(after).flatMap(([name, value]) => {
    const old = before[name as keyof Body];
    return isSame(old, value) ? [] : [[name, MERGED.includes(name) ? changesOf(old, value) : value]];
  });
  return Object.fromEntries(changes);
}
