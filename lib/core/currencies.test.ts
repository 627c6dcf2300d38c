import { expect, test } from "vitest";
import { formatPrice, fromUnits, toUnits } from "./currencies";

test.each([
  ["USD", "19.99", 1999n, "$19.99"],
  ["EUR", "50", 5000n, "€50.00"],
  ["JPY", "3000", 3000n, "¥3,000"],
  ["KWD", "3.07", 3070n, "KWD 3.07"],
  ["HUF", "10.45", 1045n, "HUF 10.45"],
  ["ISK", "500", 50_000n, "ISK 500"],
  ["UGX", "5", 500n, "UGX 5"],
])("%s %s is sent to Stripe as %i", (currency, price, units, shown) => {
  expect(toUnits(price, currency)).toBe(units);
  expect(fromUnits(units, currency)).toBe(price);
  expect(formatPrice(price, currency).replace(/\s/, " ")).toBe(shown);
});
