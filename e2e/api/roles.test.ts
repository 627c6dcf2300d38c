// Generated from the tables of routes and pages: whatever joins them is tried here without an edit.
import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pagesOf } from "@/e2e/support/pages";
import { addPerson } from "@/e2e/support/people";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { OPERATOR_ROLES, roleAllows, TENANT_ROLES } from "@/lib/contracts/permissions";
import type { Route } from "@/lib/contracts/route";
import { routes } from "@/lib/contracts/routes";

const SCOPE = "usage:read";
/** More would time out in the queue for Postgres on a busy machine. */
const AT_ONCE = 16;
const ACTORS = [...OPERATOR_ROLES, ...TENANT_ROLES, "stranger", "token", "tenant's token", "nobody"] as const;
type Actor = (typeof ACTORS)[number];
type Send = (method: string, path: string, body?: unknown) => ReturnType<typeof request>;

const isOneOf = <T extends string>(list: readonly T[], actor: string): actor is T =>
  list.includes(actor as T);
const nameOf = (route: Route) => `${route.method} ${route.path}`;
const ofTenant = (route: Route) => route.path.includes("{tenant}");

let stack: Stack;
const senders = {} as Record<Actor, Send>;
beforeAll(async () => {
  stack = await startStack();
  const { plan } = await stack.ok("GET", "/tenants/starter");
  for (const id of ["acme", "other"]) await stack.ok("PUT", `/tenants/${id}`, { plan });
  for (const role of OPERATOR_ROLES) senders[role] = (await addPerson(stack, { role })).send;
  for (const role of TENANT_ROLES) senders[role] = (await addPerson(stack, { tenants: { acme: role } })).send;
  senders.stranger = (await addPerson(stack, { tenants: { other: "owner" } })).send;
  const bearer =
    (secret?: string): Send =>
    (method, path, body) =>
      request(stack.url + path, method, body, { authorization: secret && `Bearer ${secret}` });
  const token = { name: "Scoped", scopes: [SCOPE] };
  senders.token = bearer((await stack.ok("POST", "/api-tokens", token)).secret);
  senders["tenant's token"] = bearer((await stack.ok("POST", "/tenants/acme/api-tokens", token)).secret);
  senders.nobody = bearer();
});
afterAll(() => stack.stop());

/** Junk ids and an unknown field stop an allowed request at validation, which follows the guard. */
async function tryRoute(actor: Actor, route: Route) {
  const path = route.path.replace("{tenant}", "acme").replace(/\{\w+\}/g, "-");
  const body = route.method === "PUT" || route.method === "POST" ? { unknown: 1 } : undefined;
  const { status, body: answer } = await senders[actor](route.method, `/api/v1${path}`, body);
  const message = answer?.error?.message ?? "";
  if (status === 401) return "unknown";
  if (status === 403 && message.includes(`the permission ${route.permission}`)) return "forbidden";
  if (status === 404 && message === "There is no such tenant.") return "hidden";
  return status >= 500 || message.startsWith("There is no such route") ? `broken: ${message}` : "let in";
}

function dueTo(actor: Actor, route: Route) {
  const { permission } = route;
  if (permission === "public") return "let in";
  if (actor === "nobody") return "unknown";
  if (actor === "stranger" && ofTenant(route)) return "hidden";
  if (permission === "signed-in") return "let in";
  if (actor === "stranger") return "forbidden";
  const reaches = ofTenant(route) || actor === "token" || isOneOf(OPERATOR_ROLES, actor);
  const holds =
    actor === "token" || actor === "tenant's token" ? permission === SCOPE : roleAllows(actor, permission);
  return reaches && holds ? "let in" : "forbidden";
}

