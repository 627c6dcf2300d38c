import { expect, type Page } from "@playwright/test";
import { addPerson } from "@/e2e/support/people";
import { until } from "@/e2e/support/until";
import { seriousViolationsOf } from "./axe";
import { callSimulator, fill, press, rowOf, test } from "./fixtures";

const chart = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const bars = (page: Page, name: string) => chart(page, name).locator(".recharts-bar-rectangle path");
const search = (page: Page) => Object.fromEntries(new URL(page.url()).searchParams);

async function expectAccessible(page: Page) {
  expect(await seriousViolationsOf(page)).toEqual([]);
}

// Three calls of $0.000042, two of them Ann's, and one refusal.
test.beforeAll(async ({ stack }) => {
  await stack.ok("PUT", "/tenants/charted", { plan: "starter", name: "Charted", limits: { rpd: 3 } });
  await stack.ok("POST", "/tenants/charted/grants", { amount: "5" });
  const { secret } = await stack.ok("POST", "/tenants/charted/keys", { name: "backend" });
  for (const user of ["ann", "ann", "bo"]) await callSimulator(stack, secret, { user });
  await expect(callSimulator(stack, secret)).rejects.toMatchObject({ status: 429 });
  await until(async () => {
    const { totals } = await stack.ok("GET", "/tenants/charted/usage");
    return totals.calls === 3 && totals.tenant429s === 1;
  });
});

test("a split's row filters the charts, and a bar opens its calls", async ({ page }) => {
  await page.goto("/usage?tenant=charted&range=7d");
  await expect(chart(page, "Charge and cost")).toContainText("$0.000126 charged");
  await page.getByRole("radio", { name: "End user" }).click();
  await expect(rowOf(page, "ann")).toContainText("$0.000084");

  const ann = chart(page, "Tokens").getByRole("button", { name: "ann" });
  await ann.click();
  await expect(ann).toHaveAttribute("aria-pressed", "false");
  await expect(bars(page, "Tokens")).toHaveCount(1);

  await press(page.getByRole("table"), "bo");
  await expect(page).toHaveURL(/endUser=bo/);
  await page.reload();
  await expect(chart(page, "Charge and cost")).toContainText("$0.000042 charged");
  await bars(page, "Tokens").first().hover();
  await expect(chart(page, "Tokens").getByRole("status")).toContainText(/Input 5\s*Output 4/);
  await bars(page, "Tokens").first().click();
  await expect(page).toHaveURL(/\/calls\?/);
  expect(search(page)).toMatchObject({ tenant: "charted", endUser: "bo" });
  await expect(rowOf(page, "$0.000042")).toHaveCount(1);

  await page.goBack();
  await press(page, "Remove the end user filter");
  await expect(rowOf(page, "ann")).toBeVisible();
});

test("a range is chosen in any zone, and the keyboard opens a point", async ({ page, stack }) => {
  await page.goto("/tenants/charted/usage");
  await page.getByRole("button", { name: /^Range/ }).click();
  await page.getByLabel("Time zone").selectOption("Asia/Tokyo");
  await fill(page, { From: "2024-03-02T00:00", To: "2024-03-01T00:00" });
  await press(page, "Apply");
  await expect(page.getByText("The end must be after the start.")).toBeVisible();
  await fill(page, { To: "2024-03-04T00:00" });
  await press(page, "Apply");
  await expect(page.getByRole("button", { name: "Range: Mar 2, 2024 – Mar 3, 2024, Tokyo" })).toBeVisible();
  await expect
    .poll(() => search(page))
    .toEqual({ from: "2024-03-01T15:00:00.000Z", to: "2024-03-03T15:00:00.000Z", tz: "Asia/Tokyo" });
  await expect(page.getByText("No tokens in this range")).toBeVisible();

  const { points } = await stack.ok("GET", "/tenants/charted/usage?range=1h");
  const busy = points.findIndex((point: { calls: number }) => point.calls > 0);
  await page.goto(`/tenants/charted/usage?from=${points[busy - 1].start}&to=${points[busy].end}`);
  await chart(page, "Tokens").getByRole("application").focus();
  await page.keyboard.press("ArrowRight");
  await expect(chart(page, "Tokens").getByRole("status")).toContainText("Enter for the calls");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/\/tenants\/charted\/calls\?/);
  expect(search(page)).toEqual({ from: points[busy].start, to: points[busy].end });
});

test("the overview charts the chosen figure and leads to a tenant", async ({ page }) => {
  await page.goto("/overview?range=24h");
  await page.getByRole("radio", { name: /^429s/ }).click();
  await expect(page).toHaveURL(/chart=429s/);
  await bars(page, "429s").last().click();
  await expect(page.getByRole("dialog")).toContainText("It has no row in the call log");
  await page.getByRole("link", { name: "See which tenants" }).and(page.locator('[href$="429s"]')).click();
  await expect(page.getByRole("table", { name: "Usage by tenant" })).toBeVisible();
  await expect(page.getByRole("radio", { name: "429s" })).toBeChecked();

  await page.goBack();
  const top = page.getByRole("table", { name: "Top tenants" }).getByRole("link").first();
  const name = await top.innerText();
  await expectAccessible(page);
  await top.click();
  await expect(page.getByRole("heading", { name, exact: true })).toBeVisible();
  await expect(page.getByRole("button", { name: /^Range: Last 24 hours/ })).toBeVisible();
});

test("the portal shows no cost, margin or provider, even to an operator", async ({
  page,
  context,
  stack,
}) => {
  async function expectOnlyCharges() {
    await expect(chart(page, "Spend")).toContainText("$0.000126 for 3 calls");
    await chart(page, "Spend").getByRole("application").hover();
    await expect(chart(page, "Spend").getByRole("status")).toContainText("Charge $0.00");
    await expect(page.getByRole("main")).not.toContainText(/cost|margin|provider/i);
  }
  await page.goto("/portal/charted/usage?split=provider&provider=other");
  await expectOnlyCharges();

  await context.addCookies((await addPerson(stack, { tenants: { charted: "viewer" } })).cookies);
  await page.goto("/portal/charted");
  await expect(page.getByRole("group", { name: "Balance" })).toContainText("$4.999874");
  await expect(page.getByRole("table", { name: "Usage by model" })).toContainText("simulator");
  await expectOnlyCharges();
});
