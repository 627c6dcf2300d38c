import { expect } from "@playwright/test";
import { choose, fill, press, putBy, rowOf, submit, test } from "./fixtures";

test("a provider is created, edited and deleted", async ({ page, stack }) => {
  await page.goto("/providers");
  await press(page, "New provider");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Test the key").uncheck();
  await fill(dialog, {
    ID: "main",
    "Base URL": "not a url",
    "API key": "sk-test-credential",
    "Requests per minute": "5oo",
  });
  await press(dialog, "Create provider");
  await expect(dialog.getByLabel("Base URL")).toHaveAccessibleDescription(/^Must be an http or https URL/);
  await expect(dialog.getByLabel("Base URL")).toBeFocused();
  await expect(dialog.getByLabel("Requests per minute")).toHaveAccessibleDescription(
    /^Must be a whole number/,
  );
  await fill(dialog, { "Base URL": "http://127.0.0.1:1/v1", "Requests per minute": "500" });
  await submit(page, "Create provider");
  await expect(rowOf(page, "main")).toContainText("500 req/min");

  // Only the server knows that a key must not follow a URL to another origin.
  await press(page, "main");
  await expect(dialog.getByLabel("API key")).toHaveValue("");
  await fill(dialog, { "Base URL": "http://127.0.0.1:2/v1" });
  await press(dialog, "Save changes");
  await expect(dialog.getByLabel("API key")).toHaveAttribute("aria-invalid", "true");
  await fill(dialog, { "Base URL": "http://127.0.0.1:1/v1", "Input tokens per minute": "60,000" });
  expect(await putBy(page, () => submit(page, "Save changes"))).toEqual({ limits: { inputTpm: 60000 } });
  expect(await stack.ok("GET", "/providers/main")).toMatchObject({
    hasApiKey: true,
    limits: { rpm: 500, inputTpm: 60000 },
  });

  await choose(page, "Actions for simulator", "Delete");
  await press(dialog, "Delete provider");
  await expect(dialog.getByRole("alert")).toContainText("simulator");
  await press(dialog, "Cancel");
  await choose(page, "Actions for main", "Delete");
  await submit(page, "Delete provider");
  await expect(rowOf(page, "main")).toHaveCount(0);
  expect((await stack.api("GET", "/providers/main")).status).toBe(404);
});

test("a model's rates follow its route's prices until they are set by hand", async ({ page, stack }) => {
  await page.goto("/models");
  await press(page, "New model");
  const dialog = page.getByRole("dialog");
  await fill(dialog, { ID: "lab/smart", "Most output tokens": "4096", "Provider's model name": "big" });
  await dialog.getByLabel("Provider", { exact: true }).selectOption("simulator");
  await submit(page, "Create model");
  const row = rowOf(page, "lab/smart");
  await expect(row).toContainText("Calls to this model are refused");

  await choose(page, "Actions for lab/smart", "Edit");
  await fill(dialog, { Input: "0.075", Output: "8" });
  await submit(page, "Save changes");
  await expect(row).toContainText("$0.075 in · $8.00 outFollow simulator / big");
  await expect(row).toContainText("Cache rates default to the input rate");

  await choose(page, "Actions for lab/smart", "Edit");
  await press(dialog, "Add route");
  const second = dialog.getByRole("group", { name: "Route 2" });
  await second.getByLabel("Provider", { exact: true }).selectOption("simulator");
  await fill(second, { "Provider's model name": "small", Input: "1", Output: "2" });
  await press(second, "Move up");
  expect(await putBy(page, () => submit(page, "Save changes"))).toEqual({
    routes: [
      { provider: "simulator", model: "small", prices: expect.objectContaining({ input: "1", output: "2" }) },
      { provider: "simulator", model: "big" },
    ],
  });
  await expect(row).toContainText("Follow simulator / big");

  await choose(page, "Actions for lab/smart", "Edit");
  await dialog.getByLabel("Source").selectOption("Set by hand");
  await fill(dialog.getByRole("group", { name: "Rates" }), { Input: "3", "Cache read": "0.3" });
  expect(Object.keys(await putBy(page, () => submit(page, "Save changes")))).toEqual(["rates"]);
  await expect(row).toContainText("Set by handCache write and long cache write default to the input rate");
  expect((await stack.ok("GET", "/models/lab%2Fsmart")).rates).toEqual({
    input: "3",
    output: "8",
    cacheRead: "0.3",
  });

  await choose(page, "Actions for lab/smart", "Delete");
  await submit(page, "Delete model");
  await expect(row).toHaveCount(0);
});

test("editing a plan keeps what someone else changed meanwhile", async ({ page, stack }) => {
  await page.goto("/plans");
  await press(page, "New plan");
  const dialog = page.getByRole("dialog");
  await fill(dialog, { ID: "pro", Markup: "20", "Requests per minute": "600", "Concurrent calls": "8" });
  await dialog.getByLabel("Allow every model").uncheck();
  await press(dialog, "Create plan");
  await expect(dialog.getByRole("alert")).toHaveText("Choose at least one model.");
  await dialog.getByLabel("simulator").check();
  await submit(page, "Create plan");
  await expect(rowOf(page, "600 req/min · 8 at once")).toContainText("20%");

  await press(page, "pro");
  await expect(dialog.getByLabel("simulator")).toBeChecked();
  await stack.ok("PUT", "/plans/pro", { markupPercent: "30", limits: { rpm: 900 } });
  await fill(dialog, { "Longest wait": "0", "Concurrent calls": "" });
  await press(dialog, "Save changes");
  await expect(dialog.getByText("Requests per minute: 600 → 900")).toBeVisible();
  await expect(dialog.getByRole("alert")).toContainText("Nothing was saved");
  await submit(page, "Save changes");
  const plan = await stack.ok("GET", "/plans/pro");
  expect(plan).toMatchObject({ markupPercent: "30", maxWaitMs: 0, models: ["simulator"] });
  expect(plan.limits).toEqual({ rpm: 900 });
});

const TAKEN = [
  { kind: "provider", id: "simulator", fields: { "Base URL": "http://127.0.0.1:1/v1" } },
  {
    kind: "model",
    id: "simulator",
    fields: { "Most output tokens": "1", "Provider's model name": "other" },
    list: "Provider",
  },
  { kind: "plan", id: "starter", fields: { Markup: "99" } },
  { kind: "tenant", id: "starter", fields: { Name: "Other" }, list: "Plan" },
];

for (const { kind, id, fields, list } of TAKEN) {
  test(`creating a ${kind} never overwrites one`, async ({ page, stack }) => {
    const before = await stack.ok("GET", `/${kind}s/${id}`);
    await page.goto(`/${kind}s`);
    await press(page, `New ${kind}`);
    const dialog = page.getByRole("dialog");
    await fill(dialog, { ID: id, ...fields });
    if (kind === "provider") await dialog.getByLabel("Test the key").uncheck();
    if (list) await dialog.getByLabel(list, { exact: true }).selectOption(id);
    await press(dialog, `Create ${kind}`);
    await expect(dialog.getByLabel("ID", { exact: true })).toHaveAccessibleDescription(/exists already/);
    expect(await stack.ok("GET", `/${kind}s/${id}`)).toEqual(before);
  });
}
