import { expect, test } from "vitest";
import { z } from "zod";
import { isOperatorOnly, operatorOnly, tenantsView } from "./operator-only";
import { roleAllows, TENANT_ROLES } from "./permissions";
import type { Route } from "./route";
import { routes } from "./routes";

const OURS = /cost|margin|markup|price|provider|weight|planTerms/i;
/** Fields that only sound like ours. */
const THEIRS = [
  // The tenant's own account at a vendor.
  /^\/tenants\/\{tenant\}\/providers\S* (items\.)?provider$/,
  // How its own charge was reckoned.
  /\.charge\.(unitPrice|unpriced)$/,
  // What it pays for a pack of credit.
  /^\/tenants\/\{tenant\}\/top-ups\S* (items\.|packs\.)?price$/,
  // The same two, as a case keeps them.
  /\/evidence (dearestCalls\.lines\.unitPrice|topUp\.price)$/,
  // A count of its own calls, which names no account.
  /\.provider429s$/,
  // How many of its lines are in providers' batches, and whether it gets its batch rates. Neither names an account.
  /\/batch\S* (items\.atProviders|atProviders|models\.batchPrices)$/,
];

/** The fields that `tenantsView` leaves in. It cannot look inside other kinds of schema, so their marks do not count. */
function reachable(schema: z.core.$ZodType, path: string[] = [], stripped = true): string[] {
  if (schema instanceof z.ZodObject) {
    return Object.entries(schema.shape).flatMap(([name, field]) =>
      stripped && isOperatorOnly(field)
        ? []
        : [[...path, name].join("."), ...reachable(field, [...path, name], stripped)],
    );
  }
  const understood = /^(optional|nullable|array|union|record)$/.test(schema._zod.def.type);
  return Object.values(schema._zod.def)
    .flat()
    .filter((part) => part instanceof z.ZodType)
    .flatMap((part) => reachable(part, path, stripped && understood));
}

const forTenants = ({ path, permission }: Route) =>
  permission === "public" ||
  permission === "signed-in" ||
  (path.includes("{tenant}") && TENANT_ROLES.some((role) => roleAllows(role, permission)));

test("no answer that a tenant can get has an unmarked field about our cost, margin, prices or providers", () => {
  const fields = Object.values<Route>(routes)
    .filter(forTenants)
    .flatMap((route) => reachable(route.output).map((field) => `${route.path} ${field}`));
  expect(fields).toContain("/tenants/{tenant}/rates items.rates.input");
  const leaks = fields.filter((name) => OURS.test(name.split(/[ .]/).at(-1)!));
  expect(leaks.filter((name) => !THEIRS.some((rule) => rule.test(name)))).toEqual([]);
});

test("marked fields are left out at any depth, also when described", () => {
  const line = z.object({ charge: z.string(), cost: operatorOnly(z.string()).describe("Ours") });
  const schema = z.object({ lines: z.array(line).nullable(), byModel: z.record(z.string(), line) });
  const full = { charge: "2", cost: "1" };
  expect(tenantsView(schema, { lines: [full], byModel: { a: full } }, () => true)).toEqual({
    lines: [{ charge: "2" }],
    byModel: { a: { charge: "2" } },
  });
});
