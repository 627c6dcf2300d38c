import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { removeFolder, temporaryFolder } from "./support/cluster";
import { launch, type Env } from "./support/process";
import { request, startStack, type Stack } from "./support/stack";
import { startStores } from "./support/stores";
import { until } from "./support/until";

let stack: Stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

const CHAT = { model: "simulator", messages: [{ role: "user", content: "Hello" }] };

function chatAt(url: string, key = stack.starterKey) {
  return request(`${url}/chat/completions`, "POST", CHAT, { authorization: `Bearer ${key}` });
}

async function otherStores() {
  const stores = await startStores({ cuttable: true });
  onTestFinished(() => stores.stop());
  return stores;
}

function emptyFolder() {
  const folder = temporaryFolder();
  onTestFinished(() => removeFolder(folder));
  return folder;
}

async function refusalWith(env: Env) {
  const sluice = stack.launchProcess({ env });
  expect(await sluice.exited).toBe(1);
  return sluice.output();
}

describe("on the operator's own stores", () => {
  test("a gateway alone serves calls and nothing else, and keeps nothing on disk", async () => {
    const folder = emptyFolder();
    const gateway = await stack.addProcess({ roles: ["gateway"], env: { SLUICE_DATA_DIR: folder } });
    expect((await chatAt(`${gateway.url}/v1`)).status).toBe(200);
    expect((await request(`${gateway.url}/api/v1/openapi.json`, "GET")).status).toBe(404);
    expect(await gateway.kill("SIGTERM")).toBe(0);
    expect(readdirSync(folder)).toEqual([]);
  });

  test("a dashboard alone serves the API and no calls", async () => {
    const dashboard = await stack.addProcess({ roles: ["dashboard"] });
    const headers = { authorization: `Bearer ${stack.adminToken}` };
    expect((await request(`${dashboard.url}/api/v1/tenants`, "GET", undefined, headers)).status).toBe(200);
    expect((await chatAt(`${dashboard.url}/v1`)).status).toBe(404);
    expect(await dashboard.kill("SIGTERM")).toBe(0);
  });

  test("copies that start at once on an empty database migrate it once and make one starter", async () => {
    const stores = await otherStores();
    await stores.pg.query("CREATE DATABASE empty_for_racing_starts");
    const DATABASE_URL = stores.env.DATABASE_URL.replace(/\w+$/, "empty_for_racing_starts");
    const options = { roles: ["gateway" as const, "worker" as const], env: { ...stores.env, DATABASE_URL } };
    const copies = await Promise.all([1, 2, 3].map(() => stack.addProcess(options)));
    await Promise.all(copies.map((copy) => copy.kill()));
    const output = copies.map((copy) => copy.output()).join("");
    expect(output.match(/Applied migration 0001/g)).toHaveLength(1);
    expect(output.match(/curl /g)).toHaveLength(1);
  });

  test("a call that offers an upgrade to HTTP/2 is served, also after the dashboard was used", async () => {
    await stack.ok("GET", "/tenants");
    const headers = { authorization: `Bearer ${stack.starterKey}`, connection: "Upgrade", upgrade: "h2c" };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(`${stack.url}/v1/models`, { headers, agent: false }, resolve).on("error", reject);
    });
    expect(response.resume().statusCode).toBe(200);
  });

  test("while Redis is away the process is alive but not ready", async () => {
    await stack.stopRedis();
    await until(async () => (await request(`${stack.url}/readyz`, "GET")).status === 503);
    expect((await request(`${stack.url}/healthz`, "GET")).status).toBe(200);
    await stack.startRedis();
    await stack.untilReady();
    expect((await chatAt(`${stack.url}/v1`)).status).toBe(200);
  });
});

describe("a start is refused, naming the cause, with", () => {
  test("a wrong setting", async () => {
    expect(await refusalWith({ PORT: "http" })).toContain("A setting is wrong. PORT");
  });

  test("an issuer whose address holds a password, which is not repeated", async () => {
    const refusal = await refusalWith({ SLUICE_OIDC_ISSUER: "https://me:hunter2@127.0.0.1" });
    expect(refusal).toContain("SLUICE_OIDC_ISSUER: must not hold a password");
    expect(refusal).not.toContain("hunter2");
  });

  test("another secret than the database's", async () => {
    expect(await refusalWith({ SLUICE_SECRET: "x".repeat(64) })).toContain("SLUICE_SECRET is not the secret");
  });

  test("the Redis of another database", async () => {
    const { DATABASE_URL } = (await otherStores()).env;
    expect(await refusalWith({ DATABASE_URL })).toContain("another Sluice database");
  });

  test("a Redis that evicts", async () => {
    const stores = await otherStores();
    await stores.redis.config("SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru");
    expect(await refusalWith(stores.env)).toContain("noeviction");
  });

  test("a Postgres that cannot be reached", async () => {
    const stores = await otherStores();
    stores.cutPostgres();
    const output = await refusalWith(stores.env);
    expect(output).toContain("Cannot connect to the Postgres at DATABASE_URL");
    expect(output).not.toContain(new URL(stores.env.DATABASE_URL).password);
  });

  test("no way to get a store's program", async () => {
    const folder = emptyFolder();
    // No Redis is this new, so the ones on the machine do not count.
    mkdirSync(join(folder, "redis"));
    writeFileSync(join(folder, "redis", "version"), "Redis server v=99.0.0");
    const output = await refusalWith({ REDIS_URL: "", PATH: folder, SLUICE_DATA_DIR: folder });
    expect(output).toMatch(/needs Redis 99 or later[^]*run:\s+.* install .*redis/);
  });
});

test("sluice simulator runs the stand-in provider alone", async () => {
  const flags = ["--api-key", "only-this", "--rpm", "1", "--simulate", '{"outputTokens":7}'];
  const simulator = launch(process.execPath, ["dist/runtime/cli.js", "simulator", ...flags], {});
  onTestFinished(async () => void (await simulator.kill()));
  const [, url] = await simulator.printed(/ready at (\S+)/);
  expect((await chatAt(url, "another")).status).toBe(401);
  expect((await chatAt(url, "only-this")).body.usage.completion_tokens).toBe(7);
  expect((await chatAt(url, "only-this")).status).toBe(429);
});
