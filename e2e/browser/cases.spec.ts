import { expect } from "@playwright/test";
import { DOLLARS } from "@/lib/core/amounts";
import { parseDecimal } from "@/lib/core/money";
import { violationsOf } from "./axe";
import { test } from "./demo-fixture";
import { press, rowOf, submit } from "./fixtures";

const TENANT = "acme-anvils";
const REASON = "This call <b>failed</b> on our side";

test("a tenant's dispute is answered, approved by a second person, and refunded to its balance", async ({
  demo,
  pageAs,
}) => {
  const balance = async () => parseDecimal((await demo.ok("GET", `/tenants/${TENANT}/balance`)).balance);
  const [call] = (await demo.ok("GET", `/tenants/${TENANT}/calls?minCharge=0.001&limit=1`)).items;
  const rules = await demo.ok("GET", "/refund-rules");
  await demo.ok("PUT", "/refund-rules", { approvalAbove: "0" });
  const before = await balance();

  const page = await pageAs("owner");
  await page.goto(`/portal/${TENANT}/calls/${call.id}`);
  await press(page, "Dispute");
  await page.getByLabel("What is wrong?").fill(REASON);
  await submit(page, "Open case");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(REASON);
  await expect(page.getByRole("list", { name: "Itemised calls" })).toContainText(DOLLARS.exact(call.charge));
  const casePage = page.url();

  await pageAs("support");
  await page.goto("/cases?owner=nobody");
  await rowOf(page, REASON).getByRole("link", { name: REASON }).click();
  await page.getByRole("radio", { name: "Internal note" }).click();
  await page.getByLabel("Note", { exact: true }).fill("They are right");
  await press(page, "Add note");
  await expect(page.getByLabel("Note", { exact: true })).toBeEmpty();
  await expect(page.getByRole("listitem").filter({ hasText: "They are right" })).toBeVisible();
  await page.getByRole("radio", { name: "Reply" }).click();
  await page.getByLabel("Message", { exact: true }).fill("Sorry. We will refund it.");
  await press(page, "Send");
  await expect(page.getByText("Answered", { exact: true })).toBeVisible();
  await press(page, "Refund");
  await expect(page.getByLabel("Amount")).toHaveValue(call.charge);
  await page.getByLabel("Reason").fill("Our outage");
  await submit(page, "Refund");
  await expect(page.getByText("Someone else must approve it.")).toBeVisible();
  expect(await balance()).toBe(before);

  await pageAs("finance");
  await page.goto("/cases?status=approval");
  await rowOf(page, REASON).getByRole("link", { name: REASON }).click();
  await expect(page.getByRole("list", { name: "Itemised calls" })).toBeVisible();
  expect(await violationsOf(page)).toEqual([]);
  await press(page, "Approve");
  await submit(page, "Approve");
  await press(page, "Resolve");
  await expect(page.getByText("Resolved", { exact: true })).toBeVisible();
  await demo.ok("PUT", "/refund-rules", rules);

  await pageAs("owner");
  await page.goto(`/portal/${TENANT}/ledger?kind=refund`);
  const entry = page.getByRole("row").nth(1);
  await expect(entry).toContainText(DOLLARS.exact(before + parseDecimal(call.charge)));
  await entry.getByRole("link", { name: "Case" }).click();
  await expect(page).toHaveURL(casePage);
  await expect(page.getByText("Sorry. We will refund it.")).toBeVisible();
  await expect(page.getByText(/They are right|Our outage/)).toHaveCount(0);
  const [pack] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Evidence pack" }).click(),
  ]);
  expect(pack.suggestedFilename()).toMatch(/^case_\w+\.pdf$/);
  await page.getByRole("list", { name: "Itemised calls" }).getByRole("link").click();
  await expect(page.getByText(`${DOLLARS.exact(call.charge)} of it was refunded.`)).toBeVisible();
});
