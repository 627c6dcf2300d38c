import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { browserAt, PASSWORD } from "@/e2e/support/people";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { completeSetup } from "@/lib/api/setup";
import { ATTEMPTS_PER_MINUTE } from "@/lib/api/throttle";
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

describe("every route", () => {
  let admin: ReturnType<typeof newBrowser>;
  let guest: typeof admin;
  beforeAll(
    async () =>
      void ([admin, guest] = [await signedInAs("second", "admin"), await signedInAs("guest", "guest")]),
  );

  const guarded = Object.values(routes).filter(({ permission }) => permission !== "public");
  test.each(guarded)("$method $path needs $permission", async ({ method, path, permission }) => {
    const url = `/api/v1${path.replace(/\{\w+\}/g, "absent")}`;
    // An unknown field stops an allowed change at validation, after the permission check.
    const body = method === "PUT" || method === "POST" ? { unknown: 1 } : undefined;
    for (const token of [undefined, "", "wrong", `${stack.adminToken}x`, stack.starterKey]) {
      const authorization = token === undefined ? undefined : `Bearer ${token}`;
      expectError(await stack.api(method, url, body, { authorization }), 401);
    }
    expectError(await guest.send(method, url, body), 403, undefined, new RegExp(permission));
    const allowed = body ? [400] : [200, 404];
    expect(allowed).toContain((await stack.api(method, url, body)).status);
    expect(allowed).toContain((await admin.send(method, url, body)).status);
  });

  test("is described by OpenAPI, which alone needs no sign-in", async () => {
    expect(Object.values(routes).length - guarded.length).toBe(1);
    const { body: document, text } = await request(`${stack.url}/api/v1/openapi.json`, "GET");
    for (const [operationId, route] of Object.entries(routes)) {
      const operation = document.paths[`/api/v1${route.path}`][route.method.toLowerCase()];
      expect(operation).toMatchObject({
        operationId,
        summary: route.summary,
        "x-permission": route.permission,
      });
      expect(operation.responses[200].content["application/json"].schema).toBeDefined();
      expect("requestBody" in operation).toBe("body" in route);
      const inPath = (operation.parameters ?? [])
        .filter((each) => each.in === "path")
        .map(({ name }) => `{${name}}`);
      expect(inPath).toEqual(route.path.match(/\{\w+\}/g) ?? []);
    }
    const referenced = [...text.matchAll(/"#\/components\/schemas\/(\w+)"/g)].map(([, name]) => name);
    expect(new Set(Object.keys(document.components.schemas))).toEqual(new Set(referenced));
  });
});

test("no token works where SLUICE_ADMIN_TOKEN is not set", async () => {
  const other = await stack.addProcess({ roles: ["dashboard"], env: { SLUICE_ADMIN_TOKEN: "" } });
  for (const authorization of ["Bearer ", "Bearer undefined", `Bearer ${stack.adminToken}`]) {
    expectError(await request(`${other.url}/api/v1/plans`, "GET", undefined, { authorization }), 401);
  }
  await other.kill();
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
