import { formatDecimal, ONE, parseDecimal, type Nanos } from "./money";

/** What tenants see in place of dollars, such as 1 credit = $0.001. */
export interface CreditUnit {
  name: string;
  plural: string;
  /** Dollars. */
  value: string;
}

/** Nano-dollars, or dollars as the API writes them, which for rates and lines may be finer. */
export type Amount = Nanos | string;

/** Writes amounts for people, and reads what they type, in dollars or in a credit unit. */
export interface Money {
  unit: CreditUnit | null;
  /** Every digit: "$24.999958", "24,999.958 credits". */
  exact: (amount: Amount) => string;
  /** Two decimals from one up and three digits below it, so that nothing rounds to zero: "$0.0000421". */
  brief: (amount: Amount) => string;
  /** For an axis: "$1.5K", "$0.50", "1.5K". */
  short: (amount: Amount) => string;
  /** Every digit without the unit's name, for a column whose heading has it. */
  figure: (amount: Amount) => string;
  /** The zeros that make a figure as long as the longest can be. */
  padding: (amount: Amount) => string;
  /** A rate, which is kept per million tokens, as a figure in `rateUnit`. */
  rate: (perMillion: string) => string;
  rateUnit: string;
  /** What a field holds for this amount. */
  toTyped: (amount: Amount) => string;
  /** Dollars. Null unless the text is a number that comes to whole nano-dollars. */
  fromTyped: (text: string) => string | null;
}

// Intl reads a decimal string exactly, so no amount passes through a float on its way to text.
type Decimal = Intl.StringNumericLiteral;
const CENTS = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const SHORT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const TYPED = /^(\d{0,30}|[1-9]\d{0,2}(?:,\d{3}){1,9})(?:\.(\d{0,40}))?$/;
const MILLION_DIGITS = 6;
const MOST_DECIMALS = 18;

/** How many decimals a nano-dollar has in a unit of this value. Null if they would be too many or never end. */
export function decimalsIn(value: Nanos): number | null {
  for (let decimals = 1; value > 0n && decimals <= MOST_DECIMALS; decimals++)
    if (10n ** BigInt(decimals) % value === 0n) return decimals;
  return null;
}

function grouped(decimal: string): string {
  return decimal.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en-US"));
}

function withDollarSign(number: string): string {
  const cents = /\.\d$/.test(number) ? `${number}0` : number;
  return cents.replace(/^-?/, "$&$$");
}

/** Without a unit, dollars. */
export function moneyIn(unit: CreditUnit | null): Money {
  const value = unit ? parseDecimal(unit.value) : ONE;
  const decimals = decimalsIn(value)!;
  const count = (amount: Amount, shift = 0): string => {
    const [whole, fraction = ""] = (typeof amount === "string" ? amount : formatDecimal(amount)).split(".");
    const parts = BigInt(whole + fraction) * ONE * (10n ** BigInt(decimals) / value);
    return formatDecimal(parts, decimals + fraction.length + shift);
  };
  const signed = (number: string): string =>
    unit ? number : withDollarSign(number.includes(".") ? number : `${number}.00`);
  const named = (number: string): string =>
    unit ? `${number} ${/^-?1$/.test(number) ? unit.name : unit.plural}` : signed(number);
  const figure = (amount: Amount): string => signed(grouped(count(amount)));
  return {
    unit,
    figure,
    exact: (amount) => named(grouped(count(amount))),
    brief: (amount) => {
      const number = count(amount) as Decimal;
      return named((/^-?0/.test(number) ? THREE_DIGITS : CENTS).format(number).replace(/\.00$/, ""));
    },
    short: (amount) => {
      const number = SHORT.format(count(amount) as Decimal);
      return unit ? number : withDollarSign(number);
    },
    padding: (amount) => {
      const shown = figure(amount).split(".")[1];
      const zeros = "0".repeat(Math.max(decimals - (shown?.length ?? 0), 0));
      return shown || !zeros ? zeros : `.${zeros}`;
    },
    rate: (perMillion) => (unit ? grouped(count(perMillion, MILLION_DIGITS)) : figure(perMillion)),
    rateUnit: unit ? `${unit.plural} per token` : "dollars per million tokens",
    toTyped: (amount) => count(amount),
    fromTyped: (text) => {
      const [, whole = "", fraction = ""] = TYPED.exec(text.trim()) ?? [];
      if (!whole && !fraction) return null;
      const scaled = BigInt(whole.replaceAll(",", "") + fraction) * value;
      const scale = 10n ** BigInt(fraction.length);
      return scaled % scale === 0n ? formatDecimal(scaled / scale) : null;
    },
  };
}

/** What operators see, and tenants until a unit is named. */
export const DOLLARS = moneyIn(null);
