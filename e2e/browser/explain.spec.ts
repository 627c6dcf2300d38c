import { expect, type Page } from "@playwright/test";
import { test } from "./demo-fixture";
import { rowOf } from "./fixtures";

const follow = (scope: Pick<Page, "getByRole">, name: string) =>
  scope.getByRole("link", { name, exact: true }).click();

/** As support would: from the tenant's page to the last day's explanation, and the finding with this label. */
async function findingFor(page: Page, tenant: string, label: string) {
  await page.goto(`/tenants/${tenant}?range=24h`);
  await follow(page, "Why did this change?");
  return page
    .getByRole("region", { name: "What stands out" })
    .getByRole("listitem")
    .filter({ hasText: label })
    .first();
}

const cause = (page: Page, name: string) =>
  page.getByRole("table", { name: "Causes" }).getByRole("row", { name });
const firstOf = (page: Page, table: string) =>
  page.getByRole("table", { name: table }).locator("tbody tr").first();

test("support finds a leaked key, and its calls", async ({ pageAs }) => {
  const page = await pageAs("support");
  const finding = await findingFor(page, "dragon-daycare", "Newly active key");
  await expect(finding).toContainText(/The key "Old CI" made no calls .* it made 180 calls/);
  await expect(firstOf(page, "Keys")).toContainText(/Old CI.*New.*\+\$/);
  await expect(page.getByRole("region", { name: "Summary" })).toContainText("may have leaked");
  await follow(finding, "See the calls");
  await firstOf(page, "Calls").getByRole("button").click();
  await expect(page.getByRole("dialog")).toContainText("Old CI");
});

test("support finds a cache that stopped hitting", async ({ pageAs }) => {
  const page = await pageAs("support");
  const finding = await findingFor(page, "moonbase-catering", "Cache stopped hitting");
  await expect(finding).toContainText(/The cache served \d+% of the prompts to .* against \d\d%/);
  await expect(cause(page, "Cache hits")).toContainText("+$");
  await expect(cause(page, "Rate changes")).toContainText("No change");
});

test("support finds a price rise, and the terms of that moment", async ({ pageAs }) => {
  const page = await pageAs("support");
  const finding = await findingFor(page, "atlantis-ferries", "Rate change");
  await expect(finding).toContainText(/The rates of claude-sonnet-5-5.* changed on .*: input \+212\.5%/);
  await expect(finding).toContainText("an exception; $0.80 in, $4.00 out");
  await expect(cause(page, "Rate changes")).toContainText("+$");
  await follow(finding, "As it stood then");
  await expect(page.getByRole("region", { name: "Account" })).toContainText("business with 25% markup");
});

test("support finds a retry loop, and the tenant sees one of its calls without our side", async ({
  pageAs,
}) => {
  const page = await pageAs("support");
  const finding = await findingFor(page, "acme-anvils", "Retry storm");
  await expect(finding).toContainText(
    /the client left most calls.*over and over.*the end user nightly-report/,
  );
  await expect(firstOf(page, "End users")).toContainText("nightly-report");
  await follow(finding, "See the calls");
  await rowOf(page, "nightly-report").filter({ hasText: "OK" }).first().getByRole("button").click();
  await follow(page, "Open as a page");
  await expect(page).toHaveURL(/\/tenants\/acme-anvils\/calls\/[0-9a-f-]{36}$/);
  const main = page.getByRole("main");
  await expect(main.getByRole("list", { name: "Timeline" })).toContainText(
    /Wait.*Hold.*Attempt 1.*First token.*Client left\s*at 10 s.*Settled/,
  );
  await expect(main).toContainText("Provider's request ID");

  const inPortal = page.url().replace("/tenants/", "/portal/");
  await (await pageAs("billing")).goto(inPortal);
  await expect(main).toContainText("agrees with the books");
  await expect(main).toContainText("Production");
  await expect(main.getByRole("list", { name: "Drawn on" })).toContainText("grant_");
  await expect(main).not.toContainText(/Cost|Route|Prices|markup|openai|req_/);
});
