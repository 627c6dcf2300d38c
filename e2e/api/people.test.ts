import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { addPerson, browserAt, PASSWORD } from "@/e2e/support/people";
import { launch } from "@/e2e/support/process";
import { startSmtp, type Smtp } from "@/e2e/support/smtp";
import { startStack, type Stack } from "@/e2e/support/stack";
import { MAILS_PER_ADDRESS_PER_HOUR } from "@/lib/api/people/invitations";
import { ATTEMPTS_PER_MINUTE } from "@/lib/api/throttle";
import { expectError, lastAudit } from "./support";

const OTHER_PASSWORD = "another long password";

let stack: Stack;
let smtp: Smtp;
beforeAll(async () => {
  smtp = await startSmtp();
  stack = await startStack({ env: smtp.env });
});
afterAll(() => Promise.all([stack.stop(), smtp.stop()]));

const newBrowser = () => browserAt(stack.url);
const me = async (browser: { api: Stack["api"] }) => (await browser.api("GET", "/me")).body;
const tenantsOf = async (browser) => (await me(browser)).memberships.map(({ tenant }) => tenant);
const isSignedIn = async (browser) => (await browser.api("GET", "/me")).status === 200;
const works = async (link: string) =>
  !(await newBrowser().send("GET", link.replace(stack.url, ""))).text.includes("does not work");

let tenants = 0;
async function ownedTenant() {
  const tenant = `t${++tenants}`;
  await stack.ok("PUT", `/tenants/${tenant}`, { plan: "starter" });
  const owner = await addPerson(stack, { tenants: { [tenant]: "owner" } });
  const invite = (email: string, role = "viewer") =>
    owner.api("POST", `/tenants/${tenant}/invitations`, { email, role });
  return { tenant, owner, invite };
}

async function registered(link: string, password = PASSWORD) {
  const browser = newBrowser();
  expect((await browser.submit(link, { name: "Newcomer", password })).status).toBe(303);
  return browser;
}

describe("with mail", () => {
  beforeAll(async () => void (await stack.ok("PUT", "/portal", { name: "Example AI" })));

  test("an invitation is mailed under the portal's name, links to the public address, and works once", async () => {
    const { tenant, owner } = await ownedTenant();
    const body = { email: " New@Example.com", role: "developer" };
    const sent = await owner.api("POST", `/tenants/${tenant}/invitations`, body, {
      "x-forwarded-host": "other.test",
    });
    expect(sent.body).toMatchObject({ email: "new@example.com", mailed: true, url: null });
    const { from, subject, link } = await smtp.take("new@example.com");
    expect([from, subject]).toEqual([
      { name: "Example AI", address: "llm@example.com" },
      `Join ${tenant} on Example AI`,
    ]);
    expect(link).toContain(`${stack.url}/invitation?token=`);
    const stored = await stack.pg.query(
      "SELECT i::text FROM invitations i UNION SELECT a::text FROM audit_rows a",
    );
    expect(JSON.stringify(stored.rows)).not.toContain(link.split("=")[1]);

    expect((await newBrowser().submit(link, { name: "New", password: "short" })).text).toContain(
      "must be at least 10",
    );
    expect((await me(await registered(link))).memberships).toEqual([
      { tenant, name: null, role: "developer" },
    ]);
    expect(await lastAudit(stack)).toMatchObject({
      actor: "user:new@example.com",
      action: "invitation.accept",
      tenant,
    });
    expect(await works(link)).toBe(false);
  });

  test("a person who has an account accepts signed in, and belongs to both tenants", async () => {
    const [first, second] = [await ownedTenant(), await ownedTenant()];
    await second.invite(first.owner.email);
    const { link } = await smtp.take(first.owner.email);
    expect((await second.owner.send("GET", link.replace(stack.url, ""))).text).toContain("Sign in to accept");
    await first.owner.submit(link);
    expect(await tenantsOf(first.owner)).toEqual([first.tenant, second.tenant]);
    expectError(await second.invite(first.owner.email), 409, "email");
  });

  test("resending voids the old link and is throttled; revoking and expiry void it too", async () => {
    const [{ tenant, owner, invite }, stranger] = [await ownedTenant(), await ownedTenant()];
    const { id } = (await invite("slow@example.com")).body;
    const path = `/tenants/${tenant}/invitations/${id}`;
    let { link } = await smtp.take("slow@example.com");
    for (let sent = 1; sent < MAILS_PER_ADDRESS_PER_HOUR; sent++) {
      await owner.api("POST", `${path}/resend`);
      expect(await works(link)).toBe(false);
      ({ link } = await smtp.take("slow@example.com"));
    }
    expectError(await owner.api("POST", `${path}/resend`), 429);
    expectError(await stranger.owner.api("DELETE", path.replace(tenant, stranger.tenant)), 404);
    expect(await works(link)).toBe(true);
    await owner.api("DELETE", path);
    expect(await works(link)).toBe(false);

    await invite("late@example.com");
    await stack.pg.query("UPDATE invitations SET expires_at = now() WHERE email = 'late@example.com'");
    expect(await works((await smtp.take("late@example.com")).link)).toBe(false);
  });

  test("a mail that is refused says so, and the invitation stays for resending", async () => {
    const { tenant, invite } = await ownedTenant();
    expectError(await invite("a@refused.test"), 503, undefined, /mail server/);
    expect((await stack.ok("GET", `/tenants/${tenant}/invitations`)).items).toHaveLength(1);
  });

  test("a reset answers alike for any address, is throttled, and voids sessions and other links", async () => {
    const person = await addPerson(stack, { role: "support" });
    const answers = new Set();
    for (const email of ["nobody@example.com", ...Array(4).fill(person.email)]) {
      answers.add((await newBrowser().submit("/forgot", { email })).headers.get("location"));
    }
    expect([...answers]).toEqual(["/forgot?asked=1"]);
    const mails = [
      await smtp.take(person.email),
      await smtp.take(person.email),
      await smtp.take(person.email),
    ];
    const browser = newBrowser();
    await browser.submit(mails[0].link, { password: OTHER_PASSWORD });
    expect([await isSignedIn(browser), await isSignedIn(person)]).toEqual([true, false]);
    expect(await Promise.all(mails.map(({ link }) => works(link)))).toEqual([false, false, false]);
    expect(await newBrowser().signIn(person.email)).toBe("credentials");
    expect(await newBrowser().signIn(person.email, OTHER_PASSWORD)).toBe("ok");
    expect(smtp.unread).toEqual([]);
  });
});

