import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { LOGO } from "@/e2e/support/logo";
import { browserAt, PASSWORD } from "@/e2e/support/people";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { completeSetup } from "@/lib/api/setup";
import { ATTEMPTS_PER_MINUTE } from "@/lib/api/throttle";
import { MAX_LOGO_BYTES } from "@/lib/contracts/portal";
import { downloadTypeOf, type Route } from "@/lib/contracts/route";
import { routes } from "@/lib/contracts/routes";
import { closePostgres } from "@/lib/stores/postgres";
import { expectError } from "./support";

const ADMIN = { name: "Admin", email: "admin@example.com", password: PASSWORD };

let stack: Stack;
beforeAll(async () => {
  stack = await startStack();
  Object.assign(process.env, stack.env);
  await completeSetup({ ...ADMIN, token: new URL(stack.setupUrl).searchParams.get("token")! });
  await closePostgres();
});
afterAll(() => stack.stop());

const newBrowser = (origin = stack.url) => browserAt(origin);

/** A signed-in browser of a new user who has the admin's password. */
async function signedInAs(id: string, role: string) {
  await stack.pg.query(
    "INSERT INTO users (id, email, name, role, password_hash) SELECT $1, $2, $1, $3, password_hash FROM users LIMIT 1",
    [id, `${id}@example.com`, role],
  );
  const browser = newBrowser();
  expect(await browser.signIn(`${id}@example.com`)).toBe("ok");
  return browser;
}

test("neither a wrong token nor a tenant's key opens the API", async () => {
  for (const token of ["", "wrong", "sluice-api-wrong", `${stack.adminToken}x`, stack.starterKey]) {
    expectError(await stack.api("GET", "/plans", undefined, { authorization: `Bearer ${token}` }), 401);
  }
});

test("OpenAPI describes every route, and needs no sign-in", async () => {
  const { body: document, text } = await request(`${stack.url}/api/v1/openapi.json`, "GET");
  for (const [operationId, route] of Object.entries<Route>(routes)) {
    const operation = document.paths[`/api/v1${route.path}`][route.method.toLowerCase()];
    expect(operation).toMatchObject({
      operationId,
      summary: route.summary,
      "x-permission": route.permission,
    });
    const { content } = operation.responses[200];
    const fileType = downloadTypeOf(route);
    expect(fileType ? content[fileType] : content["application/json"].schema).toBeDefined();
    expect("requestBody" in operation).toBe("body" in route || "upload" in route);
    const inPath = (operation.parameters ?? [])
      .filter((each) => each.in === "path")
      .map(({ name }) => `{${name}}`);
    expect(inPath).toEqual(route.path.match(/\{\w+\}/g) ?? []);
  }
  const referenced = [...text.matchAll(/"#\/components\/schemas\/(\w+)"/g)].map(([, name]) => name);
  expect(new Set(Object.keys(document.components.schemas))).toEqual(new Set(referenced));
});

describe("headers", () => {
  const get = (path: string, headers = {}) => request(stack.url + path, "GET", undefined, headers);

  test.each(["/sign-in", "/no-such-page", "/api/reference"])(
    "let only %s's own scripts run",
    async (path) => {
      const [first, second] = [await get(path), await get(path, { "x-sluice-nonce": "chosen" })];
      const policyOf = ({ headers }) => headers.get("content-security-policy");
      const nonce = /script-src 'nonce-([\w+/=]{22,})' 'strict-dynamic';/.exec(policyOf(second))![1];
      expect(policyOf(first)).not.toContain(nonce);
      expect(policyOf(first)).toMatch(/^default-src 'self';.*frame-ancestors 'none'/);
      const scripts = second.text.match(/<script[^>]*>/g)!;
      expect(scripts.filter((tag) => !tag.includes(`nonce="${nonce}"`))).toEqual([]);
    },
  );

  test.each(["/sign-in", "/api/v1/plans"])("guard %s, with HSTS only behind TLS", async (path) => {
    const plain = Object.fromEntries((await get(path)).headers);
    expect(plain).toMatchObject({
      "content-security-policy": expect.stringContaining("frame-ancestors 'none'"),
      "x-content-type-options": "nosniff",
      "x-frame-options": "DENY",
      "referrer-policy": "same-origin",
    });
    expect(plain).not.toHaveProperty("strict-transport-security");
    const { headers } = await get(path, { "x-forwarded-proto": "https" });
    expect(headers.get("strict-transport-security")).toBe("max-age=31536000");
  });
});

test("a server action is refused when another site sends its form", async () => {
  const form = new FormData();
  const page = (await request(`${stack.url}/sign-in`, "GET")).text;
  for (const [, name, value = ""] of page.matchAll(
    /<input type="hidden" name="([^"]+)"(?: value="([^"]*)")?/g,
  )) {
    form.set(name, value.replaceAll("&quot;", '"'));
  }
  form.set("email", ADMIN.email);
  form.set("password", PASSWORD);
  async function post(headers: Record<string, string>) {
    const answer = await fetch(`${stack.url}/sign-in`, {
      method: "POST",
      body: form,
      headers,
      redirect: "manual",
    });
    return [answer.status, answer.headers.getSetCookie().some((cookie) => cookie.includes("session-token"))];
  }
  expect(await post({ origin: "https://elsewhere.test" })).toEqual([403, false]);
  expect(await post({ "sec-fetch-site": "same-site" })).toEqual([403, false]);
  expect(await post({ origin: stack.url })).toEqual([303, true]);
});