// Written by method and path, without the permission table, so that a mistake in that table fails here.
const PUBLIC = /^(GET \/(openapi\.json|portal\/logo)|POST \/stripe\/webhook)$/;
const ONESELF = /^\w+ \/(me|principal)(\/|$)|^POST .*\/alerts\/read$/;
const CHANGE = /^(?!GET )/;
const CHANGE_BUT_BILLING =
  /^(?!GET |\w+ .*\/(grants|budgets|invoices|payments|write-offs|cases|refunds|top-ups|billing-details|alert-choices|(?<=\{tenant\}\/)(channels|deliveries)|corrections|adjustments)(\/|$))/;
const KEYS = /\/(keys|providers|api-tokens|playground)(\/|$)/;
const CONTENTS = /\/batch-files|\/batches\/.*\/(results|errors)$/;
const NEVER_A_TENANT = [
  /^\w+ (?!\/tenants\/\{tenant\})/,
  /^(?!GET )\w+ \/tenants\/\{tenant\}($|\/(grants|payments|write-offs|boosts?|quotas?|limits)(\/|$))/,
  /\/(exceptions|objects|portal-links|portal-views|audit|goodwill|allowance|diagnosis|notes|refunds)(\/|$)/,
];
const NEVER: Record<Actor, RegExp[]> = {
  admin: [],
  support: [
    CONTENTS,
    /^(PUT (?!\/cases\/)|DELETE (?!.*\/boosts\/))/,
    /^POST (?!.*\/(previews?|replays?|boosts|goodwill|portal-views)$|.*\/cases(\/|$))/,
  ],
  finance: [
    CONTENTS,
    new RegExp(`${CHANGE_BUT_BILLING.source}(?!.*/bill(s|-source|-tolerance)\\b)(?!.*/(preview|replay)s?$)`),
  ],
  owner: NEVER_A_TENANT,
  developer: [...NEVER_A_TENANT, /^(?!GET ).*\/(members|invitations)/],
  billing: [...NEVER_A_TENANT, CHANGE_BUT_BILLING, KEYS, CONTENTS],
  viewer: [...NEVER_A_TENANT, CHANGE, CONTENTS],
  stranger: [/./],
  token: [CHANGE, KEYS],
  "tenant's token": [...NEVER_A_TENANT, CHANGE, KEYS],
  nobody: [/./],
};

describe.each(ACTORS)("%s", (actor) => {
  test("is let in to the routes that the table allows, and to none that it must never use", async () => {
    const all = Object.values<Route>(routes);
    const outcomes: string[][] = [];
    for (let from = 0; from < all.length; from += AT_ONCE) {
      const some = all.slice(from, from + AT_ONCE);
      outcomes.push(
        ...(await Promise.all(some.map(async (route) => [nameOf(route), await tryRoute(actor, route)]))),
      );
    }
    expect(Object.fromEntries(outcomes)).toEqual(
      Object.fromEntries(all.map((route) => [nameOf(route), dueTo(actor, route)])),
    );
    const wronglyLetIn = outcomes
      .filter(([name, outcome]) => outcome === "let in" && NEVER[actor].some((rule) => rule.test(name)))
      .filter(([name]) => !PUBLIC.test(name) && (actor === "nobody" || !ONESELF.test(name)));
    expect(wronglyLetIn).toEqual([]);
  });
});

const PAGES = pagesOf("acme");

