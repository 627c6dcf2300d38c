import { expect } from "@playwright/test";
import { addPerson } from "@/e2e/support/people";
import { until } from "@/e2e/support/until";
import { callSimulator, choose, fill, press, putBy, rowOf, submit, test } from "./fixtures";

test("a file is previewed and imported, and its tenants are sorted and suspended together", async ({
  page,
  stack,
}) => {
  const upload = (text: string) =>
    page
      .getByLabel("CSV file")
      .setInputFiles({ name: "tenants.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  await page.goto("/tenants?search=csv-");
  await press(page, "Import");
  await upload("ID;Plan;Opening credit\ncsv-a;starter;1\ncsv-b;starter;1.500\n");
  await expect(rowOf(page, "csv-b")).toContainText('Opening credit: "1.500" could mean 1.5 or 1500');
  await upload("ID;Plan;Opening credit\ncsv-a;starter;1\ncsv-b;starter;1500\n");
  await submit(page, "Import 2 tenants");

  await page.getByLabel("Sort", { exact: true }).selectOption("balance");
  await expect(page).toHaveURL(/sort=balance&order=desc/);
  await expect(page.getByRole("table").getByRole("link")).toHaveText(["csv-b", "csv-a"]);
  await page.getByLabel("Select this page").check();
  await press(page, "Suspend");
  await submit(page, "Suspend 2 tenants");
  expect((await stack.ok("GET", "/tenants?search=csv-&status=suspended")).items).toHaveLength(2);
});

test("an editor shows what someone else saved first, and keeps what was typed", async ({ page, stack }) => {
  await stack.ok("PUT", "/plans/contested", { limits: { rpm: 100 } });
  await stack.ok("PUT", "/tenants/contested", { plan: "contested" });
  for (const [path, button] of [
    ["/tenants/contested", "Save quotas"],
    ["/plans/contested", "Save changes"],
  ]) {
    const isPlan = path.startsWith("/plans");
    await page.goto(isPlan ? "/plans" : `${path}/quotas`);
    if (isPlan) await choose(page, "Actions for contested", "Edit");
    await fill(page, { "Requests per minute": "7" });
    await stack.ok("PUT", path, { limits: { rpm: 9, rpd: 500 } });
    await press(page, button);
    await expect(page.getByText("Requests per day: not set → 500")).toBeVisible();
    await expect(page.getByRole("textbox", { name: "Requests per day" })).toHaveValue("500");
    expect(await putBy(page, () => press(page, button))).toEqual({ limits: { rpm: 7 } });
    await expect.poll(async () => (await stack.ok("GET", path)).limits).toEqual({ rpm: 7, rpd: 500 });
  }
});

test("an observed tenant is enforced, boosted, shown its limits, and observed again", async ({
  page,
  browser,
  stack,
}) => {
  await stack.ok("PUT", "/tenants/watched", { plan: "starter", observe: true });
  await callSimulator(stack, (await stack.ok("POST", "/tenants/watched/keys", { name: "a" })).secret);
  await until(async () => (await stack.ok("GET", "/tenants/watched/peaks")).rpm);
  await page.goto("/observed");
  const rpm = page.getByRole("textbox", { name: "Requests per minute for watched" });
  await expect(rpm).toHaveValue("2");
  await rpm.fill("30");
  await page.getByLabel("Select watched").check();
  await press(page, "Enforce quotas");
  await expect(page.getByText("every call would be refused at once: watched")).toBeVisible();
  await page.getByLabel("Enforce for those too").check();
  await submit(page, "Enforce for 1 tenant");

  await page.goto("/tenants/watched/quotas");
  await fill(page, { "Input tokens per minute": "4" });
  await expect(page.getByText("refused 1 (100%), mostly for input tokens per minute")).toBeVisible();
  await press(page, "Boost limits");
  await fill(page.getByRole("dialog"), { "Requests per minute": "900", Reason: "Launch day" });
  await submit(page, "Start boost");
  await expect(rowOf(page, "Launch day")).toContainText("900 req/min");

  const portal = await browser.newPage({ storageState: undefined });
  await portal.context().addCookies((await addPerson(stack, { tenants: { watched: "viewer" } })).cookies);
  await portal.goto(`${stack.url}/portal/watched/limits`);
  await expect(rowOf(portal, "Requests per minute")).toContainText("900Boosted from 30");
  await portal.close();

  await page.goto("/observed");
  await press(rowOf(page, "watched"), "Undo");
  await submit(page, "Undo enforcement");
  await expect(rpm).toHaveValue("2");
});
