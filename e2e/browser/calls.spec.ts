import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { addTenant } from "@/e2e/api/support";
import { callSimulator, fill, press, rowOf, test } from "./fixtures";

test("the log is live, filters by its address, exports, and hides our side in the portal", async ({
  page,
  stack,
}) => {
  const { secret } = await addTenant(stack, "logged");
  await page.goto("/tenants/logged/calls");
  await expect(page.getByText("No calls yet")).toBeVisible();
  for (const user of ["first-user", "second-user"]) await callSimulator(stack, secret, { user });
  await expect(rowOf(page, "-user")).toHaveCount(2);

  await press(page, "Filter");
  await fill(page, { "End user": "second-user" });
  await press(page, "Apply filters");
  await expect(page).toHaveURL(/endUser=second-user/);
  await expect(rowOf(page, "-user")).toHaveText([/second-user/]);

  await page.goto(page.url().replace("/tenants/", "/portal/"));
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export CSV" }).click(),
  ]);
  const file = await readFile(await download.path(), "utf8");
  expect(file).toContain("second-user");
  expect(file).not.toMatch(/first-user|cost/);
  await rowOf(page, "second-user").click();
  await expect(page.getByRole("dialog").getByRole("table", { name: "Lines" })).toContainText("$0.000042");
  await expect(page.getByRole("dialog")).not.toContainText(/Cost|Route|Prices|markup/);

  const id = new URL(page.url()).searchParams.get("call")!;
  await page.goto("/calls");
  await page
    .getByRole("searchbox", { name: /^Call ID/ })
    .fill((await stack.ok("GET", `/calls/${id}`)).providerRequestId);
  await expect(rowOf(page, "simulator")).toHaveText([/logged/]);
});
