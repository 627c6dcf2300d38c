import { expect, type Page } from "@playwright/test";
import { startOidc } from "@/e2e/support/oidc";
import { addPerson, browserAt, PASSWORD } from "@/e2e/support/people";
import { choose, fill, press, rowOf, submit, test } from "./fixtures";

const me = async (page: Page) => (await page.request.get("/api/v1/me")).json();

async function copiedLink(page: Page) {
  const link = await page.getByRole("group", { name: "Link" }).innerText();
  await submit(page, "Done");
  return link;
}

test("an admin invites by link; the newcomer joins and tends the account, and is reset and removed", async ({
  page,
  browser,
  stack,
}) => {
  const email = "colleague@example.com";
  await page.goto("/settings/people");
  await press(page, "Invite");
  await fill(page, { Email: email });
  await press(page.getByRole("dialog"), "Invite");
  const colleague = await browser.newPage({ baseURL: stack.url, storageState: undefined });
  await colleague.goto(await copiedLink(page));
  await fill(colleague, { Name: "Colleague", Password: PASSWORD });
  await press(colleague, "Create account");
  await expect(colleague.getByRole("navigation", { name: "Main" })).toBeVisible();

  await colleague.goto("/account");
  await fill(colleague, { Name: "Renamed", "Current password": PASSWORD, "New password": `${PASSWORD}!` });
  await press(colleague, "Save name");
  await press(colleague, "Change password");
  await expect(colleague.getByRole("status")).toHaveText(["Saved", /^Changed/]);

  await page.reload();
  await choose(page, `Actions for ${email}`, "Change role");
  await page.getByLabel("Role", { exact: true }).selectOption("finance");
  await submit(page, "Change role");
  await expect(rowOf(page, email)).toContainText(/Renamed.*Finance/);
  await choose(page, `Actions for ${email}`, "Reset password");
  await press(page, "Make link");
  await colleague.goto(await copiedLink(page));
  await fill(colleague, { Password: PASSWORD });
  await press(colleague, "Set password");
  await expect(colleague.getByRole("navigation", { name: "Main" })).toBeVisible();
  await choose(page, `Actions for ${email}`, "Remove");
  await submit(page, "Remove");
  await colleague.goto("/settings/people");
  await expect(colleague).toHaveURL(/\/sign-in/);
  await colleague.close();
});

test("a portal link opens by itself from another site, and its visitor cannot invite", async ({
  page,
  context,
  stack,
}) => {
  await context.clearCookies();
  const { url } = await stack.ok("POST", "/tenants/starter/portal-links", {
    role: "owner",
    page: "/members",
  });
  await page.goto(`data:text/html,<a href="${url}">Usage</a>`);
  await page.getByRole("link").click();
  await expect(page).toHaveURL("/portal/starter/members");
  await expect(page.getByRole("heading", { name: "Members" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Invite" })).toBeHidden();
});

test("single sign-on admits verified people who exist or are invited, and then knows them by subject", async ({
  page,
  context,
  stack,
}) => {
  const oidc = await startOidc();
  const sluice = await stack.addProcess({ roles: ["dashboard"], env: oidc.env });
  oidc.serve(sluice.url);
  async function signOn(sub: string, email: string, verified = true, from = "/sign-in?next=/account") {
    await context.clearCookies();
    oidc.signsIn(sub, email, verified);
    await page.goto(sluice.url + from);
    await page.getByRole("link", { name: "Continue with Test ID" }).click();
  }
  const refusal = page.getByRole("main").getByRole("alert");
  const known = await addPerson(stack, { role: "support" });

  await signOn("stranger", "stranger@example.com");
  await expect(refusal).toContainText("Ask for an invitation");
  await signOn("known", known.email, false);
  await expect(refusal).toContainText("did not confirm");
  for (const email of [known.email.toUpperCase(), "moved@example.com"]) {
    await signOn("known", email);
    await expect(page).toHaveURL(`${sluice.url}/account`);
    expect((await me(page)).user.id).toBe(known.id);
  }
  await signOn("successor", known.email);
  await expect(refusal).toContainText("another identity");

  const email = "invited@example.com";
  const early = browserAt(stack.url);
  const shown = await stack.ok("POST", "/tenants/starter/invitations", { email, role: "viewer" });
  await early.submit(shown.url, { name: "Someone else", password: PASSWORD });
  expect((await early.api("GET", "/me")).status).toBe(200);
  const { url } = await stack.ok("POST", "/invitations", { email, role: "finance" });
  await signOn("invited", email, true, url.replace(stack.url, ""));
  await expect(page.getByRole("navigation", { name: "Main" })).toBeVisible();
  expect(await me(page)).toMatchObject({ role: "finance", user: { name: "From the directory" } });
  expect((await early.api("GET", "/me")).status).toBe(401);

  await page.goto("about:blank");
  await sluice.kill();
  oidc.stop();
});
