import { expect, test } from "vitest";
import { DAY_MS } from "@/lib/core/time";
import { Account } from "@/lib/ledger/account";
import { daysLeft } from "./forecast";

/** Two days before April, which has 30. */
const NOW = Date.UTC(2030, 2, 30);

test.each([
  ["plain credit", { balance: 100n, grants: [[100n]] }, 10],
  ["a credit limit", { balance: -20n, creditLimit: 50n }, 3],
  ["debt past the limit", { balance: -60n, creditLimit: 50n }, 0],
  ["nothing being spent", { balance: -60n, burnRate: 0n }, null],
  ["a grant that is spent before it expires", { balance: 100n, grants: [[70n], [30n, 5]] }, 10],
  ["a grant that expires half spent", { balance: 100n, grants: [[40n], [60n, 3]] }, 7],
  ["everything expiring", { balance: 100n, grants: [[100n, 2]] }, 2],
  ["two expiries", { balance: 100n, grants: [[40n], [10n, 2], [50n, 4]] }, 8],
  ["a renewal that comes too late", { balance: 10n, grants: [[10n]], amount: 1000n }, 1],
  ["a renewal that keeps up", { balance: 30n, grants: [[30n, 2]], amount: 1000n }, null],
  ["a renewal that does not", { balance: 30n, grants: [[30n, 2]], amount: 50n }, 7],
  ["renewals that stretch bought credit", { balance: 220n, grants: [[220n]], amount: 200n }, 62],
])("days left at 10 a day, with %s", (_, terms, days) => {
  const { balance, grants = [], amount = 0n, creditLimit = 0n, burnRate = 10n } = terms;
  const remainders = grants.map(([left, day = Infinity], index) => ({
    grantId: String(index),
    left,
    fromMs: 0,
    untilMs: NOW + day * DAY_MS,
  }));
  const month = { amount, startMs: Date.UTC(2030, 2), renewsMs: Date.UTC(2030, 3), overgranted: 0n };
  const monthly = { amount, rolloverMonths: 0, postpaid: creditLimit > 0n, timeZone: "UTC" };
  const account = new Account("acme", 0n, balance, remainders, month, null);
  expect(daysLeft(account, { monthly, creditLimit, burnRate }, NOW)).toBe(days);
});
