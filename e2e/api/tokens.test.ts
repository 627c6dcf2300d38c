import { afterAll, beforeAll, expect, test } from "vitest";
import { addPerson } from "@/e2e/support/people";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { CHANGES_PER_MINUTE } from "@/lib/api/throttle";
import { hashSecret } from "@/lib/core/ids";
import { expectError } from "./support";

const OWN = "/tenants/starter/api-tokens";

let stack: Stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

type Api = Stack["api"];

async function mint(api: Api, path: string, scopes: string[], expiresInDays = 30) {
  const { status, body } = await api("POST", path, { name: "Script", scopes, expiresInDays });
  expect(status).toBe(200);
  const headers = { authorization: `Bearer ${body.secret}` };
  return { ...body, api: ((method, to, sent) => stack.api(method, to, sent, headers)) as Api };
}

test("a token is shown once, stored as a hash, named in audit rows, and ends when revoked or expired", async () => {
  const token = await mint(stack.api, "/api-tokens", ["catalog:write"]);
  expect(token.lastUsedAt).toBeNull();
  expect((await token.api("PUT", "/plans/scripted", {})).status).toBe(200);
  const [listed] = (await stack.ok("GET", "/api-tokens")).items;
  expect(listed).toMatchObject({ id: token.id, status: "active", lastUsedAt: expect.any(String) });
  expect((await stack.ok("GET", `/audit?actor=token:${token.id}`)).items).toMatchObject([
    { action: "plan.put" },
  ]);
  const { rows } = await stack.pg.query(
    "SELECT t::text FROM api_tokens t UNION SELECT a::text FROM audit_rows a",
  );
  expect(JSON.stringify([rows, listed, stack.output()])).not.toContain(token.secret);

  await stack.pg.query("UPDATE api_tokens SET expires_at = now() - interval '1 second' WHERE id = $1", [
    token.id,
  ]);
  expectError(await token.api("GET", "/me"), 401, undefined, /expired/);
  expect((await stack.ok("DELETE", `/api-tokens/${token.id}`)).status).toBe("revoked");
  expectError(await token.api("GET", "/me"), 401, undefined, /revoked/);
});

test("a token cannot make a broader or longer-lived one, and takes those that it made with it", async () => {
  const parent = await mint(stack.api, "/api-tokens", ["tokens:write", "usage:read"], 7);
  const ask = (scopes: string[], expiresInDays: number) =>
    parent.api("POST", "/api-tokens", { name: "Child", scopes, expiresInDays });
  expectError(await ask(["catalog:read"], 1), 403, "scopes");
  expectError(await ask(["tokens:write"], 1), 403, "scopes");
  expectError(await ask(["usage:read"], 8), 403, "expiresInDays");
  const child = await mint(parent.api, OWN, ["usage:read"], 6);
  expect((await child.api("GET", "/me")).body).toMatchObject({ role: null, scopes: ["usage:read"] });
  expect((await stack.ok("GET", OWN)).items[0].status).toBe("active");
  await stack.ok("DELETE", `/api-tokens/${parent.id}`);
  expectError(await child.api("GET", "/me"), 401);
  expect((await stack.ok("GET", OWN)).items[0].status).toBe("revoked");
});

test("a tenant's token follows its maker's role, and does not come back with them", async () => {
  const maker = await addPerson(stack, { tenants: { starter: "owner" } });
  expectError(await maker.api("POST", OWN, { name: "Wide", scopes: ["billing:write"] }), 403, "scopes");
  const token = await mint(maker.api, OWN, ["members:write", "rates:read"]);
  const setRole = (role: string) =>
    stack.pg.query("UPDATE memberships SET role = $1 WHERE user_id = $2", [role, maker.id]);
  await setRole("developer");
  expect((await token.api("GET", "/me")).body.scopes).toEqual(["rates:read"]);
  await setRole("viewer");
  expectError(await token.api("GET", "/me"), 401);
  await stack.pg.query("DELETE FROM memberships WHERE user_id = $1", [maker.id]);
  await stack.pg.query("INSERT INTO memberships VALUES ('starter', $1, 'owner')", [maker.id]);
  expectError(await token.api("GET", "/me"), 401, undefined, /revoked/);
});

test("a tenant can neither see nor revoke an operator's token, which ends with its maker's role", async () => {
  const admin = await addPerson(stack, { role: "admin" });
  const token = await mint(admin.api, "/api-tokens", ["catalog:read"]);
  const owner = await addPerson(stack, { tenants: { starter: "owner" } });
  expect((await owner.api("GET", OWN)).text).not.toContain(token.id);
  expectError(await owner.api("DELETE", `${OWN}/${token.id}`), 404);
  expect((await token.api("GET", "/plans")).status).toBe(200);
  for (const role of [null, "admin"])
    await stack.pg.query("UPDATE users SET role = $1 WHERE id = $2", [role, admin.id]);
  expectError(await token.api("GET", "/plans"), 401);
});

test("a tenant is not told which of the operator's people made its token", async () => {
  const admin = await addPerson(stack, { role: "admin" });
  const { id } = await mint(admin.api, OWN, ["usage:read"]);
  const owner = await addPerson(stack, { tenants: { starter: "owner" } });
  const { body, text } = await owner.api("GET", OWN);
  expect(body.items[0]).toMatchObject({ id, madeBy: "operator" });
  expect(text).not.toContain(admin.email);
});

test("a tenant's changes are limited by the minute, which stops neither revoking nor anyone else", async () => {
  await stack.ok("PUT", "/tenants/looping", { plan: "starter" });
  const owner = await addPerson(stack, { tenants: { looping: "owner", starter: "owner" } });
  const path = "/tenants/looping/api-tokens";
  const { id } = await mint(owner.api, path, ["usage:read"]);
  await stack.pg.query("UPDATE sign_in_attempts SET count = $1 WHERE name = $2", [
    CHANGES_PER_MINUTE - 1,
    hashSecret("changes:looping"),
  ]);
  await mint(owner.api, path, ["usage:read"]);
  expectError(await owner.api("POST", "/tenants/looping/keys", { name: "More" }), 429, undefined, /a minute/);
  expect((await owner.api("DELETE", `${path}/${id}`)).status).toBe(200);
  await mint(owner.api, OWN, ["usage:read"]);
  await mint(stack.api, path, ["usage:read"]);
});

test("neither SLUICE_ADMIN_TOKEN nor the tokens that it made work where it is not set", async () => {
  const token = await mint(stack.api, "/api-tokens", ["catalog:read"]);
  const other = await stack.addProcess({ roles: ["dashboard"], env: { SLUICE_ADMIN_TOKEN: "" } });
  for (const secret of ["", "undefined", stack.adminToken, token.secret]) {
    const headers = { authorization: `Bearer ${secret}` };
    expectError(await request(`${other.url}/api/v1/plans`, "GET", undefined, headers), 401);
  }
  await other.kill();
});
