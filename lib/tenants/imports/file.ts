import { stringify } from "csv-stringify/sync";
import type { z } from "zod";
import { MAX_BALANCE } from "@/lib/contracts/billing";
import { decimal, limitsInput, slug, text } from "@/lib/contracts/fields";
import { type ImportRow, MAX_IMPORT_ROWS } from "@/lib/contracts/imports";
import type { Patch } from "@/lib/contracts/patch";
import type { Download } from "@/lib/contracts/route";
import { SluiceError } from "@/lib/core/errors";
import { LIMIT_LABELS, LIMIT_NAMES, type Limits } from "@/lib/core/limits";
import { decimalMarkOf, readCount, readDollars, readSwitch, Unreadable } from "@/lib/core/tables/cells";
import { quoted, readTable, type Table } from "@/lib/core/tables/table";
import { cleanText } from "@/lib/core/text";

/** The first of each is the template's. */
const SPELLINGS = {
  id: ["ID", "tenant", "tenant id", "customer id", "account id", "slug"],
  name: ["Name", "tenant name", "customer name", "company", "company name", "display name"],
  plan: ["Plan", "plan id", "plan name"],
  rpm: [LIMIT_LABELS.rpm, "requests/min", "req/min"],
  inputTpm: [LIMIT_LABELS.inputTpm, "input tokens/min", "itpm"],
  outputTpm: [LIMIT_LABELS.outputTpm, "output tokens/min", "otpm"],
  rpd: [LIMIT_LABELS.rpd, "requests/day", "req/day"],
  inputTpd: [LIMIT_LABELS.inputTpd, "input tokens/day"],
  outputTpd: [LIMIT_LABELS.outputTpd, "output tokens/day"],
  concurrency: [LIMIT_LABELS.concurrency, "concurrent requests"],
  observe: ["Observe", "observed", "observe only"],
  credit: ["Opening credit", "opening credit USD", "credit USD", "opening balance", "initial credit"],
} as const;
export type Column = keyof typeof SPELLINGS;

const NAME = text(200);
const CREDIT = decimal(MAX_BALANCE);
const INHERIT = /^inherit(ed)?$/i;

/** What a row asks for. Undefined keeps a value, and null inherits the plan's. */
export interface FileRow extends Pick<ImportRow, "line" | "id" | "errors"> {
  name?: string;
  plan?: string;
  limits: Patch<Limits>;
  observe?: boolean | null;
  credit?: string;
}

export interface TenantFile extends Omit<Table<Column>, "rows"> {
  rows: FileRow[];
}

function checked<T>(schema: z.ZodType<T>, value: unknown): T | Unreadable {
  if (value instanceof Unreadable) return value;
  const { data, error } = schema.safeParse(value);
  return error ? new Unreadable(error.issues[0]!.message) : data;
}

export function readTenantFile(bytes: Uint8Array): TenantFile {
  const table = readTable(bytes, { spellings: SPELLINGS, key: "id", maxRows: MAX_IMPORT_ROWS });
  if (table.rows.length === 0)
    throw new SluiceError("invalid_request", "The file has no rows below its header.");
  const cellsOf = (columns: Column[]): string[] =>
    table.rows.flatMap(({ cells }) => columns.flatMap((column) => cells[column] ?? []));
  const countMark = decimalMarkOf(cellsOf([...LIMIT_NAMES, "credit"]));
  const creditMark = decimalMarkOf(cellsOf(["credit"]));

  const rows = table.rows.map(({ line, cells, fault }): FileRow => {
    const id = cleanText(cells.id ?? "", 100);
    if (fault) return { line, id, limits: {}, errors: [{ column: null, message: `The row ${fault}.` }] };
    const errors: FileRow["errors"] = [];
    function read<T>(column: Column, reader: (cell: string) => T | Unreadable): T | undefined {
      const cell = cells[column];
      const value = cell === undefined ? undefined : reader(cell);
      if (!(value instanceof Unreadable)) return value;
      errors.push({ column: table.headers[column]!, message: `${quoted(cell!)} ${value.message}.` });
    }
    if (!id) errors.push({ column: table.headers.id!, message: "Every row needs an ID." });
    read("id", (cell) => checked(slug, cell));
    const name = read("name", (cell) => checked(NAME, cell.replace(/\s+/g, " ")));
    const limits = LIMIT_NAMES.map((limit) => [
      limit,
      read(limit, (cell) =>
        INHERIT.test(cell) ? null : checked(limitsInput.shape[limit], readCount(cell, countMark)),
      ),
    ]);
    return {
      line,
      id,
      name,
      plan: cells.plan?.toLowerCase(),
      limits: Object.fromEntries(limits.filter(([, value]) => value !== undefined)),
      observe: read("observe", (cell) => (INHERIT.test(cell) ? null : readSwitch(cell))),
      credit: read("credit", (cell) => checked(CREDIT, readDollars(cell, creditMark))),
      errors,
    };
  });
  return { ...table, rows };
}

export function importTemplate(): Download {
  const header = Object.values(SPELLINGS).map(([first]) => first.charAt(0).toUpperCase() + first.slice(1));
  return {
    mediaType: "text/csv",
    name: "tenants.csv",
    body: Buffer.from(stringify([header], { bom: true })),
  };
}