describe("a link that an owner can see", () => {
  beforeAll(async () => void (await stack.ok("PUT", "/portal", { tenantMail: false })));

  test("neither reveals, opens nor changes the account of its address", async () => {
    const { tenant, invite } = await ownedTenant();
    const operator = await addPerson(stack, { role: "finance" });
    const before = await me(operator);
    const { url } = (await invite(operator.email)).body;
    const twin = await registered(url, OTHER_PASSWORD);
    expect(await me(twin)).toMatchObject({
      actor: `user:${operator.email} (unconfirmed)`,
      role: null,
      memberships: [{ tenant }],
    });
    expect(await me(operator)).toEqual(before);
    for (const [password, role] of [
      [PASSWORD, "finance"],
      [OTHER_PASSWORD, null],
    ]) {
      const browser = newBrowser();
      await browser.signIn(operator.email, password!);
      expect((await me(browser)).role).toBe(role);
    }

    // The twin's own sign-in must not give it a fresh count of guesses at the operator's password.
    await stack.pg.query("UPDATE sign_in_attempts SET count = $1 WHERE name = encode(sha256($2), 'hex')", [
      ATTEMPTS_PER_MINUTE,
      `email:${operator.email}`,
    ]);
    expect(await twin.signIn(operator.email, OTHER_PASSWORD)).toBe("ok");
    expect(await twin.signIn(operator.email, PASSWORD)).toBe("credentials");
    expect(await newBrowser().signIn(operator.email, PASSWORD)).toBe("too_many_attempts");
  });

  test("does not hold an address against whoever reads its mail", async () => {
    const { tenant, invite } = await ownedTenant();
    const email = "future@example.com";
    const early = await registered((await invite(email)).body.url, OTHER_PASSWORD);
    await stack.ok("POST", "/invitations", { email, role: "support" });
    const { link } = await smtp.take(email);
    expect((await early.send("GET", link.replace(stack.url, ""))).text).not.toContain("Accept invitation");
    expect(await me(await registered(link))).toMatchObject({ role: "support", memberships: [{ tenant }] });
    expect(await isSignedIn(early)).toBe(false);
    expect(await newBrowser().signIn(email, OTHER_PASSWORD)).toBe("credentials");
  });

  test("used twice with one password, ends as one account", async () => {
    const [first, second] = [await ownedTenant(), await ownedTenant()];
    await registered((await second.invite(first.owner.email)).body.url);
    const browser = newBrowser();
    await browser.signIn(first.owner.email);
    expect((await me(browser)).user.id).toBe(first.owner.id);
    expect((await tenantsOf(browser)).sort()).toEqual([first.tenant, second.tenant].sort());
  });

  test("ends when that owner is removed", async () => {
    const { tenant, owner, invite } = await ownedTenant();
    const { url } = (await invite("spare@example.com", "owner")).body;
    const token = await owner.api("POST", `/tenants/${tenant}/api-tokens`, {
      name: "script",
      scopes: ["members:write"],
      expiresInDays: 1,
    });
    const byToken = await stack.ok(
      "POST",
      `/tenants/${tenant}/invitations`,
      { email: "other@example.com", role: "owner" },
      { authorization: `Bearer ${token.body.secret}` },
    );
    await stack.ok("DELETE", `/tenants/${tenant}/members/${owner.id}`);
    expect([await works(url), await works(byToken.url), await isSignedIn(owner)]).toEqual([
      false,
      false,
      false,
    ]);
  });
});

