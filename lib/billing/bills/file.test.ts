import { expect, test } from "vitest";
import type { BillReading } from "@/lib/contracts/bills";
import { formatDecimal } from "@/lib/core/money";
import { readBillFile } from "./file";

const read = (text: string, reading?: BillReading) =>
  [...readBillFile(Buffer.from(text), reading).days].flatMap(([day, lines]) =>
    lines.length === 0
      ? day
      : lines.map((line) =>
          [day, line.model, line.class, formatDecimal(line.amount)].filter(Boolean).join(" "),
        ),
  );

test("reads OpenAI's export", () => {
  const file = `start_time,end_time,start_time_iso,end_time_iso,amount_value,amount_currency,line_item,project_id
1798761600,1798848000,2027-01-01T00:00:00+00:00,,1.2500000000000000000000000000000000000000000,usd,"gpt-6-sol-2026-08-06, cached input",proj_a
1798761600,1798848000,2027-01-01T00:00:00+00:00,,2.5E-7,usd,"batch api | gpt-6-sol-2026-08-06, output",proj_a
1798761600,1798848000,2027-01-01T00:00:00+00:00,,0E-6176,usd,"gpt-6-sol-2026-08-06, input",proj_a
1798761600,1798848000,2027-01-01T00:00:00+00:00,,0.01,usd,web search tool calls | gpt-6-sol,proj_a
1798848000,1798934400,2027-01-02T00:00:00+00:00,,,,,`;
  expect(read(file)).toEqual([
    "2027-01-01 gpt-6-sol-2026-08-06 cacheRead 1.25",
    "2027-01-01 gpt-6-sol-2026-08-06 output 0.00000025",
    "2027-01-01 tools 0.01",
    "2027-01-02",
  ]);
});

test("reads Anthropic's export, by what was paid and not by the list price", () => {
  const file = `usage_date_utc,model,workspace,token_type,cost_usd,list_price_usd,cost_type
2027-01-01,Claude Sonnet 5.5,Default,input_no_cache,1.10,9,token
2027-01-01,Claude Sonnet 5.5,Other,input_no_cache,2.20,9,token
2027-01-01,Claude Sonnet 5.5,Default,input_cache_write_1h,4,9,token
2027-01-01,--,Default,--,0.03,9,web_search`;
  expect(read(file)).toEqual([
    "2027-01-01 Claude Sonnet 5.5 input 3.3",
    "2027-01-01 Claude Sonnet 5.5 cacheWriteLong 4",
    "2027-01-01 tools 0.03",
  ]);
});

test.each([
  "2027/1/13",
  "13/01/2027",
  "1/13/27",
  "13.01.2027",
  "13-Jan-27",
  "Wednesday, January 13th, 2027",
  "13. Januar 2027",
  "20270113",
  "46400",
  "1799798400",
  "1/13/2027 12:00:00 AM",
  "2027-01-13T00:00:00+01:00",
  "2027-01-12T23:30:00-08:00",
])("reads the day %s", (day) => {
  expect(read(`Day;Cost\n${day};5`)).toEqual(["2027-01-13 5"]);
});

test.each([
  ["date,amount\n01/02/2027,1\n13/02/2027,2", {}, ["2027-02-01 1", "2027-02-13 2"]],
  ["date,amount\n01/02/2027,1", { dateOrder: "mdy" }, ["2027-01-02 1"]],
  ["date,amount\n2027-01-01,1.234", {}, ["2027-01-01 1.234"]],
  ["date,amount\n2027-01-01,1.234\n2027-01-01,987\n2027-01-01,0.5", {}, ["2027-01-01 988.734"]],
  ["date;amount\n2027-01-01;1.234\n2027-01-01;0,5", {}, ["2027-01-01 1234.5"]],
  ["date;amount\n2027-01-01;1,234", { decimalMark: "comma" }, ["2027-01-01 1.234"]],
  ["date,Cost (cents)\n2027-01-01,123.45", {}, ["2027-01-01 1.2345"]],
  ["date,amount\n2027-01-01,150", { unit: "cents" }, ["2027-01-01 1.5"]],
  [
    "date,amount\n2027-01-01,9\n2027-01-01,($1.50)\n2027-01-01,-$1\n2027-01-01,$-1\n2027-01-01,1-",
    {},
    ["2027-01-01 9", "2027-01-01 adjustment -4.5"],
  ],
  [
    "Bill\n\ndate,amount\n2027-01-01,1\n2027-01-02,2\nGrand total,3\nExported by finance",
    {},
    ["2027-01-01 1", "2027-01-02 2"],
  ],
  ["date,amount\n2027-01-01,1\n2027-01-01,2\n,3", {}, ["2027-01-01 3"]],
  [
    "date,model,amount\n2027-01-01,o3,1\n2027-01-01,Total,1\n2027-01-02,Total,2",
    {},
    ["2027-01-01 o3 1", "2027-01-02 2"],
  ],
  ["date,note,amount\n2027-01-01,Total Recall,1\n2027-01-01,Total,1", {}, ["2027-01-01 1"]],
  ["date,model,amount\n2027-01-01,Claude\u00a0Opus 5,1", {}, ["2027-01-01 Claude Opus 5 1"]],
] as const)("reads %j", (file, reading, lines) => {
  expect(read(file, reading)).toEqual(lines);
});

test.each([
  [
    "date,amount\n01/02/2027,1",
    'Line 2 has "01/02/2027", which could mean 2027-02-01 or 2027-01-02. Say which',
  ],
  ["date;amount\n2027-01-01;1,234", 'Line 2 has "1,234", which could mean 1234 or 1.234. Say which'],
  ["date,amount\n2027-01-01,987\n2027-01-02,1.234", 'Line 3 has "1.234", which could mean 1.234 or 1234'],
  ["fecha,importe,moneda\n2027-01-01,5,EUR", 'Line 2 is in "EUR"'],
  ["date,amount\n2027-01-01,1,234.50", "Line 2 has 3 cells"],
  ["date,amount\n2027-02-30,1", "is not a day"],
  ["date,amount\n2027-01,1", "is not a day"],
  ["date,amount\n27/01/02,1", "is not a day"],
  ["date,amount_value,line_item\n2027-01-01,,o3", "Line 2 has no amount"],
  ["date,amount\n2027-01-01,", "Line 2 has no amount"],
  ["date,amount\n2027-01-01,1\n,5", "Line 3 has no date"],
  ["date,amount\n2027-01-01,€5", "is not in US dollars"],
  ["date,amount,currency\n2027-01-01,5,EUR", 'Line 2 is in "EUR"'],
  ["date,Cost (€)\n2027-01-01,5", "is not in US dollars"],
  ["date,cost_gbp\n2027-01-01,5", "is not in US dollars"],
  ["date,amount\n2027-01-01,1e20", "a billion dollars or more"],
  ["model,amount\no3,5", 'no column "date"'],
  ["date,amount\n", "no row with a date and an amount"],
])("refuses %j", (file, message) => {
  expect(() => read(file)).toThrow(message);
});
