import { expect, test } from "vitest";
import { DAY_MS } from "@/lib/core/time";
import { daysLeft } from "./forecast";

test.each([
  ["plain credit", 100n, 0n, [], 10],
  ["a credit limit", -20n, 50n, [], 3],
  ["debt past the limit", -60n, 50n, [], 0],
  ["a grant that is spent before it expires", 100n, 0n, [[5, -30n]], 10],
  ["a grant that expires half spent", 100n, 0n, [[3, -60n]], 7],
  ["everything expiring", 100n, 0n, [[2, -100n]], 2],
  [
    "two expiries",
    100n,
    0n,
    [
      [2, -10n],
      [4, -50n],
    ],
    8,
  ],
  ["a renewal that comes too late", 10n, 0n, [[2, 1000n]], 1],
  [
    "a renewal that keeps up",
    30n,
    0n,
    [
      [2, -30n],
      [2, 1000n],
    ],
    null,
  ],
  [
    "a renewal that does not",
    30n,
    0n,
    [
      [2, -30n],
      [2, 50n],
    ],
    7,
  ],
])("days left at 10 a day, with %s", (_, balance, limit, changes, days) => {
  const dated = changes.map(([day, amount]) => [day * DAY_MS, amount]);
  expect(daysLeft({ balance, changes: dated }, limit, 10n, 0)).toBe(days);
});
