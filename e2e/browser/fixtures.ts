import { test as base, expect, type Locator, type Page } from "@playwright/test";
import OpenAI from "openai";
import { addPerson } from "@/e2e/support/people";
import { startStack, type Stack } from "@/e2e/support/stack";
import { type Simulator, startSimulator } from "@/lib/simulator/server";

export const ADMIN = { Name: "Admin", Email: "admin@example.com", Password: "a long test password" };
/** The key of `ownAccount`, a simulator that tenants may add as their own provider. */
export const OWN_KEY = "sk-test-own";

/** Fills fields by their labels. */
export async function fill(scope: Page | Locator, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) {
    await scope.getByLabel(label, { exact: true }).and(scope.locator("input")).fill(value);
  }
}

export const press = (scope: Page | Locator, name: string) =>
  scope.getByRole("button", { name, exact: true }).click();

/** Opens a fold by the start of its title. */
export const unfold = (scope: Page | Locator, title: string) =>
  scope
    .locator("summary", { hasText: new RegExp(`^${title}`) })
    .first()
    .click();

export const rowOf = (page: Page, text: string) => page.getByRole("row").filter({ hasText: text });

export async function choose(page: Page, menu: string, item: string) {
  await press(page, menu);
  await page.getByRole("menuitem", { name: item }).click();
}

/** Submits the open dialog and waits for it to close. */
export async function submit(page: Page, name: string) {
  await press(page.getByRole("dialog"), name);
  await expect(page.getByRole("dialog")).toBeHidden();
}

/** The body of the PUT that `action` causes. */
export async function putBy(page: Page, action: () => Promise<void>) {
  const [request] = await Promise.all([page.waitForRequest((sent) => sent.method() === "PUT"), action()]);
  return request.postDataJSON();
}

export async function createAdmin(page: Page, stack: Stack) {
  await page.goto(stack.setupUrl);
  await fill(page, ADMIN);
  await press(page, "Create admin");
  await expect(page.getByRole("heading", { name: "Overview", level: 1 })).toBeVisible();
}

export async function signIn(page: Page, Password = ADMIN.Password) {
  await fill(page, { Email: ADMIN.Email, Password });
  await press(page, "Sign in");
}

/** Swaps the admin's session for that of a new person with these roles. */
export async function signInAs(page: Page, ...args: Parameters<typeof addPerson>) {
  const person = await addPerson(...args);
  await page.context().clearCookies();
  await page.context().addCookies(person.cookies);
  return person;
}

/** The starter's rates are $2 and $8 a million, so this is charged 5 × 2 + 4 × 8 = 42 millionths of a dollar. */
export function callSimulator(stack: Stack, apiKey: string, extra = {}, signal?: AbortSignal) {
  return new OpenAI({ baseURL: `${stack.url}/v1`, apiKey, maxRetries: 0 }).chat.completions.create(
    {
      model: "simulator",
      messages: [{ role: "user", content: "Hello" }],
      ...{ simulate: { usage: { prompt_tokens: 5, completion_tokens: 4 } }, ...extra },
    },
    { signal },
  );
}

/** Every test fails on an error in the console or the page. The browser's own note of a 4xx is expected. */
export const watched = base.extend({
  page: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("console", (message) => {
      const expected =
        /^Failed to load resource: (.* status of 4\d\d|net::ERR_FAILED)/.test(message.text()) &&
        message.location().url.includes("/v1/");
      const missingPage = message.location().url.endsWith("/no-such-page");
      if (message.type() === "error" && !expected && !missingPage) errors.push(message.text());
    });
    await use(page);
    expect(errors).toEqual([]);
  },
});

async function withStack(use: (stack: Stack) => Promise<void>, env = {}) {
  const stack = await startStack({ env });
  await use(stack);
  await stack.stop();
}

/** A new installation for each test, with no admin yet. */
export const newcomer = watched.extend<{ stack: Stack }>({
  stack: ({}, use) => withStack(use),
  baseURL: ({ stack }, use) => use(stack.url),
});

type Cookies = Awaited<ReturnType<ReturnType<Page["context"]>["storageState"]>>;

/** One installation for all of these tests, with its admin signed in. */
export const test = watched.extend<object, { ownAccount: Simulator; stack: Stack; session: Cookies }>({
  ownAccount: [
    async ({}, use) => {
      const simulator = await startSimulator({ apiKey: OWN_KEY });
      await use(simulator);
      await simulator.close();
    },
    { scope: "worker" },
  ],
  stack: [
    ({ ownAccount }, use) => withStack(use, { SLUICE_TENANT_ORIGINS: new URL(ownAccount.url).origin }),
    { scope: "worker" },
  ],
  session: [
    async ({ browser, stack }, use) => {
      const page = await browser.newPage({ baseURL: stack.url, storageState: undefined });
      await createAdmin(page, stack);
      const session = await page.context().storageState();
      await page.close();
      await use(session);
    },
    { scope: "worker" },
  ],
  baseURL: ({ stack }, use) => use(stack.url),
  storageState: ({ session }, use) => use(session),
});
