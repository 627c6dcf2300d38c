import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { press, signInAs, submit, test } from "./fixtures";

test("a developer checks a file, starts it, sees why it paused, and downloads its answers", async ({
  page,
  stack,
}) => {
  await stack.ok("PUT", "/tenants/batcher", { plan: "starter", bulkLimits: { rpd: 9000 } });
  await signInAs(page, stack, { tenants: { batcher: "developer" } });
  async function download(name: string) {
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name, exact: true }).click(),
    ]);
    return readFile(await file.path(), "utf8");
  }
  const pick = (text: string) =>
    page
      .getByLabel("JSON Lines file")
      .setInputFiles({ name: "reviews.jsonl", mimeType: "text/plain", buffer: Buffer.from(text) });

  await page.goto("/portal/batcher/limits");
  await expect(page.getByRole("region", { name: "Bulk limits" })).toContainText("Lines per day9,000");
  await page.getByRole("link", { name: "Batches" }).click();
  await press(page, "New batch");
  const sample = await download("Download a sample file");
  const dialog = page.getByRole("dialog");
  await pick(`${sample}{oops}`);
  await expect(dialog.getByRole("alert")).toContainText("Line 4:");
  await pick(sample);
  await expect(dialog).toContainText("is probably too little");
  // A slip of the mouse must not throw the upload away.
  await page.mouse.click(2, 2);
  await dialog.getByRole("radio", { name: /^Sooner/ }).check();
  await submit(page, "Start batch");

  await expect(page.getByRole("heading", { name: "reviews.jsonl" })).toBeVisible();
  await expect(page.getByText("It resumes by itself once there is credit")).toBeVisible();
  await stack.ok("POST", "/tenants/batcher/grants", { amount: "1" });
  await expect(page.getByText("3 of 3 lines")).toBeVisible();
  expect((await download("Results")).match(/review-\d/g)).toEqual(["review-1", "review-2", "review-3"]);
  await expect(page.getByRole("region", { name: "Details" })).toContainText("Dashboard batches");
  await page.getByRole("link", { name: "See its calls" }).click();
  await expect(page.getByRole("table", { name: "Calls" }).locator("tbody tr")).toHaveCount(3);
});
