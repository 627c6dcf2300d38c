import { once } from "node:events";
import { createServer } from "node:http";
import { expect } from "@playwright/test";
import { callSimulator, choose, fill, press, rowOf, signInAs, submit, test } from "./fixtures";

test("an admin adds a webhook, tests it, retries it and tunes a rule", async ({ page, stack }) => {
  const statuses = [503, 200];
  const receiver = createServer((_, response) => response.writeHead(statuses.shift() ?? 200).end());
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  await page.goto("/alerts/channels");
  await press(page, "New channel");
  await fill(page, { ID: "on-call", URL: `http://127.0.0.1:${receiver.address().port}/` });
  await press(page.getByRole("dialog"), "Create channel");
  await expect(page.getByRole("dialog")).toContainText("whsec_");
  await submit(page, "Done");
  await choose(page, "Actions for on-call", "Send a test");
  await press(page, "Test");
  await expect(page.getByRole("dialog")).toContainText("Answered 503.");
  await press(page, "Retry now");
  await expect(page.getByRole("dialog")).toContainText("Delivered");
  await stack.ok("DELETE", "/channels/on-call");
  receiver.close().closeAllConnections();

  await page.goto("/alerts/rules");
  await fill(page.getByRole("group", { name: "Error rate" }), { "Fewest calls": "1,000" });
  await press(page, "Save changes");
  await expect(page.getByText("Saved the rules")).toBeVisible();
  expect((await stack.ok("GET", "/alert-rules")).error_rate).toEqual({
    enabled: true,
    percent: 10,
    calls: 1000,
  });
});

test("a tenant's owner reads an alert, and mutes a kind", async ({ page, stack }) => {
  const { plan } = await stack.ok("GET", "/tenants/starter");
  await stack.ok("PUT", "/tenants/alerted", { plan });
  await stack.ok("POST", "/tenants/alerted/grants", { amount: "5" });
  await stack.ok("PUT", "/tenants/alerted/budgets/tiny", {
    amount: "0.00004",
    action: "alert",
    alertAt: [100],
  });
  await callSimulator(stack, (await stack.ok("POST", "/tenants/alerted/keys", { name: "app" })).secret);
  await signInAs(page, stack, { tenants: { alerted: "owner" } });
  await expect
    .poll(() => stack.ok("GET", "/tenants/alerted/alerts/unread"), { timeout: 30_000 })
    .toEqual({ unread: 1 });

  await page.goto("/portal/alerted/alerts");
  const unread = page.getByRole("link", { name: "Alerts 1 unread" });
  await expect(unread).toBeVisible();
  await expect(rowOf(page, "Budget tiny has reached 100%").getByRole("link")).toHaveAttribute(
    "href",
    "/portal/alerted/budgets",
  );
  await press(page, "Mark all as read");
  await expect(unread).toBeHidden();

  await page.getByRole("link", { name: "Choices" }).click();
  await page.getByLabel("Spend spike").uncheck();
  await fill(page, { "The balance is low below": "2.50" });
  await press(page, "Save changes");
  await expect(page.getByText("Saved the choices")).toBeVisible();
  expect(await stack.ok("GET", "/tenants/alerted/alert-choices")).toMatchObject({
    lowBalance: "2.5",
    muted: ["spend_spike"],
  });
});
