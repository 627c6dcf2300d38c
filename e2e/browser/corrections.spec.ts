import { expect } from "@playwright/test";
import { addTenant, bookedCall } from "@/e2e/api/support";
import { until } from "@/e2e/support/until";
import { fill, press, rowOf, submit, test } from "./fixtures";

test("a wrong rate is corrected from the model's history, and the call shows its net charge", async ({
  page,
  stack,
}) => {
  const [{ provider, model }] = (await stack.ok("GET", "/models/simulator")).routes;
  const route = { provider, model, prices: { input: "20", output: "8" } };
  await stack.ok("PUT", "/models/mispriced", { routes: [route], maxOutputTokens: 1000 });
  await stack.ok("PUT", "/plans/mispriced", { models: ["mispriced"] });
  const call = await bookedCall(
    stack,
    await addTenant(stack, "mispriced", { plan: "mispriced" }),
    "mispriced",
  );
  // The span ends at a whole second.
  await until(() => Date.now() > Date.parse(call.startedAt) + 1000);

  await page.goto("/models/mispriced");
  await press(page, "Correct a past price");
  await fill(page, { From: "2024-01-01T00:00" });
  await press(page, "Continue");
  const input = page.locator('input[name="rates.input"]');
  await expect(input).toHaveValue("20");
  await input.fill("2");
  await fill(page, { "What went wrong": "Input had a zero too many." });
  await press(page, "Preview");
  await expect(rowOf(page, "mispriced")).toContainText(/1 of 1\$0\.02\$0\.002.\$0\.018/);
  await press(page, "Post");
  await submit(page, "Post entries");
  await expect(rowOf(page, "mispriced")).toContainText(/#\d+/);

  await page.goto(`/calls/${call.id}`);
  await expect(page.getByText("The net charge is $0.002.")).toBeVisible();
});
