import { expect } from "@playwright/test";
import { startSmtp, type Smtp } from "@/e2e/support/smtp";
import { startStack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { StripeStandIn } from "@/lib/simulator/stripe/server";
import { callSimulator, choose, fill, newcomer, press, rowOf, signInAs, submit } from "./fixtures";

const test = newcomer.extend<{ smtp: Smtp; stripe: StripeStandIn }>({
  smtp: async ({}, use) => {
    const smtp = await startSmtp();
    await use(smtp);
    await smtp.stop();
  },
  stripe: async ({}, use) => {
    const stripe = await new StripeStandIn("live").listen();
    await use(stripe);
    await stripe.close();
  },
  stack: async ({ smtp, stripe }, use) => {
    const stack = await startStack({ env: { ...smtp.env, SLUICE_STRIPE_URL: stripe.url } });
    stripe.webhookUrl = `${stack.url}/api/v1/stripe/webhook`;
    await use(stack);
    await stack.stop();
  },
});

test("a tenant runs dry, is told by mail, tops up at the checkout and calls again", async ({
  page,
  stack,
  stripe,
  smtp,
}) => {
  await stack.ok("PUT", "/plans/prepaid", {});
  await stack.ok("PUT", "/tenants/acme", { plan: "prepaid" });
  const { secret } = await stack.ok("POST", "/tenants/acme/keys", { name: "backend" });
  const owner = await signInAs(page, stack, { tenants: { acme: "owner" } });
  const mailAbout = (title: string) =>
    until(() => smtp.unread.find(({ to, subject }) => to.includes(owner.email) && subject.includes(title)));

  await test.step("without Stripe, the owner asks for credit", async () => {
    await page.goto("/portal/acme/top-ups");
    await press(page, "Top up");
    await fill(page, { Amount: "1" });
    await submit(page, "Send request");
    await expect(rowOf(page, "Requested")).toContainText("$1.00");
  });

  await test.step("the operator approves that, connects Stripe and makes a pack", async () => {
    await signInAs(page, stack, { role: "admin" });
    await page.goto("/top-ups");
    await choose(page, `Actions for ${(await stack.ok("GET", "/top-ups")).items[0].id}`, "Approve");
    await submit(page, "Approve");
    await expect(rowOf(page, "acme")).toContainText("Credited");
    await page.goto("/settings/payments");
    await press(page, "Connect Stripe");
    await press(page, "Save");
    await expect(page.getByLabel("Secret key")).toHaveAccessibleDescription(/^Must /);
    await fill(page, { "Secret key": stripe.secretKey, "Webhook signing secret": stripe.webhookSecret });
    await submit(page, "Save");
    await press(page, "New pack");
    await fill(page, {
      ID: "euro",
      Credit: "20",
      Price: "18.50",
      Currency: "eur",
      "The price in dollars": "20",
    });
    await submit(page, "Create pack");
  });

  await test.step("the credit runs low, then out", async () => {
    // Input costs $2 a million.
    const spend = (cents: number) =>
      callSimulator(stack, secret, {
        simulate: { usage: { prompt_tokens: cents * 5000, completion_tokens: 0 } },
      });
    await spend(95);
    expect((await mailAbout("Low balance")).text).toContain("The balance is $0.05");
    await spend(5);
    await expect(callSimulator(stack, secret)).rejects.toMatchObject({ status: 402 });
  });

  await test.step("the owner follows the mail and pays, at the second try", async () => {
    await page.context().addCookies(owner.cookies);
    await page.goto((await mailAbout("Out of credit")).link);
    await page.getByRole("link", { name: "Top-ups", exact: true }).click();
    await expect(page.getByRole("heading", { name: "Top-ups", level: 1 })).toBeVisible();
    await press(page, "Edit");
    await fill(page, { "Legal name": "Acme GmbH", "Tax ID": "DE000000000", Country: "de" });
    await submit(page, "Save changes");
    await press(page, "Top up");
    await page.getByLabel("Save the card").check();
    await press(page, "Continue to payment");
    await expect(page.getByRole("heading", { name: "€18.50" })).toBeVisible();
    await press(page, "Decline the card");
    await expect(page.getByRole("alert")).toContainText("declined");
    await press(page, "Pay");
    await expect(page.getByText("$20.00 was added to your balance")).toBeVisible();
    expect((await callSimulator(stack, secret)).usage).toMatchObject({ total_tokens: 9 });
  });

  await test.step("automatic top-up buys the next pack, with an invoice", async () => {
    await press(page, "Set up");
    await fill(page, { "When the balance is below": "25", "Most credit in a month": "100" });
    await submit(page, "Turn on");
    await expect(rowOf(page, "Automatic")).toContainText("Credited");
    await choose(page, `Actions for ${(await stack.ok("GET", "/top-ups")).items[0].id}`, "View invoice");
    await expect(page.getByRole("main")).toContainText(/Acme GmbH.*DE000000000/);
  });
});
