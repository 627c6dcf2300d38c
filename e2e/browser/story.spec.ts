import { expect } from "@playwright/test";
import {
  callSimulator,
  choose,
  createAdmin,
  fill,
  newcomer as test,
  press,
  putBy,
  rowOf,
  signIn,
  submit,
} from "./fixtures";

test("from the setup link to a charged call, and to a 429 after lowering the quota", async ({
  page,
  stack,
}) => {
  await createAdmin(page, stack);
  await choose(page, "User menu", "Sign out");
  await signIn(page);
  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Tenants" }).click();

  await press(page, "New tenant");
  const dialog = page.getByRole("dialog");
  await fill(dialog, { ID: "acme", Name: "Acme" });
  await dialog.getByLabel("Plan").selectOption("starter");
  await submit(page, "Create tenant");
  await expect(page.getByRole("heading", { name: "Acme" })).toBeVisible();
  await expect(page.getByText("No tokens in this range")).toBeVisible();

  await press(page, "Issue key");
  await fill(dialog, { Name: "backend" });
  await press(dialog, "Issue key");
  const secret = await dialog.getByRole("group", { name: "Secret" }).innerText();
  await expect(dialog.getByRole("group", { name: "Snippet" })).toContainText(`Bearer ${secret}`);
  await expect(dialog.getByRole("group", { name: "Snippet" })).toContainText('"model": "simulator"');
  await submit(page, "Done");
  expect(await page.content()).not.toContain(secret);

  await press(page, "Grant credit");
  await fill(dialog, { Amount: "25" });
  await submit(page, "Grant credit");
  const balance = page.getByRole("group", { name: "Balance" });
  await expect(balance).toContainText("$25.00");

  // Without a reload: the page refreshes by itself.
  const { response } = await callSimulator(stack, secret).withResponse();
  await expect(balance).toContainText("$24.999958");
  await expect(page.getByRole("region", { name: "Charge and cost" })).toContainText("$0.000042 charged");
  const tokens = page.getByRole("region", { name: "Tokens" });
  await expect(tokens).toContainText("9 in 1 call");
  await tokens.locator(".recharts-bar-rectangle path").first().hover();
  await expect(tokens.getByRole("status")).toContainText(/Input 5\s*Output 4/);

  await page.getByRole("table", { name: "Calls" }).getByRole("row").filter({ hasText: "$0.000042" }).click();
  await expect(page).toHaveURL(/call=/);
  expect((await page.reload())?.status()).toBe(200);
  await expect(dialog).toContainText(response.headers.get("x-sluice-call-id")!);
  await expect(dialog.getByRole("row", { name: "Output" }).getByRole("cell")).toHaveText([
    "Output",
    "4",
    "× $8.00 / 1M",
    "$0.000032",
  ]);
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "Quotas" }).click();
  await fill(page, { "Requests per minute": "1" });
  expect(await putBy(page, () => press(page, "Save quotas"))).toEqual({ limits: { rpm: 1 } });
  await expect(page.getByText("Saved the quotas")).toBeVisible();
  await expect(callSimulator(stack, secret)).rejects.toMatchObject({
    status: 429,
    code: "rate_limit_exceeded",
  });

  await page.getByRole("main").getByRole("link", { name: "Overview" }).click();
  await expect(
    page.getByRole("region", { name: "429s" }).locator(".recharts-bar-rectangle path"),
  ).toBeVisible();
  await page.getByRole("link", { name: "Billing" }).click();
  await page.getByRole("link", { name: "Ledger" }).click();
  await expect(rowOf(page, "−$0.000042")).toContainText("$24.999958");
});
