import { expect } from "@playwright/test";
import { seriousViolationsOf } from "./axe";
import { test } from "./demo-fixture";

test("finance finds the bypass traffic and the wrong price from the pages alone", async ({ pageAs }) => {
  const page = await pageAs("finance");
  await page.goto("/bills");
  await page.getByRole("radio", { name: "Differing" }).click();
  const days = page.getByRole("table", { name: "Days" }).getByRole("row");
  await days.filter({ hasText: "bypassed Sluice" }).first().getByRole("link").click();

  await expect(page.getByRole("heading", { level: 1 })).toContainText("openai-main");
  const causes = page.getByRole("region", { name: "Causes" }).getByRole("listitem");
  await expect(causes).toHaveText([/bypassed Sluice gpt-6-sol.*33,550,000 tokens that no call.*\+\$84\.30/]);
  expect(await seriousViolationsOf(page)).toEqual([]);
  await causes.getByRole("link", { name: "Booked calls" }).click();
  await expect(page.getByRole("row").nth(1)).toContainText("gpt-6-sol");

  await page.goto("/bills");
  await days.filter({ hasText: "Wrong price" }).getByRole("link").click();
  await expect(causes).toHaveText([/claude-sonnet-5-5 · Output.*The bill implies \$\d/]);
});

test("an ambiguous date is named, settled in the form, and the day can be removed again", async ({
  pageAs,
}) => {
  const page = await pageAs("finance");
  await page.goto("/bills?provider=gemini");
  await page.getByRole("button", { name: "Upload a bill" }).click();
  const dialog = page.getByRole("dialog");
  const buffer = Buffer.from("date,amount\n01/02/2025,12.50\n");
  await dialog.getByLabel("CSV file").setInputFiles({ name: "bill.csv", mimeType: "text/csv", buffer });
  await dialog.getByRole("button", { name: "Upload" }).click();
  await expect(dialog.getByText('Line 2 has "01/02/2025", which could mean')).toBeVisible();
  await dialog.getByLabel("Dates").selectOption("dmy");
  await dialog.getByRole("button", { name: "Upload" }).click();
  await expect(page.getByText("Compared 1 day")).toBeVisible();

  await page.goto("/bills/gemini/2025-02-01");
  await expect(page.getByRole("definition").first()).toHaveText("$12.50");
  await page.getByRole("button", { name: "Remove bill" }).click();
  await dialog.getByRole("button", { name: "Remove bill" }).click();
  await expect(page.getByText("No bill", { exact: true })).toBeVisible();
});