test("the logo is a small raster image that anyone may read", async () => {
  const url = `${stack.url}/api/v1/portal/logo`;
  const put = async (body: BodyInit) =>
    (await fetch(url, { method: "PUT", body, headers: { authorization: `Bearer ${stack.adminToken}` } }))
      .status;
  expect(await put(new Uint8Array(LOGO))).toBe(200);
  expect(await put('<svg xmlns="http://www.w3.org/2000/svg"/>')).toBe(400);
  expect(await put(new Uint8Array(Buffer.concat([LOGO, Buffer.alloc(MAX_LOGO_BYTES)])))).toBe(413);
  const served = await fetch(url);
  expect(served.headers.get("content-type")).toBe("image/png");
  expect(Buffer.from(await served.arrayBuffer())).toEqual(LOGO);
  expect((await stack.ok("DELETE", "/portal/logo")).logo).toBeNull();
  expect((await fetch(url)).status).toBe(404);
});

test("the audit log filters by actor, action, tenant and time, and pages through rows of one instant", async () => {
  await stack.pg.query(`
    INSERT INTO audit_rows (actor, action, subject, tenant_id, created_at)
    SELECT 'user:' || n % 2 || '@old.test', 'old.' || n % 3, n, 't' || n % 4, '2020-01-01Z'::timestamptz + n / 5 * interval '1 day'
    FROM generate_series(0, 11) n`);
  async function subjects(filter: string, cursor = ""): Promise<number[]> {
    const page = await stack.ok("GET", `/audit?limit=2&cursor=${cursor}&${filter}`);
    const rest = page.nextCursor ? await subjects(filter, page.nextCursor) : [];
    return [...page.items.map(({ subject }) => Number(subject)), ...rest];
  }
  expect(await subjects("actor=1@Old.test")).toEqual([11, 9, 7, 5, 3, 1]);
  expect(await subjects("actor=user:0@old.test&action=old.0")).toEqual([6, 0]);
  expect(await subjects("tenant=t1")).toEqual([9, 5, 1]);
  expect(await subjects("from=2020-01-02T00:00:00Z&to=2020-01-03T00:00:00Z")).toEqual([9, 8, 7, 6, 5]);
  expectError(await stack.api("GET", "/audit?from=yesterday"), 400, "from");
});

describe("sessions", () => {
  test.each(["127.0.0.1", "localhost"])("work on %s, and audit rows name the user", async (host) => {
    const origin = stack.url.replace("127.0.0.1", host);
    const browser = newBrowser(origin);
    expect(await browser.signIn(" Admin@Example.com")).toBe("ok");
    expect((await browser.send("PUT", `/api/v1/plans/by-${host.length}`, {}, { origin })).status).toBe(200);
    expect((await stack.ok("GET", "/audit?limit=1")).items[0].actor).toBe(`user:${ADMIN.email}`);
  });

  test("cannot be used by a page on another site or port", async () => {
    const browser = await signedInAs("visitor", "admin");
    const foreign = [
      { origin: "https://elsewhere.test" },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" },
      { "sec-fetch-site": "cross-site" },
      { "sec-fetch-site": "same-site" },
    ];
    for (const headers of foreign) {
      expectError(
        await browser.send("POST", "/api/v1/tenants/starter/grants", { amount: "1" }, headers),
        403,
      );
    }
    expect((await stack.ok("GET", "/tenants/starter/grants")).items).toHaveLength(1);
  });

  test("end with their user", async () => {
    const browser = await signedInAs("leaver", "admin");
    expect((await browser.send("GET", "/api/v1/plans")).status).toBe(200);
    await stack.pg.query("DELETE FROM users WHERE id = 'leaver'");
    expectError(await browser.send("GET", "/api/v1/plans"), 401);
  });
});

describe("signing in", () => {
  test("answers a wrong password and an unknown address alike", async () => {
    const browser = newBrowser();
    for (const email of [ADMIN.email, "nobody@example.com", "a\0@example.com"]) {
      expect(await browser.signIn(email, "the wrong password")).toBe("credentials");
    }
    expectError(await browser.send("GET", "/api/v1/plans"), 401);
    expect(stack.output()).not.toContain("the wrong password");
  });

  test("is throttled for a minute, but not for a browser that has signed in before", async () => {
    const known = await signedInAs("target", "admin");
    const email = "target@example.com";
    const guesses = await Promise.all(
      Array.from({ length: ATTEMPTS_PER_MINUTE + 3 }, () => newBrowser().signIn(email, "guess")),
    );
    expect(guesses.filter((code) => code === "credentials")).toHaveLength(ATTEMPTS_PER_MINUTE);
    expect(await newBrowser().signIn(email)).toBe("too_many_attempts");
    expect(await (await signedInAs("insider", "admin")).signIn(email)).toBe("too_many_attempts");
    expect(await known.signIn(email)).toBe("ok");

    await stack.pg.query("UPDATE sign_in_attempts SET expires_at = expires_at - interval '1 minute'");
    expect(await newBrowser().signIn(email)).toBe("ok");
  });
});
