import { formatDecimal, ONE, parseDecimal } from "./money";

// Stripe's own lists. They differ from ISO 4217, and so from Intl.
const NO_DECIMALS = "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split(" ");
/** The third decimal must be 0. */
const THREE_DECIMALS = ["BHD", "JOD", "KWD", "OMR", "TND"];
/** Sent with two decimals, which must both be 0. */
const WHOLE_IN_HUNDREDTHS = ["ISK", "UGX"];

function billionthsPerUnit(currency: string): bigint {
  if (NO_DECIMALS.includes(currency)) return ONE;
  return ONE / (THREE_DECIMALS.includes(currency) ? 1000n : 100n);
}

/** How many decimals a price may have. */
export function decimalsOf(currency: string): number {
  return NO_DECIMALS.includes(currency) || WHOLE_IN_HUNDREDTHS.includes(currency) ? 0 : 2;
}

/** A price with no more than `decimalsOf` its currency, as the integer that Stripe takes. */
export function toUnits(price: string, currency: string): bigint {
  return parseDecimal(price) / billionthsPerUnit(currency);
}

export function fromUnits(units: bigint, currency: string): string {
  return formatDecimal(units * billionthsPerUnit(currency));
}

/** "€18.50", "¥3,000". */
export function formatPrice(price: string, currency: string): string {
  const digits = { minimumFractionDigits: decimalsOf(currency), maximumFractionDigits: 3 };
  return new Intl.NumberFormat("en-US", { style: "currency", currency, ...digits }).format(
    price as Intl.StringNumericLiteral,
  );
}
