import type { BillReading } from "@/lib/contracts/bills";
import { SluiceError, type Problem } from "@/lib/core/errors";
import {
  decimalMarkOf,
  readCount,
  readDollars,
  splitSign,
  Unreadable,
  type DecimalMark,
} from "@/lib/core/tables/cells";
import { dateOrderOf, readDay, type DateOrder } from "@/lib/core/tables/dates";
import { quoted, readTable, type Table, type TableRow } from "@/lib/core/tables/table";
import { BILL_SHAPE, DATE_COLUMNS, IN_CENTS, OTHER_CURRENCY, type Column } from "./columns";
import { BillDraft, classIn, fineAmount, itemIn, LARGEST_AMOUNT, type BillLine, type Item } from "./lines";

interface BillFile {
  days: Map<string, BillLine[]>;
  ignoredColumns: string[];
  skippedLines: number[];
}

type Row = TableRow<Column>;

interface Entry {
  line: number;
  day: string;
  item: Item;
  amount: bigint;
  tokens: number | null;
  /** It says that it sums its day. */
  total: boolean;
}

const MOST_PROBLEMS = 20;
const TOTAL = /\b((sub|grand)?totals?|sum|summe|gesamt\w*|all models)\b/i;
/** In a column that is not read, where "Total" may also begin a project's name. */
const ONLY_TOTAL = /^((sub|grand|day|daily)[ -]?)?totals?:?$/i;
const DOLLARS = /^(usd|us ?\$|\$|(us )?dollars?)\.?$/i;
const WHOLE_HUNDREDS = /^\D*[1-9]\d\d\D*$/;
const TOKENS_PER: Record<string, number> = { tokens: 1, "1000_tokens": 1000 };
const SETTLED_BY = {
  dateOrder: "Say which with dateOrder=dmy or dateOrder=mdy",
  decimalMark: "Say which with decimalMark=point or decimalMark=comma",
};

/** Its message continues "Line 7". `option` would settle it. */
class RowFault extends Error {
  constructor(
    message: string,
    readonly option?: keyof typeof SETTLED_BY,
  ) {
    super(message);
  }
}

function checked<T>(cell: string, value: T | Unreadable, option?: keyof typeof SETTLED_BY): T {
  if (!(value instanceof Unreadable)) return value;
  const fault = `has ${quoted(cell)}, which ${value.message}`;
  throw value.ambiguous && option
    ? new RowFault(`${fault.split(". Write")[0]}. ${SETTLED_BY[option]}`, option)
    : new RowFault(fault);
}

/** Without the spellings that only machines and accountants use: 0E-6176, a tail of 30 decimals, a dash for zero. */
function digitsOf(cell: string): string {
  if (/^(0(\.0*)?e[+-]?\d+|\$? ?[-–—] ?\$?)$/i.test(cell)) return "0";
  return splitSign(cell).digits.replace(/(?<=[.,]\d{20})\d+$/, "");
}

class RowReader {
  private readonly dateColumn: (typeof DATE_COLUMNS)[number];
  private readonly order: DateOrder | undefined;
  private readonly mark: DecimalMark | undefined;
  private readonly pointIsDecimal: boolean;
  private readonly unit: "dollars" | "cents";
  private readonly days = new Map<string, string | Unreadable>();
  /** Of the rows read so far, for knowing a total that has no label. */
  private sum = 0n;

  constructor(
    private readonly table: Table<Column>,
    reading: BillReading,
  ) {
    const { headers, rows } = table;
    const dateColumn = DATE_COLUMNS.find((column) => headers[column]);
    if (!dateColumn) throw new SluiceError("invalid_request", 'The file has no column "date".');
    if (OTHER_CURRENCY.test(headers.amount!))
      throw new SluiceError("invalid_request", `The column ${quoted(headers.amount!)} is not in US dollars.`);
    this.dateColumn = dateColumn;
    this.order = reading.dateOrder ?? dateOrderOf(rows.flatMap(({ cells }) => cells[dateColumn] ?? []));
    const amounts = rows.flatMap(({ cells }) => (cells.amount ? digitsOf(cells.amount) : []));
    this.mark = reading.decimalMark
      ? ({ point: ".", comma: "," } as const)[reading.decimalMark]
      : decimalMarkOf(amounts);
    // Few who group thousands with a point separate columns with commas, but 1.234 beside 987 may be one of them.
    this.pointIsDecimal = table.separator === "," && !amounts.some((each) => WHOLE_HUNDREDS.test(each));
    this.unit = reading.unit ?? (IN_CENTS.test(headers.amount!) ? "cents" : "dollars");
  }

