import { execFile } from "node:child_process";
import { promisify } from "node:util";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { SignJWT } from "jose";
import OpenAI from "openai";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { KEY_VARIABLE, SNIPPETS } from "@/components/keys/snippets";
import { KEY_PREFIX as REDIS_PREFIX } from "@/lib/admission/scripts";
import { MAX_KEYS, MAX_RECENT_SECRETS } from "@/lib/contracts/keys";
import { addPerson } from "../support/people";
import { request, startStack, type Stack } from "../support/stack";
import { until } from "../support/until";

let stack: Stack;
/** A process of its own: the first plays no gateway. */
let origin: string;
let tenants = 0;

beforeAll(async () => {
  stack = await startStack({ roles: ["dashboard", "worker"] });
  origin = (await stack.addProcess({ roles: ["gateway"] })).url;
  expect(await stack.ok("GET", "/first-run")).toEqual({
    dismissed: false,
    tenant: null,
    done: {
      provider: false,
      model: false,
      plan: false,
      tenant: false,
      credit: false,
      key: false,
      call: false,
    },
  });
  for (const protocol of ["openai", "anthropic", "gemini"]) {
    await stack.ok("PUT", `/providers/${protocol}`, { protocol, baseUrl: "builtin:simulator" });
    const routes = [{ provider: protocol, model: "simulator", prices: { input: "2", output: "8" } }];
    await stack.ok("PUT", `/models/${protocol}`, { maxOutputTokens: 100, routes });
  }
  await stack.ok("PUT", "/plans/pro", { models: ["openai", "anthropic", "gemini"], maxWaitMs: 0 });
});
afterAll(() => stack?.stop());

async function signUp(key = {}) {
  const id = `tenant-${++tenants}`;
  const body = { id, plan: "pro", grant: { amount: "10" }, key: { name: "first", ...key } };
  const made = await stack.ok("POST", "/tenants", body);
  return { id, secret: made.key.secret, keyId: made.key.id, path: `/tenants/${id}/keys/${made.key.id}` };
}

const messages = [{ role: "user" as const, content: "Hello" }];
const send = (apiKey, method, path, body?, headers = {}) =>
  request(origin + path, method, body, { authorization: `Bearer ${apiKey}`, ...headers });
const outcomeOf = ({ status, body }) => (status === 200 ? "ok" : `${status} ${body.error.code}`);
const chat = async (apiKey, model = "openai") =>
  outcomeOf(await send(apiKey, "POST", "/v1/chat/completions", { model, messages }));
const embed = async (apiKey) =>
  outcomeOf(await send(apiKey, "POST", "/v1/embeddings", { model: "openai", input: "Hello" }));
const files = async (apiKey) => outcomeOf(await send(apiKey, "GET", "/v1/files"));
const models = async (apiKey) =>
  (await send(apiKey, "GET", "/v1/models")).body.data.map(({ id }) => id).sort();
const keyOf = async ({ id }) => (await stack.ok("GET", `/tenants/${id}/keys`)).items[0];
const bookedCalls = async (tenant) =>
  (await stack.pg.query("SELECT key_id, end_user FROM calls WHERE tenant_id = $1", [tenant])).rows;

