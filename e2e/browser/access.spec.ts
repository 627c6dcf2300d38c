import { expect } from "@playwright/test";
import { ADMIN, choose, createAdmin, fill, newcomer, press, signIn, test } from "./fixtures";

newcomer(
  "the setup link works once, even from a form that was already open",
  async ({ page, browser, stack }) => {
    const dead = page.getByRole("heading", { name: "This setup link does not work" });
    for (const path of ["/setup", "/setup?token=wrong"]) {
      await page.goto(path);
      await expect(dead).toBeVisible();
    }

    await page.goto(stack.setupUrl);
    const first = await browser.newPage();
    await createAdmin(first, stack);
    await first.close();
    await fill(page, { ...ADMIN, Email: "second@example.com" });
    await press(page, "Create admin");
    await expect(page.getByRole("main").getByRole("alert")).toContainText("was used or replaced");
    expect((await stack.pg.query("SELECT email FROM users")).rows).toEqual([{ email: ADMIN.Email }]);

    await page.goto(stack.setupUrl);
    await expect(dead).toBeVisible();
  },
);

test("every page needs a session, and a wrong password gives none", async ({ page, context }) => {
  await context.clearCookies();
  for (const path of ["/", "/tenants", "/tenants/starter/keys", "/plans", "/models", "/providers"]) {
    await page.goto(path);
    await expect(page).toHaveURL(/\/sign-in/);
  }
  await signIn(page, "not the password");
  await expect(page.getByRole("main").getByRole("alert")).toHaveText("Wrong email or password.");
  await expect(page.getByLabel("Email")).toHaveValue(ADMIN.Email);
  await page.goto("/tenants");
  await expect(page).toHaveURL("/sign-in?next=%2Ftenants");
});

test("a session that ends leads to sign-in, and then back to the same view", async ({ page, context }) => {
  await page.goto("/tenants/starter?range=7d");
  await expect(page.getByRole("group", { name: "Balance" })).toContainText("$");
  await context.clearCookies();
  await expect(page.getByText("You are signed out")).toBeVisible();
  await signIn(page);
  await expect(page).toHaveURL("/tenants/starter?range=7d");
  await expect(page.getByRole("button", { name: "Range: Last 7 days" })).toBeVisible();
});

test("a link opened while signed out leads to its page after sign-in", async ({ page, context }) => {
  await context.clearCookies();
  await page.goto("/tenants/starter?range=30d");
  await signIn(page, "not the password");
  await expect(page.getByRole("main").getByRole("alert")).toBeVisible();
  await signIn(page);
  await expect(page).toHaveURL("/tenants/starter?range=30d");
});

test("signing in never leads off the site, and signing out ends the session", async ({ page, stack }) => {
  await page.goto(`/sign-in?next=//${new URL(stack.url).host}/plans`);
  await signIn(page);
  await expect(page).toHaveURL("/overview");
  await choose(page, "User menu", "Sign out");
  await expect(page).toHaveURL("/sign-in");
  expect((await page.request.get("/api/v1/tenants")).status()).toBe(401);
});

test("a missing page or tenant says so", async ({ page }) => {
  await page.goto("/no-such-page");
  await expect(page.getByRole("heading", { name: "Page not found" })).toBeVisible();
  await page.goto("/tenants/nobody");
  await expect(page.getByText("No tenant has the ID nobody.")).toBeVisible();
});
