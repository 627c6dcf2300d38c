import { DateTime, FixedOffsetZone, Info } from "luxon";
import { DAY_MS } from "../time";
import { Unreadable } from "./cells";

export type DateOrder = "dmy" | "mdy";

const LONGEST_DATE = 64;
const NOT_A_DAY = new Unreadable("is not a day such as 2027-01-02");
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;
const CLOCK =
  /(?:t|,? (?:at )?)(\d{1,2}):(\d\d)(?::\d\d(?:[.,]\d+)?)? ?([ap]m)? ?(?:z|utc|gmt)?(?:([+-]\d\d?):?(\d\d)?)?$/;
const SPREADSHEET_EPOCH_MS = Date.UTC(1899, 11, 30);

const MONTHS = ["en", "de", "fr", "es", "it", "pt", "nl"].flatMap((locale) =>
  Info.months("long", { locale }).map((name, index) => ({ name: name.toLowerCase(), month: index + 1 })),
);

function monthNamed(word: string): number | undefined {
  const months = new Set(MONTHS.filter(({ name }) => name.startsWith(word)).map(({ month }) => month));
  return word.length >= 3 && months.size === 1 ? [...months][0] : undefined;
}

/** A year of two digits is 2020 or later, so that 27/01/02 is refused and not taken for 2002. */
function dayFrom(year: string, month: string | number, day: string): DateTime | undefined {
  const full = /^[2-9]\d$/.test(year) ? 2000 + Number(year) : Number(year);
  const date = full >= 2000 && full < 2100 ? DateTime.utc(full, Number(month), Number(day)) : undefined;
  return date?.isValid ? date : undefined;
}

/** Unix seconds or milliseconds, 20270102, or a spreadsheet's count of days. */
function fromNumber(text: string): DateTime | undefined {
  if (/^\d{8}$/.test(text)) return dayFrom(text.slice(0, 4), text.slice(4, 6), text.slice(6));
  const timeMs = {
    5: SPREADSHEET_EPOCH_MS + Number(text) * DAY_MS,
    10: Number(text) * 1000,
    13: Number(text),
  }[text.split(".")[0]!.length];
  const date = timeMs === undefined ? undefined : DateTime.fromMillis(timeMs, { zone: "utc" });
  return date && date.year >= 2000 && date.year < 2100 ? date : undefined;
}

function fromParts(text: string, order: DateOrder): DateTime | undefined {
  if (/^\d+(\.\d+)?$/.test(text)) return fromNumber(text);
  const parts = text.replace(/(?<=\d)(st|nd|rd|th)\b| de(?= )|[年月日]/g, " ").match(/\d+|\p{L}+/gu) ?? [];
  if (parts.length !== 3) return undefined;
  const word = parts.find((part) => /\D/.test(part));
  const [first, second, third] = parts.filter((part) => part !== word) as [string, string, string];
  if (word) {
    const month = monthNamed(word);
    if (!month) return undefined;
    return first.length === 4 ? dayFrom(first, month, second) : dayFrom(second, month, first);
  }
  if (first.length === 4) return dayFrom(first, second, third);
  return order === "dmy" ? dayFrom(third, second, first) : dayFrom(third, first, second);
}

/** Midnight in any zone names that zone's day. Any other time counts for the UTC day that it falls in. */
function readIn(cell: string, order: DateOrder): string | undefined {
  if (cell.length > LONGEST_DATE) return undefined;
  const text = cell
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/^'/, "")
    .replace(WEEKDAY, "");
  const [, hours, minutes, half, offsetHours, offsetMinutes = "0"] = CLOCK.exec(text) ?? [];
  const date = fromParts(text.replace(CLOCK, ""), order);
  const hour = half ? (Number(hours) % 12) + (half === "pm" ? 12 : 0) : Number(hours);
  if (!date || !offsetHours || hour + Number(minutes) === 0) return date?.toISODate() ?? undefined;
  const zone = FixedOffsetZone.parseSpecifier(`utc${offsetHours}:${offsetMinutes.padStart(2, "0")}`);
  return date.plus({ hour, minute: Number(minutes) - zone.offset(0) }).toISODate() ?? undefined;
}

/** The order of those cells that can be read in only one, if they agree. */
export function dateOrderOf(cells: string[]): DateOrder | undefined {
  const orders = new Set<DateOrder>();
  for (const cell of new Set(cells)) {
    const [dayFirst, monthFirst] = [readIn(cell, "dmy"), readIn(cell, "mdy")];
    if (!dayFirst !== !monthFirst) orders.add(dayFirst ? "dmy" : "mdy");
  }
  return orders.size === 1 ? [...orders][0] : undefined;
}

/** As 2027-01-02. "01/02/2027" is read only when `order` is known; with dots, the day comes first. */
export function readDay(cell: string, order: DateOrder | undefined): string | Unreadable {
  const known = order ?? (/^\d\d?\. ?\d\d?\./.test(cell) ? "dmy" : undefined);
  if (known) return readIn(cell, known) ?? NOT_A_DAY;
  const [dayFirst, monthFirst] = [readIn(cell, "dmy"), readIn(cell, "mdy")];
  if (!dayFirst || !monthFirst || dayFirst === monthFirst) return dayFirst ?? monthFirst ?? NOT_A_DAY;
  return new Unreadable(`could mean ${dayFirst} or ${monthFirst}`, true);
}
