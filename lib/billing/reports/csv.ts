import { stringify, type Options } from "csv-stringify/sync";
import type { Download } from "@/lib/contracts/route";

type Pages = Iterable<object[]> | AsyncIterable<object[]>;

const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

async function* csvOf(columns: string[], pages: Pages): AsyncGenerator<string> {
  const format: Options = {
    columns,
    escape_formulas: true,
    cast: {
      boolean: String,
      // Defused, a negative amount would be text to a spreadsheet, and missing from its sums.
      string: (value) => (NEGATIVE_NUMBER.test(value) ? { value, escape_formulas: false } : value),
    },
  };
  // It waits for the first rows, so that a download has begun only when they have.
  let header = stringify([], { columns, header: true, bom: true });
  for await (const rows of pages) {
    if (rows.length === 0) continue;
    yield header + stringify(rows, format);
    header = "";
  }
  if (header) yield header;
}

/** Streams the pages as they come, with formulas defused. */
export function csvFile(name: string, columns: string[], pages: Pages): Download {
  return { mediaType: "text/csv; charset=utf-8", name: `${name}.csv`, body: csvOf(columns, pages) };
}