describe("roles", () => {
  test("bind the next request, and a tenant keeps its last owner", async () => {
    const { tenant, owner } = await ownedTenant();
    const member = await addPerson(stack, { tenants: { [tenant]: "viewer", starter: "viewer" } });
    const [ofOwner, ofMember] = [owner, member].map(({ id }) => `/tenants/${tenant}/members/${id}`);
    expectError(await owner.api("DELETE", ofOwner), 409, undefined, /last owner/);
    expectError(await owner.api("PUT", ofOwner, { role: "viewer" }), 409);
    expectError(await owner.api("PUT", ofMember, { role: "admin" }), 400, "role");
    expectError(await owner.api("POST", `/people/${member.id}/reset-links`), 403);
    await owner.api("PUT", ofMember, { role: "owner" });
    expect(await lastAudit(stack)).toMatchObject({
      before: { role: "viewer" },
      after: { role: "owner" },
      tenant,
    });
    expect((await member.api("PUT", ofOwner, { role: "billing" })).status).toBe(200);
    expectError(await owner.api("DELETE", ofMember), 403);
    await stack.ok("DELETE", ofMember);
    expect(await tenantsOf(member)).toEqual(["starter"]);
  });

  test("the last admin stays, even when requests race", async () => {
    const admins = await Promise.all([1, 2, 3, 4].map(() => addPerson(stack, { role: "admin" })));
    const answers = await Promise.all(
      admins.map(({ id }, index) =>
        index % 2
          ? stack.api("DELETE", `/people/${id}`)
          : stack.api("PUT", `/people/${id}`, { role: "support" }),
      ),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 409]);
    expect((await stack.ok("GET", "/people")).items.filter(({ role }) => role === "admin")).toHaveLength(1);
  });

  test("`sluice recover` restores an admin while the server runs", async () => {
    const person = await addPerson(stack, { role: "finance" });
    const command = launch(process.execPath, ["dist/runtime/cli.js", "recover", person.email], {
      ...stack.env,
      SLUICE_PUBLIC_URL: stack.url,
    });
    expect(await command.exited, command.output()).toBe(0);
    expect(await lastAudit(stack)).toMatchObject({
      actor: "command-line",
      before: { role: "finance" },
      after: { role: "admin" },
    });
    const browser = newBrowser();
    await browser.submit(/http\S+/.exec(command.output())![0], { password: OTHER_PASSWORD });
    expect(await me(browser)).toMatchObject({ role: "admin", user: { id: person.id } });
  });
});

describe("sessions", () => {
  test("signing out voids a copy of the cookie", async () => {
    const person = await addPerson(stack, { role: "support" });
    const copy = { cookie: person.cookies.map(({ name, value }) => `${name}=${value}`).join("; ") };
    expect((await newBrowser().api("GET", "/me", undefined, copy)).status).toBe(200);
    await person.send("POST", "/api/auth/signout", (await person.send("GET", "/api/auth/csrf")).body);
    expectError(await newBrowser().api("GET", "/me", undefined, copy), 401);
  });

  test("a new password needs the current one, and ends the other sessions", async () => {
    const person = await addPerson(stack, { role: "support" });
    const elsewhere = newBrowser();
    await elsewhere.signIn(person.email);
    const change = (current: string) =>
      person.api("PUT", "/me/password", { current, password: OTHER_PASSWORD });
    expectError(await change("wrong"), 400, "current");
    expect(await isSignedIn(elsewhere)).toBe(true);
    expect((await change(PASSWORD)).status).toBe(200);
    expect([await isSignedIn(person), await isSignedIn(elsewhere)]).toEqual([true, false]);
    expectError(await stack.api("PUT", "/me", { name: "A token" }), 403);
  });
});

describe("a portal link", () => {
  test("survives a preview, opens one tenant once, and names its visitor", async () => {
    const { tenant } = await ownedTenant();
    const links = `/tenants/${tenant}/portal-links`;
    const { url } = await stack.ok("POST", links, { role: "owner", name: "customer 17", page: "/keys" });
    expect(await works(url)).toBe(true);
    const visitor = newBrowser();
    expect((await visitor.submit(url)).headers.get("location")).toBe(`/portal/${tenant}/keys`);
    expect(await works(url)).toBe(false);

    await visitor.api("POST", `/tenants/${tenant}/keys`, { name: "mine" });
    expect(await lastAudit(stack)).toMatchObject({ actor: "visitor:customer 17", action: "key.create" });
    expectError(await visitor.api("GET", "/tenants/starter/keys"), 404);
    expectError(await visitor.api("POST", links), 403);
    expectError(
      await visitor.api("POST", `/tenants/${tenant}/invitations`, { email: "me@example.com", role: "owner" }),
      403,
    );
    await stack.pg.query("UPDATE visits SET expires_at = now()");
    expect(await isSignedIn(visitor)).toBe(false);
  });

  test("expires, and leads nowhere but into the portal", async () => {
    const { url } = await stack.ok("POST", "/tenants/starter/portal-links");
    await stack.pg.query("UPDATE visits SET expires_at = expires_at - interval '5 minutes'");
    expect(await works(url)).toBe(false);
    for (const page of ["/../../tenants", "//other.test", "keys"]) {
      expectError(await stack.api("POST", "/tenants/starter/portal-links", { page }), 400, "page");
    }
  });
});
