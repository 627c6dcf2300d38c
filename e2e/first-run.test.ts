import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import OpenAI from "openai";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { withPostgres } from "@/lib/runtime/stores/postgres-client";
import { removeFolder, temporaryFolder } from "./support/cluster";
import { Newcomer } from "./support/newcomer";
import { hiddenFieldsOf } from "./support/people";
import { launch } from "./support/process";
import { request } from "./support/stack";
import { until } from "./support/until";

// One installation lives through these tests in order, as a user's would.
describe("npm start on private stores", () => {
  // Closed to other users, as /root is, and too long for the path of a unix socket.
  const home = temporaryFolder();
  const dataFolder = join(home, "my 'own' data", "long".repeat(40));
  const user = new Newcomer(dataFolder, { SLUICE_DATA_DIR: dataFolder, SLUICE_SKIP_DASHBOARD_BUILD: "1" });
  let banner: string;

  beforeAll(async () => void (banner = await user.start()));
  afterAll(async () => {
    await user.leave();
    removeFolder(home);
  });

  function chat<Extra extends object>(extra?: Extra) {
    const client = new OpenAI({
      baseURL: `${user.url}/v1`,
      apiKey: /Bearer ([^']+)/.exec(banner)![1],
      maxRetries: 0,
    });
    const { model, messages } = JSON.parse(/-d '(.*)'/.exec(banner)![1]);
    return client.chat.completions.create({ model, messages, ...extra }).asResponse();
  }

  async function call() {
    return (await chat()).headers.get("x-sluice-call-id");
  }

  async function expectAllCharged(...callIds: (string | null)[]) {
    for (const callId of [...callIds, await call()]) expect(await user.chargeOf(callId)).toBeGreaterThan(0);
    await until(async () => (await user.get("/books")).body.ok);
  }

  async function recover(email: string) {
    const command = launch(process.execPath, ["dist/runtime/cli.js", "recover", email], {
      SLUICE_DATA_DIR: dataFolder,
    });
    expect(await command.exited, command.output()).toBe(0);
    return /\/reset\?token=\S+/.exec(command.output())![0];
  }

  test("prints a curl command that makes a charged call at once", async () => {
    const { callId, body } = await user.pasteCurl();
    expect(body.choices[0].message.content).not.toBe("");
    expect(await user.chargeOf(callId)).toBeGreaterThan(0);
    expect((await request(`${user.url}/healthz`, "GET")).status).toBe(200);
    expect((await request(`${user.url}/readyz`, "GET")).status).toBe(200);
  });

  test("prints a link that creates the first admin, once", async () => {
    const [link] = /\S+\/setup\?\S+/.exec(banner)!;
    const form = hiddenFieldsOf((await request(link, "GET")).text);
    form.set("name", "Admin");
    form.set("password", "a long password");
    for (const email of ["first@example.com", "second@example.com"]) {
      form.set("email", email);
      await fetch(link, { method: "POST", body: form, headers: { origin: user.url }, redirect: "manual" });
    }
    const users = await withPostgres(user.storeUrls().DATABASE_URL, (client) =>
      client.query("SELECT email, role FROM users"),
    );
    expect(users.rows).toEqual([{ email: "first@example.com", role: "admin" }]);
  });

  test("`sluice recover` finds the running stores", async () => {
    const path = await recover("rescue@example.com");
    expect((await request(user.url + path, "GET")).text).toContain("For rescue@example.com");
  });

  test("the stores are durable, and listen on loopback alone", async () => {
    const { DATABASE_URL, REDIS_URL } = user.storeUrls();
    const redis = new Redis(REDIS_URL);
    expect(await redis.config("GET", "appendonly")).toEqual(["appendonly", "yes"]);
    expect(await redis.config("GET", "maxmemory-policy")).toEqual(["maxmemory-policy", "noeviction"]);
    expect(await redis.config("GET", "bind")).toEqual(["bind", "127.0.0.1"]);
    redis.disconnect();
    const { rows } = await withPostgres(DATABASE_URL, (client) =>
      client.query(`SELECT current_setting('fsync') AS fsync, current_setting('listen_addresses') AS addresses,
        current_setting('unix_socket_directories') AS sockets`),
    );
    expect(rows).toEqual([{ fsync: "on", addresses: "127.0.0.1", sockets: "" }]);
  });

  test("the stores refuse anyone without their passwords, which others cannot read", async () => {
    const [postgresUrl, redisUrl] = [user.storeUrls().DATABASE_URL, user.storeUrls().REDIS_URL].map(
      (url) => new URL(url),
    );
    const stranger = new Redis(Number(redisUrl.port), "127.0.0.1", {
      enableReadyCheck: false,
      retryStrategy: null,
    });
    const refusals: string[] = [];
    stranger.on("error", (error) => refusals.push(error.message));
    await stranger.get("anything").catch((error) => refusals.push(error.message));
    stranger.disconnect();
    expect(refusals.join()).toMatch(/NOAUTH/);
    const guessed = postgresUrl.href.replace(postgresUrl.password, "postgres");
    await expect(withPostgres(guessed, async () => {})).rejects.toThrow(/password authentication failed/);

    const secret = readFileSync(join(dataFolder, "secret"), "utf8").trim();
    const visible = [user.sluice.output(), ...(await user.runningStores()).map((store) => store.command)];
    expect(visible).toHaveLength(3);
    for (const hidden of [postgresUrl.password, redisUrl.password, secret])
      expect(visible.join()).not.toContain(hidden);
    for (const name of [".", ...readdirSync(dataFolder).filter((name) => name !== "lock")]) {
      expect(statSync(join(dataFolder, name)).mode & 0o077, name).toBe(0);
    }
    expect(statSync(home).mode & 0o077).toBe(0);
  });

  test("a second start on the same port or data folder is refused, and harms nothing", async () => {
    const [samePort, sameFolder] = [user.launch({ PORT: new URL(user.url).port }), user.launch()];
    expect([await samePort.exited, await sameFolder.exited]).toEqual([1, 1]);
    expect(samePort.output()).toMatch(/Port \d+ is in use/);
    expect(sameFolder.output()).toContain(`Another Sluice is using ${dataFolder}`);
    await expectAllCharged();
  });

  test.each(["redis", "postgres"] as const)("a private %s that dies is started again", async (name) => {
    const before = await call();
    const { pid } = await user.store(name);
    process.kill(pid, "SIGKILL");
    await until(async () => (await user.runningStores()).filter((store) => store.pid !== pid).length === 2);
    await expectAllCharged(before, await until(call));
  });

  test("Ctrl-C lets a running call finish and stops everything; the next start keeps all data", async () => {
    const running = await chat({ stream: true, simulate: { outputTokens: 20, frameMs: 100 } });
    const stopped = user.signal("SIGINT");
    expect(await running.text()).toContain("data: [DONE]");
    await stopped;
    expect(user.sluice.output()).toContain("Stopped.");
    expect(await user.runningStores()).toEqual([]);

    expect(await user.start()).not.toMatch(/Installing|Building|Applied|setup\?token|curl/);
    await expectAllCharged(running.headers.get("x-sluice-call-id"));
  });

  test("after kill -9 the stores stop by themselves, and the next start recovers", async () => {
    const before = await call();
    await user.signal("SIGKILL");
    await until(async () => (await user.runningStores()).length === 0);
    await user.start();
    await expectAllCharged(before);
  });

  test("a start after kill -9 of the stores too recovers", async () => {
    const before = await call();
    const stores = await user.runningStores();
    void user.signal("SIGSTOP");
    for (const { pid } of stores) process.kill(-pid, "SIGKILL");
    await user.signal("SIGKILL");
    await user.start();
    await expectAllCharged(before);
  });

  test("stores that an earlier start left running are replaced", async () => {
    const before = await call();
    const frozen = user.sluice;
    const leftovers = await user.runningStores();
    void user.signal("SIGSTOP");
    await user.start().finally(() => process.kill(-frozen.pid, "SIGKILL"));
    const pids = [...leftovers, ...(await user.runningStores())].map((store) => store.pid);
    expect(new Set(pids).size).toBe(4);
    await expectAllCharged(before);
  });

  test("SIGTERM stops everything too", async () => {
    expect(await user.sluice.kill("SIGTERM")).toBe(0);
    expect(await user.runningStores()).toEqual([]);
  });

  test("`sluice recover` starts the stopped Postgres, and stops it again", async () => {
    await recover("rescue@example.com");
    expect(await user.runningStores()).toEqual([]);
  });
});
