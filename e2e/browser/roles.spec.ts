import { expect, type Page } from "@playwright/test";
import { LOGO } from "@/e2e/support/logo";
import { callSimulator, choose, fill, press, rowOf, signInAs, submit, test } from "./fixtures";

const navigation = (page: Page) => page.getByRole("navigation", { name: "Main" });
const goTo = (page: Page, name: string) => navigation(page).getByRole("link", { name, exact: true }).click();
const htmlOf = async (page: Page, path: string) => (await page.request.get(path)).text();
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const heading = (page: Page, name: string) => page.getByRole("heading", { name, level: 1 });

async function command(page: Page, typed: string, option: string | RegExp) {
  // The key does nothing until the page's scripts have started.
  await expect(async () => {
    await page.keyboard.press("ControlOrMeta+k");
    await expect(page.getByRole("dialog", { name: "Command palette" })).toBeVisible({ timeout: 2000 });
  }).toPass();
  await page.keyboard.insertText(typed);
  await expect(page.getByRole("option", { name: option, selected: true })).toBeVisible();
  await page.keyboard.press("Enter");
}

let callId: string;
test.beforeAll(async ({ stack }) => {
  const { plan } = await stack.ok("GET", "/tenants/starter");
  await stack.ok("PUT", "/tenants/daily", { name: "Daily Works", plan, markupPercent: "50" });
  await stack.ok("POST", "/tenants/daily/grants", { amount: "5" });
  const { secret } = await stack.ok("POST", "/tenants/daily/keys", { name: "Backend" });
  await callSimulator(stack, secret);
  await expect(async () => {
    callId = (await stack.ok("GET", "/tenants/daily/calls")).items[0].id;
  }).toPass();
});
test.afterEach(async ({ stack }) => {
  await stack.ok("PUT", "/portal", { name: null, closedSections: null });
  await stack.ok("DELETE", "/portal/logo");
});

test("an admin names the portal, closes a section, and finds the change in the audit log", async ({
  page,
}) => {
  await page.goto("/settings/portal");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "a.png", mimeType: "image/png", buffer: LOGO });
  await expect(button(page, "Remove logo")).toBeVisible();
  await fill(page, { Name: "Example AI" });
  await page.getByRole("checkbox", { name: /^Usage/ }).uncheck();
  await press(page, "Save changes");
  await expect(page.getByText("Saved the portal's settings")).toBeVisible();

  await goTo(page, "Audit log");
  await page.getByRole("combobox", { name: "Action" }).selectOption("portal.put");
  await expect(page).toHaveURL("/audit?action=portal.put");
  await button(page, "portal.put").first().click();
  await expect(page.getByRole("dialog").getByRole("row", { name: "name Sluice Example AI" })).toBeVisible();
  await press(page, "Close");

  await command(page, "daily w", /Daily Works/);
  await page.getByRole("link", { name: "Open portal" }).click();
  await expect(page).toHaveURL(/\/portal\/daily\/\w+/);
  await expect(page).toHaveTitle(/ · Example AI$/);
  await expect(page.getByRole("link", { name: "Example AI" }).locator("img")).toHaveJSProperty(
    "naturalWidth",
    1,
  );
  await expect(navigation(page)).not.toContainText("Usage");
});

test("support finds a call and reads plans, but can change nothing", async ({ page, stack }) => {
  await signInAs(page, stack, { role: "support" });
  await page.goto("/plans");
  await page.getByRole("table").getByRole("button").first().click();
  await expect(page.getByRole("dialog").getByLabel("Markup")).toBeDisabled();
  await expect(button(page, "Save changes")).toHaveCount(0);
  await press(page, "Done");
  await expect(button(page, "New plan")).toHaveCount(0);
  await page.goto("/models/simulator");
  await expect(page.getByRole("heading", { name: "Before the markup" })).toBeVisible();
  await expect(page.getByRole("button", { name: /^(Change|Edit) / })).toHaveCount(0);
  await command(page, callId, "Find this call");
  await expect(page).toHaveURL(new RegExp(`/calls\\?search=${callId}`));
});

