import { expect } from "@playwright/test";
import { rowOf, test } from "./fixtures";

test("the system page shows the stores and this process, and says when Redis is away", async ({
  page,
  stack,
}) => {
  await page.goto("/system");
  await expect(rowOf(page, "Postgres")).toContainText("Healthy");
  await expect(rowOf(page, "Gateway, dashboard, worker")).toContainText("Working");
  await expect(rowOf(page, "0001_init")).toBeVisible();

  // The stack is shared, so its Redis stays.
  const problems = [{ code: "redis_away", message: "Redis is away, so new calls get 503." }];
  const away = { ok: false, problems, redis: null, journal: null, processes: null };
  const json = { ...(await stack.ok("GET", "/system")), ...away };
  await page.route("**/api/v1/system", (route) => route.fulfill({ json }));
  await page.reload();
  await expect(page.getByRole("alert").filter({ hasText: "Redis is away" })).toBeVisible();
  await expect(rowOf(page, "Redis")).toContainText("Away");
  await expect(page.getByText("Unknown while Redis is away")).toBeVisible();
});

test("a page whose data cannot be read says so, and keeps no placeholder", async ({ page }) => {
  const refusal = { status: 403, json: { error: { code: "forbidden", message: "Not now." } } };
  await page.route(/\/api\/v1\/(system|accounting|reports\/margin|tenants\/starter)(\?|$)/, (route) =>
    route.fulfill(refusal),
  );
  for (const path of ["/system", "/usage-export", "/margin?month=2026-01", "/portal/starter/own-keys"]) {
    await page.goto(path);
    await expect(page.getByText("Not now.").first()).toBeVisible();
    await expect(page.locator(".animate-pulse")).toHaveCount(0);
  }
});
