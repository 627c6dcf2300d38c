// Generated from the tables of pages: a page that joins them is walked here without an edit.
import { expect, type Page } from "@playwright/test";
import { pagesOf } from "@/e2e/support/pages";
import { until } from "@/e2e/support/until";
import { seriousViolationsOf } from "./axe";
import { callSimulator, press, signInAs, test } from "./fixtures";

const TENANT = "walked";
const PAGES = pagesOf(TENANT);
const ALSO_IN_DARK = ["/overview", "/audit", `/portal/${TENANT}/keys`];

test.beforeAll(async ({ stack }) => {
  const { plan } = await stack.ok("GET", "/tenants/starter");
  const path = `/tenants/${TENANT}`;
  await stack.ok("PUT", path, { name: "Walked", plan, limits: { rpm: 600 } });
  await stack.ok("POST", `${path}/grants`, { amount: "5" });
  await stack.ok("POST", `${path}/api-tokens`, { name: "Export", scopes: ["usage:read"] });
  await callSimulator(stack, (await stack.ok("POST", `${path}/keys`, { name: "Backend" })).secret);
  await until(async () => (await stack.ok("GET", `${path}/calls`)).items.length > 0);
});

async function expectAccessible(page: Page, where: string) {
  const findings = (await seriousViolationsOf(page)).flatMap(({ id, nodes }) =>
    nodes.slice(0, 3).map(({ html, any }) => `${id}: ${html} ${any[0]?.message ?? ""}`),
  );
  expect.soft(findings, where).toEqual([]);
}

async function visit(page: Page, url: string, title: string) {
  await page.goto(url);
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  await expect(page.locator(".animate-pulse")).toHaveCount(0);
  await expect(page.getByText(/This could not be loaded|You do not have access/)).toHaveCount(0);
  expect.soft(await page.title(), url).toMatch(new RegExp(title));
  await expectAccessible(page, url);
  if (!ALSO_IN_DARK.includes(url)) return;
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("html")).toContainClass("dark");
  await expectAccessible(page, `${url} in dark`);
  await page.emulateMedia({ colorScheme: "light" });
}

test.describe.configure({ timeout: 300_000 });

test("each page of the console loads for an admin, and axe finds nothing serious", async ({ page }) => {
  for (const { url, label, section } of PAGES.filter(({ area }) => area === "console"))
    await visit(page, url, `^(${label}|${section}) · `);
  await press(page, "Search");
  await expectAccessible(page, "the palette");
});

test("each page of the portal loads for an owner, and axe finds nothing serious", async ({ page, stack }) => {
  await signInAs(page, stack, { tenants: { [TENANT]: "owner" } });
  for (const { url, label, section } of PAGES.filter(({ area }) => area === "portal"))
    await visit(page, url, `^(${label}|${section}) · `);
  await visit(page, "/account", "account");
  await visit(page, "/sign-in", "Sign in");
});