async function tryPage(actor: Actor, url: string) {
  const { status, text, headers } = await senders[actor]("GET", url);
  if (status !== 200) return `${status} ${headers.get("location")}`;
  if (!text.includes('<main id="content"')) return "sign-in";
  const navigation = /<nav aria-label="Main".*?<\/nav>/s.exec(text)![0];
  const bases = [...navigation.matchAll(/href="(\/portal\/\w+)?/g)].map(([, base]) => base ?? "console");
  const shown = text.includes(">You do not have access to this page<") ? "refused" : "shown";
  return `${shown} beside ${[...new Set(bases)]}`;
}

function pageDueTo(actor: Actor, { area, permission }: (typeof PAGES)[number]) {
  const allows = (role) => (permission === "signed-in" || roleAllows(role, permission) ? "shown" : "refused");
  if (isOneOf(OPERATOR_ROLES, actor)) {
    return `${allows(actor)} beside ${area === "portal" ? "/portal/acme" : "console"}`;
  }
  if (isOneOf(TENANT_ROLES, actor))
    return `${area === "console" ? "refused" : allows(actor)} beside /portal/acme`;
  if (actor === "stranger") return "refused beside /portal/other";
  return "sign-in";
}

// A page takes no token, so one of the two stands for both.
test.each(ACTORS.filter((actor) => actor !== "tenant's token"))(
  "%s gets only its own pages",
  async (actor) => {
    const outcomes = await Promise.all(PAGES.map(async ({ url }) => [url, await tryPage(actor, url)]));
    expect(Object.fromEntries(outcomes)).toEqual(
      Object.fromEntries(PAGES.map((page) => [page.url, pageDueTo(actor, page)])),
    );
  },
);

test("every page behind the sign-in is in a table, or shows one row of a page that is", () => {
  const inTables = pagesOf("[tenant]").map(({ url }) => url);
  const onDisk = (readdirSync("app", { recursive: true }) as string[])
    .filter((file) => /^(\(console\)|portal\/\[tenant\])\/(.*\/)?page\.tsx$/.test(file))
    .map((file) => `/${file}`.replace(/\/\(\w+\)|\/page\.tsx$/g, ""));
  expect(onDisk).toEqual(expect.arrayContaining(inTables));
  expect(
    onDisk.filter((url) => ![url, url.replace(/(\/\[\w+\])+$/, "")].some((each) => inTables.includes(each))),
  ).toEqual([]);
});

test("a tenant's answers leave out our terms and notes, and the operator's hold them", async () => {
  await stack.ok("PUT", "/tenants/acme", { markupPercent: "37.25", weight: 4321 });
  await stack.ok("POST", "/tenants/acme/grants", { amount: "1", note: "Slow to pay" });
  for (const path of ["", "/rates", "/grants"].map((part) => `/api/v1/tenants/acme${part}`)) {
    const ours = /"37\.25"|:4321\b|Slow to pay/;
    expect((await senders.support("GET", path)).text).toMatch(ours);
    const theirs = await senders.owner("GET", path);
    expect(theirs.status).toBe(200);
    expect(theirs.text).not.toMatch(ours);
  }
});

test("a section that is switched off closes its routes and pages to tenants alone", async () => {
  await stack.ok("PUT", "/portal", { closedSections: ["rates", "tokens"] });
  expect(await tryRoute("owner", routes.getPriceList)).toBe("forbidden");
  expect(await tryPage("owner", "/portal/acme/rates")).toBe("refused beside /portal/acme");
  expect(await tryRoute("tenant's token", routes.getPrincipal)).toBe("unknown");
  expect(await tryRoute("support", routes.getPriceList)).toBe("let in");
  await stack.ok("PUT", "/portal", { closedSections: null });
});

test("what a closed section shows is left out of other routes' answers", async () => {
  await stack.ok("PUT", "/tenants/acme", { limits: { rpm: 7531 }, creditLimit: "86.42" });
  const shown = async (actor: Actor, part = "") => {
    const { status, text } = await senders[actor]("GET", `/api/v1/tenants/acme${part}`);
    expect(status).toBe(200);
    return { limits: /:7531\b/.test(text), money: /"balance"|"86\.42"/.test(text) };
  };
  expect(await shown("owner")).toEqual({ limits: true, money: true });
  await stack.ok("PUT", "/portal", { closedSections: ["billing"] });
  expect(await shown("owner")).toEqual({ limits: true, money: false });
  await stack.ok("PUT", "/portal", { closedSections: ["limits"] });
  for (const part of ["", "/past"]) {
    expect(await shown("owner", part)).toEqual({ limits: false, money: true });
    expect(await shown("support", part)).toEqual({ limits: true, money: true });
  }
  await stack.ok("PUT", "/portal", { closedSections: null });
});
