import { expect } from "@playwright/test";
import { addPerson } from "@/e2e/support/people";
import { violationsOf } from "./axe";
import { callSimulator, choose, createAdmin, fill, newcomer, press, rowOf, submit, test } from "./fixtures";

async function asDeveloper(page, stack, id: string, grant?) {
  await stack.ok("POST", "/tenants", { id, plan: "starter", grant });
  const { cookies } = await addPerson(stack, { tenants: { [id]: "developer" } });
  await page.context().clearCookies();
  await page.context().addCookies(cookies);
}

test("a developer issues a key from the quick start, then narrows and rotates it", async ({
  page,
  stack,
}) => {
  await asDeveloper(page, stack, "builder", { amount: "1" });
  await page.goto("/portal/builder/quick-start");
  await page.getByRole("radio", { name: "Anthropic" }).click();
  await page.getByRole("radio", { name: "Python" }).click();
  const snippet = page.getByRole("group", { name: "Snippet" });
  await expect(snippet).toContainText(`base_url="${stack.url}"`);
  await expect(snippet).toContainText('model="simulator"');

  const dialog = page.getByRole("dialog");
  const readSecret = async () => {
    const secret = await dialog.getByRole("group", { name: "Secret" }).innerText();
    await submit(page, "Done");
    return secret;
  };
  await press(page, "Issue key");
  await fill(dialog, { Name: "app" });
  await dialog.getByLabel("Expires").pressSequentially("0131");
  await press(dialog, "Issue key");
  await expect(dialog.getByRole("alert")).toContainText("both a date and a time");
  await fill(dialog, { Expires: "2099-01-31T12:00" });
  await press(dialog, "Issue key");
  const first = await readSecret();

  await page.goto("/portal/builder/keys");
  await choose(page, "Actions for app", "Rotate");
  await press(dialog, "Rotate key");
  const second = await readSecret();
  await expect(rowOf(page, "app")).toContainText(/Rotating.*Jan 31, 2099/);
  for (const secret of [first, second]) await callSimulator(stack, secret);

  await choose(page, "Actions for app", "Edit");
  await dialog.getByLabel("Endpoints").click();
  await page.getByRole("menuitemcheckbox", { name: "Embeddings" }).click();
  await page.keyboard.press("Escape");
  await submit(page, "Save changes");
  await expect(callSimulator(stack, first)).rejects.toMatchObject({ code: "out_of_scope" });
});

test("the playground shows a refusal, then each answer's booked charge, and stops an answer", async ({
  page,
  stack,
}) => {
  await asDeveloper(page, stack, "player");
  await page.goto("/portal/player/playground");
  const answer = page.getByRole("group", { name: "Answer" }).last();
  const say = async (text: string) => {
    await page.getByLabel("Message").fill(text);
    await press(page, "Send");
  };
  await say("Hello");
  await expect(answer.getByRole("alert")).toContainText("credit");

  await stack.ok("POST", "/tenants/player/grants", { amount: "1" });
  await page.getByLabel("System prompt").fill("Be brief");
  await say("Hello again");
  await expect(answer).toContainText("charged");
  const [call] = (await stack.ok("GET", "/tenants/player/calls")).items;
  await expect(answer).toContainText(`${call.usage.input} in · ${call.usage.output} out`);
  await expect(answer).toContainText(`$${call.charge} charged`);
  await expect(answer.getByRole("link")).toHaveAttribute("href", `/portal/player/calls?search=${call.id}`);

  let sent;
  await page.route("**/v1/chat/completions", (route) => {
    sent = route.request().postDataJSON();
    return route.continue({ postData: { ...sent, simulate: { frameMs: 500, outputTokens: 100 } } });
  });
  await say("More");
  await expect(answer.getByRole("paragraph")).toBeVisible();
  await press(page, "Stop");
  await expect(answer).toContainText("Stopped");
  expect(sent.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
  expect(await violationsOf(page, "main")).toEqual([]);
});

test("a signing key is shown once, and revoked", async ({ page }) => {
  await page.goto("/settings/signing-keys");
  await press(page, "New signing key");
  const dialog = page.getByRole("dialog");
  await fill(dialog, { Name: "Web" });
  await press(dialog, "Create signing key");
  const secret = await dialog.getByRole("group", { name: "Secret" }).innerText();
  await expect(dialog.getByRole("group", { name: "Snippet" })).toContainText('kid: "web_');
  await submit(page, "Done");
  expect(await page.content()).not.toContain(secret);
  await choose(page, "Actions for Web", "Revoke");
  await submit(page, "Revoke signing key");
  await expect(rowOf(page, "Web")).toContainText("Revoked");
});

newcomer("the first-run checklist ends in a charged call, and then goes away", async ({ page, stack }) => {
  await createAdmin(page, stack);
  const first = await page.goto("/overview");
  // Arriving later, it would push the charts down.
  expect(await first!.text()).toContain("Get started</h2>");
  const checklist = page.getByRole("region", { name: "Get started" });
  await expect(checklist).toContainText("0 of 7 done");
  await checklist.getByRole("link", { name: "Add a provider" }).click();
  await expect(page.getByRole("dialog", { name: "New provider" })).toBeVisible();

  await stack.ok("PUT", "/providers/main", { protocol: "anthropic", baseUrl: "builtin:simulator" });
  const routes = [{ provider: "main", model: "simulator", prices: { input: "2", output: "8" } }];
  await stack.ok("PUT", "/models/smart", { maxOutputTokens: 100, routes });
  await stack.ok("PUT", "/plans/pro", {});
  await stack.ok("POST", "/tenants", {
    id: "acme",
    plan: "pro",
    grant: { amount: "1" },
    key: { name: "app" },
  });
  await page.goto("/overview");
  await press(checklist, "Call as acme");
  await expect(checklist).toContainText("7 of 7 done");
  const [call] = (await stack.ok("GET", "/tenants/acme/calls")).items;
  expect(call.model).toBe("smart");
  await expect(checklist).toContainText(`$${call.charge} charged`);
  await press(checklist, "Finish");
  await expect(checklist).toBeHidden();
});
