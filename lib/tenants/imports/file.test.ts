import { describe, expect, test } from "vitest";
import { importTemplate, readTenantFile } from "./file";

const read = (text: string | Buffer) => readTenantFile(Buffer.from(text));
const CLEAN = 'id,name,plan,rpm,observe,credit\nacme,"Zoë, Inc.",pro,60000,true,1250.5\n';
const ACME = {
  id: "acme",
  name: "Zoë, Inc.",
  plan: "pro",
  limits: { rpm: 60_000 },
  observe: true,
  credit: "1250.5",
  errors: [],
};

test.each<[string, string | Buffer, number]>([
  ["clean", CLEAN, 2],
  ["a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`, 2],
  ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), 2],
  ["UTF-16, big end first", Buffer.from(`\uFEFF${CLEAN}`, "utf16le").swap16(), 2],
  ["a title and empty rows", `Our "best tenants\n\n${CLEAN.replace("\n", "\n,,,,,\n\n")},,\n`, 6],
  [
    "semicolons and decimal commas",
    "sep=;\nID;Name;Plan;RPM;Observe;Credit\nacme;Zoë, Inc.;Pro;60.000;WAHR;1.250,50 $\n",
    3,
  ],
  [
    "tabs and other spellings",
    "Tenant_ID\tCompany\tPLAN\tRequests per minute\tObserved\tOpening credit ($)\nacme\tZoë, Inc.\tpro\t60,000\tYes\t$1,250.50",
    2,
  ],
  ["exponents", CLEAN.replace("60000", "6.0000E+04").replace("1250.5", "1.2505e3"), 2],
  [
    "spaces after commas",
    'id, name, plan, rpm, observe, credit\nacme, "Zoë, Inc.", pro, 60 000, 1, USD 1250.50\n',
    2,
  ],
])("reads a file with %s", (_, text, line) => {
  expect(read(text).rows).toEqual([{ ...ACME, line }]);
});

test("the template's columns are all known, and others are named", () => {
  const header = Buffer.from(importTemplate().body as Uint8Array)
    .toString()
    .trimEnd();
  const file = read(`${header},Notes\nacme`);
  expect([Object.keys(file.headers).length, file.ignoredHeaders]).toEqual([12, ["Notes"]]);
});

test("lines are counted through a cell of several lines", () => {
  const { rows } = read('id,name\r\na,"two\r\nlines"\r\nb,B\r\n');
  expect(rows).toMatchObject([{ line: 2, name: "two lines" }, { line: 4 }]);
});

describe("a cell", () => {
  test.each([
    ["credit", "1.500", /"1.500" could mean 1.5 or 1500/],
    ["credit", "1,500", /"1,500" could mean 1500 or 1.5/],
    ["credit", "€25", /not in US dollars/],
    ["credit", "25 EUR", /not in US dollars/],
    ["credit", "(25.00)", /negative/],
    ["credit", "1,2,3", /not a number/],
    ["rpm", "60.000", /could mean 60 or 60000/],
    ["rpm", "1.23457E+11", /not a number/],
    ["rpm", "2.5", /whole number/],
    ["rpm", "0", /whole number/],
    ["observe", "maybe", /neither yes nor no/],
  ])("%s of %s is refused", (column, cell, message) => {
    expect(read(`id;${column}\nacme;${cell}`).rows[0].errors).toEqual([
      { column, message: expect.stringMatching(message) },
    ]);
  });

  test("is read by the decimal mark that the rest of its column shows", () => {
    const credits = (other: string) =>
      read(`id;credit\na;1.500\nb;${other}`).rows.map(({ credit }) => credit);
    expect([credits("2,50"), credits("2.50")]).toEqual([
      ["1500", "2.5"],
      ["1.5", "2.5"],
    ]);
  });

  test("may have a negative exponent", () => {
    expect(read("id,credit\na,7.5E-02").rows[0].credit).toBe("0.075");
  });

  test("whose quote is left open does not swallow the next row unseen", () => {
    const [row] = read('id,name,plan\na,"Acme,pro\nb,"Beta",pro').rows;
    expect(row.errors).toEqual([{ column: null, message: expect.stringMatching(/never closed/) }]);
  });

  test("that a separator has split spoils its row", () => {
    expect(read("id,rpm,rpd\nacme,1,500,").rows[0].errors).toEqual([
      { column: null, message: expect.stringMatching(/has 4 cells/) },
    ]);
  });
});

test.each<[string | Buffer, RegExp]>([
  ["", /no header row/],
  ["name,plan\nAcme,pro", /no header row/],
  ["id,plan\n\n", /no rows/],
  ["id,rpm,Requests per minute\na,1,2", /both "rpm" and "Requests per minute"/],
  ['id,name\na,A\nb,"B\nc,C', /after line 2 is never closed/],
  ['"id,name\na,A', /never closed/],
  [Buffer.from("id,name\na,Zoë", "latin1"), /Line 2 is not text in UTF-8/],
  [`id\n${"a\n".repeat(10_001)}`, /over 10000 rows/],
])("refuses file %#", (text, message) => {
  expect(() => read(text)).toThrow(message);
});
