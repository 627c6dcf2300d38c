/** Money inside Sluice: a whole number of billionths of a dollar. */
export type Nanos = bigint;

const DECIMALS = 9;
/** The fixed-point scale of money, prices and percentages. */
export const ONE = 10n ** BigInt(DECIMALS);

/** Nine digits on each side of the point keep every amount inside Postgres's bigint. */
export const DECIMAL_PATTERN = /^\d{1,9}(\.\d{1,9})?$/;

/** Reads a decimal string such as "24.99" into billionths, exactly. */
export function parseDecimal(text: string): bigint {
  const match = /^(-?)(\d+)(?:\.(\d{1,9}))?$/.exec(text);
  if (!match) throw new RangeError(`"${text}" is not a decimal number with at most ${DECIMALS} decimals`);
  const [, sign, whole, fraction = ""] = match;
  return BigInt(`${sign}${whole}${fraction.padEnd(DECIMALS, "0")}`);
}

/** Writes billionths, or finer parts, as the shortest exact decimal string: "24.99", "0", "-0.000000001". */
export function formatDecimal(value: bigint, decimals = DECIMALS): string {
  const digits = abs(value)
    .toString()
    .padStart(decimals + 1, "0");
  const fraction = digits.slice(-decimals).replace(/0+$/, "");
  return `${value < 0n ? "-" : ""}${digits.slice(0, -decimals)}${fraction && "."}${fraction}`;
}

/** The one rounding step of a call. Both arguments are zero or more. */
export function divideHalfUp(numerator: bigint, denominator: bigint): bigint {
  return (numerator + (denominator >> 1n)) / denominator;
}

export function least(a: Nanos, b: Nanos): Nanos {
  return a < b ? a : b;
}

export function abs(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function sumOf<T>(items: readonly T[], part: (item: T) => bigint): bigint {
  return items.reduce((sum, item) => sum + part(item), 0n);
}

/** With amounts as strings of nano-dollars. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_name, part: unknown) => (typeof part === "bigint" ? String(part) : part));
}
