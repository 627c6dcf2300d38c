export type DecimalMark = "." | ",";

/** Its message continues a sentence that begins with the cell's text. */
export class Unreadable {
  constructor(
    readonly message: string,
    /** It has two readings, and not none. */
    readonly ambiguous = false,
  ) {}
}

const LONGEST_NUMBER = 40;
const DOLLAR_SIGN = /^(?:US ?\$|\$|USD) ?| ?(?:US ?\$|\$|USD)$/i;
const OTHER_CURRENCY = /(?!\$)\p{Sc}|^[A-Z]{3} ?\d|\d ?[A-Z]{3}$|^[A-Z]{1,2}\$/u;
const EXPONENT = /^(\d)(?:[.,](\d*?)0*)?e([+-]?\d{1,2})$/i;
const NOT_A_NUMBER = new Unreadable("is not a number");

/** Groups are threes, or twos before a last three, as in India. */
const writtenWith = (mark: DecimalMark, group: string): RegExp =>
  new RegExp(
    `^(\\d*|[1-9]\\d{0,2}(?:[${group} '’]\\d{3})+|[1-9]\\d?(?:[${group}]\\d\\d)+[${group}]\\d{3})(?:[${mark}](\\d+))?$`,
  );
const PATTERNS = { ".": writtenWith(".", ","), ",": writtenWith(",", ".") };

/** As a plain decimal string, if `mark` is its decimal mark. */
function readWith(digits: string, mark: DecimalMark): string | undefined {
  const match = digits && PATTERNS[mark].exec(digits);
  if (!match) return undefined;
  const fraction = (match[2] ?? "").replace(/0+$/, "");
  return `${BigInt(match[1]!.replace(/\D/g, ""))}${fraction && "."}${fraction}`;
}

function readingsOf(cell: string): Partial<Record<DecimalMark, string>> {
  if (cell.length > LONGEST_NUMBER) return {};
  const digits = cell.replace(/\s/g, " ").replace(DOLLAR_SIGN, "").replace(/^['+]/, "");
  const [, first, rest = "", power] = EXPONENT.exec(digits) ?? [];
  // Not 1.23457E+11, which is how a spreadsheet shows a long number after rounding it.
  if (first && (rest.length <= 3 || rest.length >= Number(power))) {
    const point = Math.max(0, Number(power)) + 1;
    const all = "0".repeat(Math.max(0, -Number(power))) + (first + rest).padEnd(point, "0");
    const value = readWith(`${all.slice(0, point)}.${all.slice(point)}0`, ".");
    return { ".": value, ",": value };
  }
  return { ".": readWith(digits, "."), ",": readWith(digits, ",") };
}

/** The mark of those cells that can be read in only one way, if they agree. */
export function decimalMarkOf(cells: string[]): DecimalMark | undefined {
  const marks = new Set<DecimalMark>();
  for (const { ".": point, ",": comma } of cells.map(readingsOf)) {
    if (point && !comma) marks.add(".");
    if (comma && !point) marks.add(",");
  }
  return marks.size === 1 ? [...marks][0] : undefined;
}

function readNumber(
  cell: string,
  settle: (point: string, comma: string) => string | undefined,
): string | Unreadable {
  const { ".": point, ",": comma } = readingsOf(cell);
  if (!point || !comma || point === comma) {
    return (
      point ??
      comma ??
      (/^\$?[-−(].*\d|\d-$/.test(cell) ? new Unreadable("must not be negative") : NOT_A_NUMBER)
    );
  }
  return (
    settle(point, comma) ??
    new Unreadable(`could mean ${point} or ${comma}. Write the one that you mean`, true)
  );
}

/** A count never has three decimals, so "60,000" is in doubt only where commas are known to be decimal marks. */
export function readCount(cell: string, mark: DecimalMark = "."): number | Unreadable {
  if (DOLLAR_SIGN.test(cell)) return NOT_A_NUMBER;
  const value = readNumber(cell, (point, comma) =>
    cell.includes(mark) ? undefined : mark === "." ? point : comma,
  );
  return value instanceof Unreadable ? value : Number(value);
}

/** An exact decimal string. "1,500" and "1.500" are read only when `mark` is known. */
export function readDollars(cell: string, mark: DecimalMark | undefined): string | Unreadable {
  if (OTHER_CURRENCY.test(cell.replace(DOLLAR_SIGN, ""))) return new Unreadable("is not in US dollars");
  return readNumber(cell, (point, comma) => mark && (mark === "." ? point : comma));
}

/** Takes the minus off "-5", "$-5", "5-" or "($5)". */
export function splitSign(cell: string): { negative: boolean; digits: string } {
  const match = /^'?([^\d(]{0,4}?)(?:[-−–]\s?(.+)|\((.+)\)(\D{0,4})|(.+)[-−])$/.exec(cell);
  return { negative: match !== null, digits: match ? match.slice(1).join("").trim() : cell };
}

export function readSwitch(cell: string): boolean | Unreadable {
  if (/^(true|t|yes|y|on|1|x|wahr|vrai|verdadero)$/i.test(cell)) return true;
  if (/^(false|f|no|n|off|0|falsch|faux|falso)$/i.test(cell)) return false;
  return new Unreadable("is neither yes nor no");
}
