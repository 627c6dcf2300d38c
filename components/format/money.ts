// Intl reads a decimal string exactly, so no amount passes through a float on its way to text.
type Decimal = Intl.StringNumericLiteral;

function dollarsWith(minimumFractionDigits: number, maximumFractionDigits: number): Intl.NumberFormat {
  const digits = { minimumFractionDigits, maximumFractionDigits };
  return new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", ...digits });
}

const WHOLE = dollarsWith(0, 0);
const ALIGNED = dollarsWith(9, 9);
const CENTS = dollarsWith(2, 2);
const SHORT = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  notation: "compact",
  maximumSignificantDigits: 3,
});
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** Every digit: "$25.00", "$24.999958". */
export function formatMoney(amount: string): string {
  const [whole, fraction = ""] = amount.split(".");
  return `${WHOLE.format(whole as Decimal)}.${fraction.replace(/0+$/, "").padEnd(2, "0")}`;
}

/** All nine decimals, so that a column lines up: "$0.000420000". */
export function formatMoneyAligned(amount: string): string {
  return ALIGNED.format(amount as Decimal);
}

/** Cents from a dollar up and three digits below it, so that nothing rounds to zero: "$0.0000421". */
export function formatMoneyBrief(amount: string): string {
  const belowOne = /^-?0/.test(amount);
  return belowOne ? formatMoney(THREE_DIGITS.format(amount as Decimal)) : CENTS.format(amount as Decimal);
}

/** For an axis: "$1.5K", "$20", "$0.50", "$0.00004". */
export function formatMoneyShort(amount: string): string {
  return SHORT.format(amount as Decimal).replace(/\.\d$/, "$&0");
}

const STYLES = { exact: formatMoney, brief: formatMoneyBrief, short: formatMoneyShort };

/** Every amount that a tenant sees in its usage: charges and savings, as opposed to our cost and margin. */
export function formatAmount(amount: string, style: keyof typeof STYLES = "exact"): string {
  return STYLES[style](amount);
}
