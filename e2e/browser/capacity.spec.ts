import { expect, type Page } from "@playwright/test";
import type { Stack } from "@/e2e/support/stack";
import { startSimulator } from "@/lib/simulator/server";
import { callSimulator, choose, fill, OWN_KEY, press, putBy, rowOf, submit, test, unfold } from "./fixtures";

const prices = { input: "2", output: "8" };

/** A tenant with credit on a new plan of the same ID. Returns its key. */
async function addCustomer(stack: Stack, id: string, plan = {}): Promise<string> {
  await stack.ok("PUT", `/plans/${id}`, plan);
  await stack.ok("PUT", `/tenants/${id}`, { plan: id });
  await stack.ok("POST", `/tenants/${id}/grants`, { amount: "10" });
  return (await stack.ok("POST", `/tenants/${id}/keys`, { name: "main" })).secret;
}

async function tick(page: Page, list: string, option: string) {
  await press(page, list);
  await page.getByRole("menuitemcheckbox", { name: option }).click();
  await page.keyboard.press("Escape");
}

test("a provider's limits are typed in, and the capacity page shows who uses them and who waits", async ({
  page,
  stack,
}) => {
  await stack.ok("PUT", "/providers/scarce", { protocol: "openai", baseUrl: "builtin:simulator" });
  await stack.ok("PUT", "/models/scarce", {
    maxOutputTokens: 100,
    routes: [{ provider: "scarce", model: "small", prices }],
  });
  const key = await addCustomer(stack, "importer", { maxWaitMs: 600_000 });
  await page.goto("/capacity");
  await press(page, "scarce");
  await expect(page.getByRole("region", { name: "Levels of scarce" })).toContainText("No limits known yet");

  await page.getByRole("link", { name: "Go to providers" }).click();
  await press(page, "scarce");
  const dialog = page.getByRole("dialog");
  await fill(dialog, { Region: "eu", "Requests per minute": "2" });
  await unfold(dialog, "Model groups");
  await press(dialog, "Add group");
  const group = dialog.getByRole("group", { name: "Group 1" });
  await fill(group, { Name: "cheap", Models: "small, small", "Total tokens per minute": "90,000" });
  await unfold(dialog, "Tenants");
  await press(dialog, "Add reservation");
  await fill(dialog, { "Tenant's ID": "starter", Part: "100" });
  await press(dialog, "Save changes");
  await expect(group.getByLabel("Models")).toHaveAccessibleDescription("Must be in one group only");
  await expect(dialog.getByLabel("Part", { exact: true })).toHaveAccessibleDescription(/from 1 to 99/);
  await fill(group, { Models: "small, tiny" });
  await press(dialog, "Remove reservation");
  await submit(page, "Save changes");
  expect(await stack.ok("GET", "/providers/scarce")).toMatchObject({
    region: "eu",
    limits: { rpm: 2 },
    groups: [{ name: "cheap", models: ["small", "tiny"], limits: { tpm: 90_000 } }],
  });

  await page.goto("/tenants/importer/quotas");
  await tick(page, "Regions", "eu");
  expect(await putBy(page, () => press(page, "Save quotas"))).toEqual({ regions: ["eu"] });

  await page.goto("/capacity?provider=scarce");
  const leave = new AbortController();
  const calls = Array.from({ length: 6 }, () => callSimulator(stack, key, { model: "scarce" }, leave.signal));
  const ended = Promise.allSettled(calls);
  const table = (name: string) => page.getByRole("table", { name });
  await expect(table("Waiting")).toContainText(/importerInteractive[1-5]/);
  await expect(table("Using it")).toContainText("importer100%");
  await expect(page.getByRole("group", { name: "Whole account" })).toContainText(/[12] of 2 · Typed in/);
  await expect(page.getByRole("group", { name: "cheap" })).toContainText("of 90,000");
  await expect(rowOf(page, "scarce")).toContainText("Healthy");
  await expect(
    table("Sold against owned").getByRole("row", { name: "Requests per minute" }).getByRole("cell").nth(1),
  ).toHaveText("2");
  leave.abort();
  await ended;
  await expect(page.getByText("Nobody is waiting")).toBeVisible();
});

test("a call fails over by its routes' order, and then goes by the tenant's own key", async ({
  page,
  stack,
  ownAccount,
}) => {
  const down = await startSimulator({ simulate: { status: 503 } });
  await stack.ok("PUT", "/providers/down", { protocol: "openai", baseUrl: down.url });
  await stack.ok("PUT", "/providers/spare", { protocol: "openai", baseUrl: "builtin:simulator" });
  const routes = ["spare", "down"].map((provider) => ({ provider, model: "small", prices }));
  await stack.ok("PUT", "/models/sturdy", { maxOutputTokens: 100, routes });
  const key = await addCustomer(stack, "owner");
  const dialog = page.getByRole("dialog");
  await page.goto("/models/sturdy");
  await press(page, "Edit model");
  await fill(dialog.getByRole("group", { name: "Route 1" }), { Order: "5" });
  await submit(page, "Save changes");
  await callSimulator(stack, key, { model: "sturdy" }).finally(down.close);
  await page.goto("/tenants/owner/calls");
  await rowOf(page, "2 attempts").click();
  await expect(dialog.getByRole("table", { name: "Attempts" })).toContainText(
    /1\. down \/ small.*Failed 503.*2\. spare \/ small.*OK/,
  );

  await page.goto("/tenants/owner/own-keys");
  await expect(page.getByText("Its plan does not allow own keys")).toBeVisible();
  await page.getByRole("link", { name: "Go to plans" }).click();
  await press(page, "owner");
  await tick(page, "Vendors", "OpenAI");
  await dialog.getByLabel("Allow own keys").check();
  await fill(dialog, { "Fee on own keys": "50" });
  expect(await putBy(page, () => submit(page, "Save changes"))).toEqual({
    vendors: ["openai"],
    allowOwnKeys: true,
    ownKeyFeePercent: "50",
  });

  await page.goto("/tenants/owner/own-keys");
  await press(page, "Add own key");
  await fill(dialog, { ID: "mine", "Base URL": ownAccount.url, "API key": OWN_KEY });
  await submit(page, "Test and add");
  await choose(page, "Actions for mine", "Rotate key");
  await fill(dialog, { "New API key": "sk-wrong" });
  await press(dialog, "Test and rotate");
  await expect(dialog.getByLabel("New API key")).toHaveAccessibleDescription(/refused .* 401/);
  await fill(dialog, { "New API key": OWN_KEY });
  await submit(page, "Test and rotate");
  expect(await putBy(page, () => page.getByLabel("Fall back").click())).toEqual({ ownKeyFallback: true });
  await expect(page.getByText("Fallback is on")).toBeVisible();

  await callSimulator(stack, key, { model: "sturdy" });
  await choose(page, "Actions for mine", "Remove");
  await submit(page, "Remove key");
  await expect(page.getByText("No own keys yet")).toBeVisible();
  await page.getByRole("main").getByRole("link", { name: "Calls" }).click();
  await rowOf(page, "$0.000021").click();
  await expect(dialog).toContainText("The tenant's own key served it");
});