describe("keys", () => {
  test("scopes narrow models and kinds of endpoint, and an edit binds the next call both ways", async () => {
    const { secret, path } = await signUp({ models: ["openai"], endpoints: ["generation"] });
    const refused = "403 out_of_scope";
    const tryAll = async () => [
      await chat(secret),
      await chat(secret, "gemini"),
      await embed(secret),
      await files(secret),
    ];
    expect(await tryAll()).toEqual(["ok", refused, refused, refused]);
    expect(await models(secret)).toEqual(["openai"]);

    const { body } = await send(secret, "POST", "/v1/responses", { model: "openai", input: "Hello" });
    const followUp = { model: "openai", input: "More", previous_response_id: body.id };
    expect(outcomeOf(await send(secret, "POST", "/v1/responses", followUp))).toBe(refused);

    await stack.ok("PUT", path, { models: null, endpoints: null });
    expect(await tryAll()).toEqual(["ok", "ok", "ok", "ok"]);
    expect(await stack.ok("PUT", path, { endpoints: ["embeddings"] })).toMatchObject({ name: "first" });
    expect(await tryAll()).toEqual([refused, refused, "ok", refused]);
    expect((await stack.api("PUT", path, { models: ["opnai"] })).body.error).toMatchObject({
      field: "models",
    });
  });

  test("a key that a gateway has cached expires on time, and can be extended", async () => {
    const { secret, path } = await signUp();
    expect(await chat(secret)).toBe("ok");
    const past = await stack.api("PUT", path, { expiresAt: "2020-01-01T00:00:00Z" });
    expect(past.body.error.field).toBe("expiresAt");

    let endMs = 0;
    await until(async () => {
      endMs = Date.now() + 500;
      return (await stack.api("PUT", path, { expiresAt: new Date(endMs).toISOString() })).status === 200;
    });
    await until(async () => {
      const sentMs = Date.now();
      const outcome = await chat(secret);
      if (sentMs >= endMs) expect(outcome).toBe("401 expired_api_key");
      if (Date.now() < endMs) expect(outcome).toBe("ok");
      return sentMs >= endMs;
    });
    await stack.ok("PUT", path, { expiresAt: null });
    expect(await chat(secret)).toBe("ok");
  });

  test("a rotated key keeps its id and buckets, and its old secrets end with the overlap", async () => {
    const tenant = await signUp({ limits: { rpd: 3 } });
    const rotate = (body = {}) => stack.ok("POST", `${tenant.path}/rotations`, body);
    expect(await chat(tenant.secret)).toBe("ok");
    const [second, third] = [await rotate(), await rotate()];
    expect(third).toMatchObject({
      id: tenant.keyId,
      oldSecrets: [{ hint: tenant.secret.slice(-4) }, { hint: second.hint }],
    });
    expect([await chat(tenant.secret), await chat(second.secret), await chat(third.secret)]).toEqual([
      "ok",
      "ok",
      "429 rate_limit_exceeded",
    ]);

    await stack.ok("PUT", tenant.path, { limits: null });
    expect(await chat(tenant.secret)).toBe("ok");
    const fourth = await rotate({ overlapSeconds: 0 });
    expect(fourth.oldSecrets).toEqual([]);
    for (const { secret } of [tenant, second, third]) expect(await chat(secret)).toBe("401 expired_api_key");

    const fifth = await rotate();
    expect(await chat(fourth.secret)).toBe("ok");
    await stack.ok("DELETE", tenant.path);
    for (const { secret } of [fourth, fifth]) expect(await chat(secret)).toBe("401 invalid_api_key");
    expect((await stack.api("POST", `${tenant.path}/rotations`, {})).status).toBe(409);
  });

  test("a key cannot be rotated without end, and can then still be revoked", async () => {
    const { id, keyId, path } = await signUp();
    await stack.pg.query(
      "INSERT INTO old_secrets (hash, hint, key_id, tenant_id, until) SELECT 'old' || n, 'hint', $1, $2, now() FROM generate_series(2, $3::int) n",
      [keyId, id, MAX_RECENT_SECRETS],
    );
    const rotate = async () => (await stack.api("POST", `${path}/rotations`, { overlapSeconds: 0 })).status;
    expect([await rotate(), await rotate()]).toEqual([200, 429]);
    await stack.ok("DELETE", path);
  });

  test("last use is written once a minute", async () => {
    const tenant = await signUp();
    expect((await keyOf(tenant)).lastUsedAt).toBeNull();
    const callAndRead = async (count) => {
      await chat(tenant.secret);
      await until(async () => (await bookedCalls(tenant.id)).length === count);
      return Date.parse((await keyOf(tenant)).lastUsedAt);
    };
    const first = await callAndRead(1);
    expect(await callAndRead(2)).toBe(first);
    await stack.pg.query("UPDATE keys SET last_used_at = last_used_at - interval '1 minute'");
    expect(await callAndRead(3)).toBeGreaterThan(first);
  });

  test("a tenant's keys are capped, and revoking one makes room", async () => {
    const { id, path } = await signUp();
    await stack.pg.query(
      "INSERT INTO keys (id, tenant_id, name, hash, hint) SELECT 'key_' || n, $1, 'n', n, 'hint' FROM generate_series(2, $2::int) n",
      [id, MAX_KEYS],
    );
    const issue = async () => (await stack.api("POST", `/tenants/${id}/keys`, { name: "more" })).status;
    expect(await issue()).toBe(409);
    await stack.ok("DELETE", path);
    expect(await issue()).toBe(200);
  });
});

