import { expect } from "@playwright/test";
import type { Stack } from "@/e2e/support/stack";
import { callSimulator, choose, fill, press, putBy, rowOf, submit, test } from "./fixtures";

async function addTenant(stack: Stack, id: string, text = "backend") {
  await stack.ok("PUT", `/tenants/${id}`, { plan: "starter", name: text });
  await stack.ok("POST", `/tenants/${id}/grants`, { amount: "5", note: text });
  return (await stack.ok("POST", `/tenants/${id}/keys`, { name: text })).secret;
}

test("tenants are searched and paged", async ({ page, stack }) => {
  for (let number = 10; number < 40; number++)
    await stack.ok("PUT", `/tenants/shop-${number}`, { plan: "starter" });
  await page.goto("/tenants?search=shop-");
  const links = page.getByRole("table").getByRole("link");
  await expect(links).toHaveCount(25);
  await press(page, "Next");
  await expect(links).toHaveText(["shop-35", "shop-36", "shop-37", "shop-38", "shop-39"]);

  await page.getByRole("searchbox").fill("shop-12");
  await expect(links).toHaveText(["shop-12"]);
  await expect(page).toHaveURL("/tenants?search=shop-12");
  await page.getByRole("searchbox").fill("100%");
  await expect(page.getByText("No tenant matches")).toBeVisible();
});

test("quotas show what is inherited, and an override can be taken back", async ({ page, stack }) => {
  await stack.ok("PUT", "/plans/large", { limits: { rpm: 5000 } });
  await stack.ok("PUT", "/tenants/tuned", { plan: "starter", limits: { rpm: 7 }, weight: 2 });
  await page.goto("/tenants/tuned/quotas");
  const rpm = page.getByRole("group", { name: "Requests per minute" });
  await expect(rpm).toContainText("120Overridden");
  await expect(page.getByRole("group", { name: "Concurrent calls" })).toContainText("20Inherited");

  await page.getByLabel("Plan", { exact: true }).selectOption("large");
  await press(rpm, "Inherit from the plan");
  await expect(rpm).toContainText("5,000Inherited");
  await page.getByRole("combobox", { name: "Observe only" }).selectOption("On");
  await fill(page, { "Requests per day": "many" });
  await press(page, "Save quotas");
  await expect(page.getByRole("textbox", { name: "Requests per day" })).toHaveAccessibleDescription(
    /whole number/,
  );
  await fill(page, { "Requests per day": "" });
  expect(await putBy(page, () => press(page, "Save quotas"))).toEqual({
    plan: "large",
    limits: { rpm: null },
    observe: true,
  });
  await expect(page.getByText("Observed", { exact: true })).toBeVisible();
  await expect(page.getByText("No changes")).toBeVisible();

  await fill(page, { Weight: "9" });
  await press(page, "Discard");
  await expect(page.getByRole("textbox", { name: "Weight" })).toHaveValue("2");
});

test("suspending, resuming and revoking bind the next call", async ({ page, stack }) => {
  const secret = await addTenant(stack, "paused");
  await page.goto("/tenants/paused/keys");
  await choose(page, "More actions", "Suspend");
  await submit(page, "Suspend tenant");
  await expect(callSimulator(stack, secret)).rejects.toMatchObject({ status: 403 });
  await choose(page, "More actions", "Resume");
  await submit(page, "Resume tenant");
  await callSimulator(stack, secret);

  await choose(page, "Actions for backend", "Revoke");
  await submit(page, "Revoke key");
  await expect(rowOf(page, "backend")).toContainText("Revoked");
  await expect(callSimulator(stack, secret)).rejects.toMatchObject({ status: 401 });
});

