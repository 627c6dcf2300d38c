import { expect } from "@playwright/test";
import { callSimulator, fill, press, rowOf, signInAs, submit, test } from "./fixtures";

test("support finds a refused call, mends its cause, and views the portal", async ({ page, stack }) => {
  await stack.ok("PUT", "/tenants/stalled", { plan: "starter", name: "Stalled Inc" });
  const { secret } = await stack.ok("POST", "/tenants/stalled/keys", { name: "backend" });
  const id = await callSimulator(stack, secret).catch((error) => error.headers.get("x-sluice-call-id"));
  await signInAs(page, stack, { role: "support" });
  await page.goto("/support");
  await fill(page, { "Tenant, mail address or call ID": id });
  await press(page, "Find");
  await expect(rowOf(page, "insufficient_credit")).toContainText("backend");

  await press(page.getByRole("listitem").filter({ hasText: "Out of credit" }), "Give goodwill");
  await fill(page, { Amount: "26", Reason: "Our outage" });
  await press(page.getByRole("dialog"), "Give goodwill");
  await expect(page.getByRole("dialog")).toContainText("at most $25");
  await fill(page, { Amount: "5" });
  await submit(page, "Give goodwill");
  await expect(page.getByRole("heading", { name: "Nothing blocks it" })).toBeVisible();

  await press(page, "View as tenant");
  await fill(page, { Reason: "Checking its limits" });
  await press(page, "View portal");
  await expect(page.getByText("Viewing as Stalled Inc.")).toBeVisible();
  await page.getByRole("link", { name: "Limits" }).click();
  await expect(rowOf(page, "insufficient_credit")).toBeVisible();
  await page.getByRole("link", { name: /^Alerts/ }).click();
  await expect(page.getByRole("heading", { name: "Alerts", level: 1 })).toBeVisible();
  await expect(page.getByRole("button", { name: "Mark all as read" })).toHaveCount(0);
  await press(page, "Stop viewing");
  await expect(page).toHaveURL("/tenants/stalled/support");
  await expect(page.getByRole("heading", { name: "Nothing blocks it" })).toBeVisible();
});