describe("tokens", () => {
  const newSigner = () => stack.ok("POST", "/signing-keys", { name: "Web backend" });
  const sign = ({ id, secret }, claims, life: string | number = "5m") =>
    new SignJWT(claims)
      .setProtectedHeader({ alg: "HS256", kid: id })
      .setExpirationTime(life)
      .sign(new TextEncoder().encode(secret));

  test("a token is the key in each SDK, and its end user cannot be overridden", async () => {
    const [{ id }, signer] = [await signUp(), await newSigner()];
    const apiKey = await sign(signer, { tenant: id, sub: "user-7" });
    const defaultHeaders = { "x-sluice-end-user": "other" };
    await new OpenAI({ baseURL: `${origin}/v1`, apiKey, defaultHeaders }).chat.completions.create({
      model: "openai",
      messages,
      user: "other",
    });
    await new Anthropic({ baseURL: origin, apiKey }).messages.create({
      model: "anthropic",
      max_tokens: 50,
      messages,
      metadata: { user_id: "other" },
    });
    const gemini = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: origin } });
    await gemini.models.generateContent({ model: "gemini", contents: "Hello" });
    const contents = [{ parts: [{ text: "Hello" }] }];
    await request(`${origin}/v1beta/models/gemini:generateContent?key=${apiKey}`, "POST", { contents });
    await send(
      "placeholder",
      "POST",
      "/v1/chat/completions",
      { model: "openai", messages },
      { "api-key": apiKey },
    );
    expect(await files(apiKey)).toBe("ok");

    await until(async () => (await bookedCalls(id)).length === 5);
    expect(signer.id).toMatch(/^web-backend_/);
    expect(await bookedCalls(id)).toEqual(
      Array(5).fill({ key_id: `signed:${signer.id}`, end_user: "user-7" }),
    );
    const listed = await stack.ok("GET", "/signing-keys");
    expect(listed.items[0].lastUsedAt).not.toBeNull();

    const kept = [
      listed,
      await stack.redis.hgetall(`${REDIS_PREFIX}documents`),
      (await stack.pg.query("SELECT * FROM signing_keys")).rows,
      (await stack.pg.query("SELECT * FROM audit_rows")).rows,
    ].map((each) => JSON.stringify(each));
    for (const text of kept)
      expect([text.includes(signer.id), text.includes(signer.secret)]).toEqual([true, false]);
  });

  test("what one token narrows does not bind the next", async () => {
    const [{ id: tenant }, signer] = [await signUp(), await newSigner()];
    const narrow = await sign(signer, { tenant, models: ["gemini", "simulator"], endpoints: ["generation"] });
    expect([await chat(narrow, "gemini"), await chat(narrow), await files(narrow)]).toEqual([
      "ok",
      "403 out_of_scope",
      "403 out_of_scope",
    ]);
    expect(await chat(narrow, "simulator")).toBe("403 model_not_in_plan");
    expect(await models(narrow)).toEqual(["gemini"]);
    expect(await chat(await sign(signer, { tenant }))).toBe("ok");
  });

  test("only a good signature learns whether a tenant exists, and revoking binds the next call", async () => {
    const [{ id: tenant }, old, fresh] = [await signUp(), await newSigner(), await newSigner()];
    const refusal = async (signer, tenant) =>
      (await send(await sign(signer, { tenant }), "GET", "/v1/models")).body;
    const forged = { id: old.id, secret: fresh.secret };
    expect(await refusal(forged, tenant)).toEqual(await refusal(forged, "nobody"));
    expect((await refusal(forged, tenant)).error.message).toContain("bad signature");
    expect(await chat(await sign(old, { tenant: "nobody" }))).toBe("401 unknown_tenant");
    expect(await chat(await sign(old, { tenant }, 1))).toBe("401 expired_token");

    const token = await sign(old, { tenant });
    expect(await chat(token)).toBe("ok");
    await stack.ok("DELETE", `/signing-keys/${old.id}`);
    expect(await refusal(old, "nobody")).toEqual(await refusal(old, tenant));
    expect(await chat(token)).toBe("401 invalid_token");

    const next = await sign(fresh, { tenant });
    expect(await chat(next)).toBe("ok");
    await stack.ok("PUT", `/tenants/${tenant}`, { suspended: true });
    expect(await chat(next)).toBe("403 tenant_suspended");
    await stack.ok("PUT", `/tenants/${tenant}`, { suspended: false });
    expect(await chat(next)).toBe("ok");
    await stack.ok("DELETE", `/signing-keys/${fresh.id}`);
    expect(await chat(next)).toBe("401 invalid_token");
  });

  test("the playground's token works on another process, and its charge shows without the call log", async () => {
    const { id, secret } = await signUp();
    const developer = await addPerson(stack, { tenants: { [id]: "developer" } });
    await stack.ok("PUT", "/portal", { closedSections: ["calls", "keys"] });
    const { token } = (await developer.api("POST", `/tenants/${id}/playground/tokens`)).body;
    expect(await files(token)).toBe("403 out_of_scope");
    const call = (apiKey) => send(apiKey, "POST", "/v1/chat/completions", { model: "anthropic", messages });
    const [other, own] = [await call(secret), await call(token)];
    await until(async () => (await bookedCalls(id)).length === 2);
    const receiptOf = async ({ headers }) =>
      (await developer.api("GET", `/tenants/${id}/playground/calls/${headers.get("x-sluice-call-id")}`)).body
        .receipt;
    expect(await receiptOf(own)).toMatchObject({
      charge: own.headers.get("x-sluice-charge"),
      outputTokens: own.body.usage.completion_tokens,
    });
    expect(await receiptOf(other)).toBeNull();
    expect((await developer.api("GET", `/tenants/${id}/models`)).body.items).toMatchObject([
      { model: "anthropic", protocols: ["anthropic", "openai"] },
      { model: "gemini", protocols: ["gemini", "openai", "anthropic"] },
      { model: "openai", protocols: ["openai", "anthropic"] },
    ]);
    expect(Object.values((await stack.ok("GET", "/first-run")).done)).not.toContain(false);
  });
});