test("finance grants credit and sees it in the ledger, but issues no key", async ({ page, stack }) => {
  await signInAs(page, stack, { role: "finance" });
  await page.goto("/tenants/daily/ledger");
  expect(await htmlOf(page, "/tenants/starter")).toContain("Starter</h1>");
  await expect(rowOf(page, "+$5.00")).toBeVisible();
  await expect(button(page, "Issue key")).toHaveCount(0);
  await press(page, "Grant credit");
  await fill(page.getByRole("dialog"), { Amount: "7" });
  await submit(page, "Grant credit");
  await expect(rowOf(page, "+$7.00")).toBeVisible();
});

test("an owner of two tenants switches between them, and never gets the console", async ({ page, stack }) => {
  const { id } = await signInAs(page, stack, { tenants: { daily: "owner", starter: "owner" } });
  await page.goto("/tenants/daily");
  await expect(page.getByText("You do not have access to this page")).toBeVisible();
  await expect(navigation(page)).not.toContainText("Providers");
  await goTo(page, "Members");
  await expect(rowOf(page, id)).toBeVisible();
  await choose(page, "Switch tenant", "Starter");
  await expect(page).toHaveURL("/portal/starter");

  await stack.pg.query("UPDATE memberships SET role = 'billing' WHERE user_id = $1", [id]);
  await goTo(page, "Models and rates");
  await expect(button(page, "User menu")).toContainText("Billing");
  await expect(navigation(page)).not.toContainText("Keys");
});

test("a developer makes an API token, uses it and revokes it", async ({ page, stack }) => {
  await signInAs(page, stack, { tenants: { daily: "developer" } });
  await page.goto("/");
  await command(page, "new api", "New API token");
  await fill(page, { Name: "Nightly" });
  await expect(page.getByLabel("members:write")).toHaveCount(0);
  await press(page, "Read only");
  await press(page, "Create token");
  const authorization = `Bearer ${await page.getByRole("group", { name: "Secret" }).textContent()}`;
  const read = async () =>
    (await stack.api("GET", "/tenants/daily/rates", undefined, { authorization })).status;
  expect(await read()).toBe(200);
  await submit(page, "Done");
  await choose(page, "Actions for Nightly", "Revoke");
  await submit(page, "Revoke token");
  expect(await read()).toBe(401);
});

test("billing reads the balance and the rates, with no word of markup, and no keys", async ({
  page,
  stack,
}) => {
  await signInAs(page, stack, { tenants: { daily: "billing" } });
  await page.goto("/");
  await expect(page.getByRole("group", { name: "Balance" })).toContainText("$");
  await goTo(page, "Models and rates");
  await expect(page.getByRole("row", { name: /^simulator \$3\.00 \$12\.00/ })).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText(/markup|50%/i);
  await page.goto("/portal/daily/keys");
  await expect(page.getByText("You do not have access to this page")).toBeVisible();
  // What comes with an operator's page does not come for others.
  expect(await htmlOf(page, "/tenants/starter")).not.toContain("Starter");
  expect(await htmlOf(page, "/overview")).not.toContain("dismissed");
});

test("a viewer looks at keys on a phone, in the dark, and signs out", async ({ page, stack }) => {
  await signInAs(page, stack, { tenants: { daily: "viewer" } });
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto("/");
  await command(page, "dark", "Dark theme");
  await expect(page.locator("html")).toContainClass("dark");
  await press(page, "Open navigation");
  await goTo(page, "API keys");
  await expect(heading(page, "API keys")).toBeVisible();
  await expect(rowOf(page, "Backend")).toBeVisible();
  await expect(page.getByRole("button", { name: /^(Issue key|Actions for)/ })).toHaveCount(0);
  await press(page, "Open navigation");
  await choose(page, "User menu", "Sign out");
  await expect(heading(page, "Sign in")).toBeVisible();
});

test("the API reference lists the routes, and asks no other host for anything", async ({ page, stack }) => {
  const origins = new Set<string>();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  await page.goto("/api/reference");
  await expect(page.getByRole("heading", { name: "Sluice management API" })).toBeVisible();
  await expect(page.getByText("/api/v1/providers").first()).toBeVisible();
  expect([...origins]).toEqual([stack.url]);
});
