import { expect } from "@playwright/test";
import { callSimulator, choose, fill, press, rowOf, signInAs, submit, test } from "./fixtures";

test.afterEach(({ stack }) => stack.ok("PUT", "/accounting", { creditUnit: null }));

test("an admin makes a plan postpaid with a budget, and records what its tenant pays", async ({
  page,
  stack,
}) => {
  await stack.ok("PUT", "/plans/invoiced", {});
  const { key } = await stack.ok("POST", "/tenants", {
    id: "debtor",
    plan: "invoiced",
    key: { name: "Web" },
  });
  await page.goto("/plans");
  await press(page, "invoiced");
  await page.getByLabel("Billing").selectOption("Postpaid");
  await press(page, "Add budget");
  const budget = page.getByRole("dialog", { name: "New budget" });
  await fill(budget, { ID: "each", Amount: "5" });
  await budget.getByLabel("Applies to").selectOption("End users");
  await press(budget, "Create budget");
  await expect(page.getByRole("dialog")).toContainText("$5.00 a month for each end user");
  await fill(page, { "Credit limit": "50" });
  await submit(page, "Save changes");
  await expect(rowOf(page, "invoiced")).toContainText("Postpaid to $50.00");

  await callSimulator(stack, key.secret);
  await expect.poll(async () => (await stack.ok("GET", "/tenants/debtor/balance")).owed).toBe("0.000042");
  await page.goto("/owed");
  await choose(page, "Actions for debtor", "Record a payment");
  await fill(page, { Amount: "1" });
  await submit(page, "Record payment");
  await expect(rowOf(page, "debtor")).toHaveCount(0);

  await page.goto("/tenants/debtor/billing");
  await expect(page.getByRole("group", { name: "Owed" })).toContainText("Postpaid, up to $50.00");
  await choose(page, "Actions for grant 2", "Take back");
  await fill(page, { Reason: "Paid too much" });
  await submit(page, "Take back");
  await expect(page.getByText("No credit left")).toBeVisible();
});

test("a tenant reads and types amounts in the credit unit, and changes only its own budgets", async ({
  page,
  stack,
}) => {
  const { key } = await stack.ok("POST", "/tenants", {
    id: "counted",
    plan: "starter",
    grant: { amount: "5" },
    key: { name: "Web" },
  });
  await stack.ok("PUT", "/tenants/counted/budgets/ceiling", { amount: "100" });
  await callSimulator(stack, key.secret);
  await page.goto("/settings/accounting");
  await page.getByLabel("Show tenants a unit").check();
  await press(page, "Save changes");
  await expect(page.getByText("Saved the accounting settings")).toBeVisible();

  await signInAs(page, stack, { tenants: { counted: "owner" } });
  await page.goto("/portal/counted/budgets");
  await expect(page.getByRole("region", { name: "ceiling" })).toContainText("100,000 credits a month");
  await expect(page.getByRole("button", { name: "Actions for ceiling" })).toHaveCount(0);
  await press(page, "New budget");
  await fill(page, { ID: "own", Amount: "2,000,000,000" });
  await press(page, "Create budget");
  await expect(page.getByLabel("Amount")).toHaveAccessibleDescription(
    "Must be at most 1,000,000,000 credits",
  );
  await fill(page, { Amount: "1,500" });
  await expect(page.getByLabel("Amount")).toHaveAccessibleDescription("Read as 1500.");
  await submit(page, "Create budget");
  await expect(page.getByRole("button", { name: "Actions for own" })).toBeVisible();
  expect((await stack.ok("GET", "/tenants/counted/budgets")).items[1]).toMatchObject({
    id: "own",
    amount: "1.5",
  });

  await page.goto("/portal/counted/ledger");
  await rowOf(page, "−0.042").getByRole("link", { name: "Calls" }).click();
  await rowOf(page, "simulator").click();
  await expect(page.getByRole("table", { name: "Lines" })).toContainText("0.008 / token");
  await expect(page.getByRole("dialog")).not.toContainText("$");
  for (const [path, text] of [
    ["", "4,999.958 credits"],
    ["/billing", "5,000 credits"],
    ["/rates", "0.002"],
  ]) {
    await page.goto(`/portal/counted${path}`);
    await expect(page.getByRole("main")).toContainText(text);
    await expect(page.locator(".animate-pulse")).toHaveCount(0);
    await expect(page.getByRole("main")).not.toContainText("$");
  }
});