  /** Undefined for a total of several days, or a note. */
  read({ line, cells, unread, fault }: Row): Entry | undefined {
    const date = cells[this.dateColumn] ?? "";
    const total =
      [cells.model, cells.line_item, cells.token_type].some((cell) => TOTAL.test(cell ?? "")) ||
      unread.some((cell) => ONLY_TOTAL.test(cell));
    if (TOTAL.test(date) || (total && !date)) return undefined;
    const day = this.days.get(date) ?? this.days.set(date, readDay(date, this.order)).get(date)!;
    if (Object.keys(cells).length <= 1 && !cells.amount && day instanceof Unreadable && !day.ambiguous)
      return undefined;
    if (fault) throw new RowFault(fault);
    if (!date && cells.amount && !cells.model && this.amountOf(cells) === this.sum) return undefined;
    if (!date) throw new RowFault("has no date");
    const entry = { line, day: checked(date, day, "dateOrder"), amount: this.amountOf(cells), total };
    if (!total) this.sum += entry.amount;
    const item: Item = total ? { model: "", class: "" } : itemOf(cells);
    return { ...entry, item, tokens: item.class ? this.tokensOf(cells) : null };
  }

  private amountOf({ amount: cell, currency, line_item: item }: Row["cells"]): bigint {
    // OpenAI leaves it empty on a day without costs.
    if (!cell && !currency && !item && /value/i.test(this.table.headers.amount!)) return 0n;
    if (!cell) throw new RowFault("has no amount");
    if (currency && !DOLLARS.test(currency.normalize("NFKC")))
      throw new RowFault(`is in ${quoted(currency)}, and not in US dollars`);
    const digits = digitsOf(cell);
    const mark = this.mark ?? (this.pointIsDecimal && !digits.includes(",") ? "." : undefined);
    const amount = fineAmount(checked(cell, readDollars(digits, mark), "decimalMark"), this.unit);
    if (amount >= LARGEST_AMOUNT)
      throw new RowFault(`has ${quoted(cell)}, which is a billion dollars or more`);
    return splitSign(cell).negative ? -amount : amount;
  }

  private tokensOf({ tokens, quantity, quantity_unit: unit = "" }: Row["cells"]): number | null {
    const [cell, per] = tokens ? [tokens, 1] : [quantity, TOKENS_PER[unit.toLowerCase()]];
    if (!cell || typeof per !== "number" || splitSign(cell).negative || digitsOf(cell) === "0") return null;
    const read = per === 1 ? readCount(cell, this.mark) : readDollars(cell, this.mark ?? ".");
    const count = Math.round(Number(checked(cell, read)) * per);
    if (count > 1e14) throw new RowFault(`has ${quoted(cell)}, which is too many tokens`);
    return count;
  }
}

function itemOf(cells: Row["cells"]): Item {
  const [named, listed] = [itemIn(cells.model ?? ""), itemIn(cells.line_item ?? "")];
  const stated = classIn(`${cells.cost_type ?? ""} ${cells.token_type ?? ""}`);
  return {
    model: named.model || listed.model,
    class: stated || named.class || (named.model ? classIn(cells.line_item ?? "") : listed.class),
  };
}

function readEntries(table: Table<Column>, reading: BillReading): Entry[] {
  const reader = new RowReader(table, reading);
  const entries: Entry[] = [];
  const problems: Problem[] = [];
  let option: string | undefined;
  for (const row of table.rows) {
    try {
      const entry = reader.read(row);
      if (entry) entries.push(entry);
    } catch (error) {
      if (!(error instanceof RowFault)) throw error;
      if (problems.length === 0) option = error.option;
      if (problems.push({ field: `Line ${row.line}`, message: error.message }) === MOST_PROBLEMS) break;
    }
  }
  const [first] = problems;
  if (first) throw new SluiceError("invalid_request", `${first.field} ${first.message}.`, option, problems);
  if (entries.length === 0)
    throw new SluiceError("invalid_request", "The file has no row with a date and an amount.");
  return entries;
}

/** Reads a vendor's export, or any table with a date and an amount. One unreadable row refuses it all. */
export function readBillFile(bytes: Uint8Array, reading: BillReading = {}): BillFile {
  const table = readTable(bytes, BILL_SHAPE);
  const entries = readEntries(table, reading);
  const itemised = new Set(entries.filter(({ total }) => !total).map(({ day }) => day));
  const counted = entries.filter(({ total, day }) => !total || !itemised.has(day));
  const draft = new BillDraft();
  for (const { day, item, amount, tokens } of counted) draft.add(day, item, amount, tokens);
  const lines = new Set(counted.map(({ line }) => line));
  return {
    days: draft.finish(),
    ignoredColumns: table.ignoredHeaders,
    skippedLines: table.rows.map(({ line }) => line).filter((line) => !lines.has(line)),
  };
}
