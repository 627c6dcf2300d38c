import { afterAll, expect, test, vi } from "vitest";
import { explanationQuery } from "@/lib/contracts/explain";
import { periodsOf, spanOf } from "./periods";

vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2027-03-30T12:29:30Z") });
afterAll(() => void vi.useRealTimers());

const periods = (query) => periodsOf(explanationQuery.parse(query));
const tuesday = {
  from: "2027-03-16T00:00:00-04:00",
  to: "2027-03-17T00:00:00-04:00",
  timeZone: "America/New_York",
};

test.each([
  ["the day before", tuesday, "03-15T04:00", "03-16T04:00"],
  [
    "a week earlier, before the clocks changed",
    { ...tuesday, against: "week" },
    "03-09T05:00",
    "03-10T05:00",
  ],
  [
    "a day of 23 hours",
    { ...tuesday, from: "2027-03-15T04:00:00Z", to: "2027-03-16T04:00:00Z" },
    "03-14T05:00",
    "03-15T04:00",
  ],
  [
    "a longer month",
    { from: "2027-02-01T00:00:00Z", to: "2027-03-01T00:00:00Z" },
    "01-01T00:00",
    "02-01T00:00",
  ],
  ["as much of yesterday as of today", { from: "2027-03-30T00:00:00Z" }, "03-29T00:00", "03-29T12:30"],
  [
    "the same, for a day that ends tonight",
    { from: "2027-03-30T00:00:00Z", to: "2027-03-31T00:00:00Z" },
    "03-29T00:00",
    "03-29T12:30",
  ],
  ["the same hours of a running day", { range: "24h" }, "03-28T13:00", "03-29T12:30"],
  ["as much of last month as of this", { from: "2027-03-01T00:00:00Z" }, "02-01T00:00", "02-28T12:30"],
  [
    "any other length",
    { from: "2027-03-29T10:07:00Z", to: "2027-03-29T10:17:00Z" },
    "03-29T09:57",
    "03-29T10:07",
  ],
  [
    "the last day of a shorter month",
    { from: "2027-03-29T00:00:00Z", to: "2027-03-30T00:00:00Z", against: "month" },
    "02-28T00:00",
    "03-01T00:00",
  ],
])("a period is compared with %s", (_name, query, from, to) => {
  expect(spanOf(periods(query).before)).toEqual({ from: `2027-${from}:00.000Z`, to: `2027-${to}:00.000Z` });
});

test.each([
  [{ range: "30d", against: "week" }, /would overlap/],
  [{ from: "2025-01-01T00:00:00Z" }, /At most 366 days/],
  [{ from: "2027-04-01T00:00:00Z", to: "2027-04-02T00:00:00Z" }, /future/],
])("%o is refused", (query, cause) => expect(() => periods(query)).toThrow(cause));
