import { expect, test } from "vitest";
import { periodAt } from "./periods";

test.each([
  ["month", "Asia/Kolkata", "2027-02-28T18:29:59.999Z", "2027-01-31T18:30Z", "2027-02-28T18:30Z"],
  ["month", "Asia/Kolkata", "2027-02-28T18:30Z", "2027-02-28T18:30Z", "2027-03-31T18:30Z"],
  ["day", "America/New_York", "2027-03-14T12:00Z", "2027-03-14T05:00Z", "2027-03-15T04:00Z"],
  ["day", "America/Havana", "2027-03-14T12:00Z", "2027-03-14T05:00Z", "2027-03-15T04:00Z"],
  ["week", "UTC", "2027-01-03T23:00Z", "2026-12-28T00:00Z", "2027-01-04T00:00Z"],
] as const)("the %s in %s at %s", (kind, zone, at, start, end) => {
  expect(periodAt(kind, zone, Date.parse(at))).toEqual({
    startMs: Date.parse(start),
    endMs: Date.parse(end),
  });
});