test.each(Object.keys(SNIPPETS))("the quick start's %s snippets run as they are", async (protocol) => {
  const tenant = await signUp();
  const { curl, TypeScript } = SNIPPETS[protocol]({ origin, model: protocol, maxTokens: 100 });
  const options = { env: { PATH: process.env.PATH, [KEY_VARIABLE]: tenant.secret } };
  await promisify(execFile)("sh", ["-c", curl], options);
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--input-type=module", "-e", TypeScript],
    options,
  );
  expect(stdout).not.toMatch(/^(undefined|null|\[\])?\s*$/);
  const totals = async () => (await stack.ok("GET", `/tenants/${tenant.id}/usage`)).totals;
  await until(async () => (await totals()).calls === 2);
  expect((await totals()).errors).toBe(0);
});

describe("sign-up", () => {
  const body = (id, more = {}) => ({
    id,
    name: "Acme",
    plan: "pro",
    grant: { amount: "5" },
    key: { name: "app" },
    ...more,
  });
  const post = (sent, key?) => stack.api("POST", "/tenants", sent, { "idempotency-key": key });

  test("racing repeats make one tenant, grant and key, and all get its secret", async () => {
    const answers = await Promise.all([1, 2, 3].map(() => post(body("acme"), "once")));
    for (const answer of answers) expect([answer.status, answer.body]).toEqual([200, answers[0].body]);
    expect(answers[0].body.tenant).toMatchObject({ name: "Acme", balance: "5" });
    expect(await chat(answers[0].body.key.secret)).toBe("ok");
    expect((await stack.pg.query("SELECT FROM audit_rows WHERE tenant_id = 'acme'")).rowCount).toBe(3);

    const others = [
      post(body("acme")),
      post(body("acme"), "twice"),
      post(body("acme", { name: "New" }), "once"),
    ];
    for (const answer of await Promise.all(others)) expect(answer.status).toBe(409);
    await stack.pg.query("UPDATE sign_ups SET created_at = created_at - interval '1 day'");
    expect((await post(body("acme"), "once")).status).toBe(409);
    expect((await stack.ok("GET", "/tenants/acme")).name).toBe("Acme");
  });

  test("each part needs its own permission", async () => {
    const admin = await addPerson(stack, { role: "admin" });
    const token = (await admin.api("POST", "/api-tokens", { name: "app", scopes: ["tenants:write"] })).body;
    const attempt = (more) =>
      stack.api("POST", "/tenants", body("scoped", more), { authorization: `Bearer ${token.secret}` });
    expect((await attempt({ key: null })).body.error).toMatchObject({ code: "forbidden", field: "grant" });
    expect((await attempt({ grant: null })).body.error).toMatchObject({ code: "forbidden", field: "key" });
    expect((await attempt({ grant: null, key: null })).status).toBe(200);
  });

  test("a fault in the last part leaves nothing behind", async () => {
    const refused = await post(body("half", { key: { name: "app", models: ["none"] } }), "once");
    expect(refused.body.error).toMatchObject({ code: "invalid_request", field: "key.models" });
    expect((await stack.api("GET", "/tenants/half")).status).toBe(404);
    expect((await post({ id: "half", plan: "pro" })).body).toMatchObject({ grant: null, key: null });
  });
});