test("a key is issued with limits by keyboard alone, and its secret is copied", async ({
  page,
  context,
  stack,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await addTenant(stack, "typed");
  await page.goto("/tenants/typed/keys");
  await expect(rowOf(page, "backend")).toBeVisible();
  const opener = page.getByRole("button", { name: "Issue key" });
  await opener.press("Enter");
  await expect(page.getByRole("dialog").getByLabel("Name")).toBeFocused();
  await page.keyboard.type("cron");
  const limited = page.getByRole("checkbox");
  while (!(await limited.evaluate((box) => box === document.activeElement))) await page.keyboard.press("Tab");
  for (const key of ["Space", "Tab", "3", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "Copy secret" }).press("Enter");
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  await callSimulator(stack, await page.evaluate(() => navigator.clipboard.readText()));
  await page.keyboard.press("Escape");
  await expect(rowOf(page, "cron")).toContainText("3 req/min");
  await expect(opener).toBeFocused();
});

test("a grant whose answer was lost is not made twice, and every digit of a balance shows", async ({
  page,
  stack,
}) => {
  await stack.ok("PUT", "/tenants/funded", { plan: "starter" });
  await page.goto("/tenants/funded/ledger");
  const dialog = page.getByRole("dialog");
  const balance = page.getByRole("group", { name: "Balance" });
  await press(page, "Grant credit");
  await fill(dialog, { Amount: "123456789.000000001" });
  await page.route("**/api/v1/tenants/funded/grants", (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  await press(dialog, "Grant credit");
  await expect(dialog.getByRole("alert")).toHaveText("Sluice cannot be reached.");
  await submit(page, "Grant credit");
  await expect(balance).toContainText("$123,456,789.000000001");

  await press(page, "Grant credit");
  await fill(dialog, { Amount: "12,5" });
  await press(dialog, "Grant credit");
  await expect(dialog.getByLabel("Amount")).toHaveAccessibleDescription(
    "Must be a number such as 2.50, from 0 to 999,999,999, with at most 9 decimals",
  );
  await fill(dialog, { Amount: "123,456,789.000000001" });
  await submit(page, "Grant credit");
  await expect(balance).toContainText("$246,913,578.000000002");
});

test("a list that cannot load says why, and loads on trying again", async ({ page }) => {
  await page.route("**/api/v1/plans", (route) => route.abort());
  await page.goto("/plans");
  await expect(page.getByText("Sluice cannot be reached.")).toBeVisible();
  await page.unrouteAll();
  await press(page, "Try again");
  await expect(rowOf(page, "starter")).toBeVisible();
});

test("markup in users' text stays text", async ({ page, stack }) => {
  const markup = `<b id="injected">bold</b> & "quoted"`;
  await callSimulator(stack, await addTenant(stack, "marked", markup), { user: markup });
  for (const path of ["/tenants?search=marked", "/tenants/marked/keys", "/tenants/marked/grants"]) {
    await page.goto(path);
    await expect(rowOf(page, markup)).toBeVisible();
    await expect(page.locator("#injected")).toHaveCount(0);
  }
  await page.getByRole("main").getByRole("link", { name: "Calls" }).click();
  await expect(page.getByRole("heading", { name: markup })).toBeVisible();
  await rowOf(page, "$0.000042").click();
  await expect(page.getByRole("dialog").getByText(markup, { exact: true })).toBeVisible();
  await expect(page.locator("#injected")).toHaveCount(0);
});

test("no page is wider than a phone", async ({ page, stack }) => {
  await callSimulator(stack, await addTenant(stack, "narrow", "W".repeat(200)));
  await page.setViewportSize({ width: 360, height: 740 });
  const tabs = ["", "/calls", "/quotas", "/rates", "/keys", "/own-keys", "/grants", "/ledger"].map(
    (tab) => `/tenants/narrow${tab}`,
  );
  for (const path of [
    "/tenants",
    "/plans",
    "/models",
    "/models/simulator",
    "/providers",
    "/capacity",
    ...tabs,
  ]) {
    await page.goto(path);
    await expect(page.getByRole("main")).toContainText(/simulator|starter/);
    await expect(page.locator(".animate-pulse")).toHaveCount(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(360);
  }
});
