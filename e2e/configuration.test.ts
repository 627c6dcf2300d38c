import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { Redis } from "ioredis";
import { Pool } from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { KEY_PREFIX } from "@/lib/admission/scripts";
import { createClient, type Client } from "@/lib/client/client";
import { freePort } from "@/lib/runtime/stores/store-process";
import { removeFolder, temporaryFolder } from "./support/cluster";
import { Newcomer } from "./support/newcomer";
import { launch, type Env } from "./support/process";
import { startSmtp } from "./support/smtp";
import { request } from "./support/stack";

const CLI = "dist/runtime/cli.js";
const TOKEN = "an-admin-token-for-the-tests-of-configuration";
const EXAMPLE = /```yaml\n([^]*?)```/.exec(readFileSync("docs/configuration.md", "utf8"))![1];

const folder = temporaryFolder();
const here = { SLUICE_DATA_DIR: folder, OPENAI_API_KEY: "sk-hidden-1" };
const user = new Newcomer(folder, { ...here, SLUICE_ADMIN_TOKEN: TOKEN }, {}, [
  process.execPath,
  CLI,
  "start",
]);
let api: Client;
let pg: Pool;
let redis: Redis;

beforeAll(async () => {
  await user.start();
  api = createClient({ origin: user.url, token: TOKEN });
  const stores = parseEnv(readFileSync(join(folder, "stores.env"), "utf8")) as Env;
  pg = new Pool({ connectionString: stores.DATABASE_URL }).on("error", () => {});
  redis = new Redis(stores.REDIS_URL!).on("error", () => {});
});
afterAll(async () => {
  redis.disconnect();
  await pg.end();
  await user.sluice.kill("SIGINT");
  removeFolder(folder);
});

async function sluice(args: string[], env: Env = {}) {
  const command = launch(process.execPath, [CLI, ...args], { ...here, ...env });
  return { code: await command.exited, output: command.output() };
}

function apply(text: string, flags: string[] = [], env: Env = {}) {
  writeFileSync(join(folder, "sluice.yaml"), text);
  return sluice(["apply", join(folder, "sluice.yaml"), ...flags], env);
}

const remote = () => ({ SLUICE_URL: user.url, SLUICE_TOKEN: TOKEN, SLUICE_DATA_DIR: join(folder, "none") });
const applyJson = (body: object) => api.applyConfiguration({ body });
const counts = async () =>
  (
    await pg.query(
      "SELECT (SELECT count(*) FROM audit_rows) AS audit, (SELECT count(*) FROM prices) AS prices, (SELECT count(*) FROM rates) AS rates, (SELECT sum(version) FROM tenants) AS versions",
    )
  ).rows[0];

describe("apply and export", () => {
  test("the manual's example is previewed, then applied with audit rows, and binds the next call", async () => {
    const before = await counts();
    const preview = await apply(EXAMPLE, ["--dry-run"], remote());
    expect(preview).toMatchObject({ code: 2, output: expect.stringContaining("Would create 5, update 0") });
    expect(await counts()).toEqual(before);

    const applied = await apply(EXAMPLE);
    expect(applied.code).toBe(0);
    expect(applied.output.split("\n").slice(0, -2)).toEqual(preview.output.split("\n").slice(0, -2));
    expect((await api.getProvider({ params: { provider: "openai" } })).reserved).toEqual([
      { tenant: "acme", percent: 20 },
    ]);
    const { items } = await api.listAudit({ query: { action: "configuration.apply" } });
    expect(items.map(({ subject }) => subject).sort()).toEqual([
      "models/smart",
      "plans/pro",
      "plans/pro/budgets/monthly",
      "providers/openai",
      "tenants/acme",
      "tenants/acme/budgets/per-user",
      "tenants/zenith",
    ]);
    expect(applied.output + JSON.stringify(items)).not.toContain("hidden");
    const { secret } = await api.createKey({ params: { tenant: "acme" }, body: { name: "k" } });
    const models = await request(`${user.url}/v1/models`, "GET", undefined, {
      authorization: `Bearer ${secret}`,
    });
    expect(models.body.data.map(({ id }) => id)).toEqual(["smart"]);
  });

  test("applying again, or applying an export, changes nothing", async () => {
    // Rates that follow a route which is no longer first, and prices from the catalogue.
    const routes = [{ provider: "openai", model: "gpt-4o", prices: { input: "1", output: "2" } }];
    await api.putModel({ params: { model: "a/b.1" }, body: { maxOutputTokens: 5, routes } });
    await api.putModel({
      params: { model: "a/b.1" },
      body: { routes: [{ provider: "openai", model: "x" }, ...routes] },
    });
    await api.addProviderModels({
      params: { provider: "openai" },
      body: { models: [{ model: "gpt-4o", maxOutputTokens: 5 }] },
    });
    await applyJson({ plans: { starter: { budgets: { silent: { amount: "9", alertAt: [] } } } } });
    const before = await counts();
    const again = await apply(EXAMPLE, [], remote());
    expect(again.output).toMatch(/Not in the file[^]*models.gpt-4o[^]*No changes/);
    expect(again.output).not.toContain("budgets");
    const exported = await sluice(["export"]);
    expect(exported.output).toContain("alertAt: []");
    expect(exported.output).toContain("apiKey: { stored: true }");
    expect(exported.output).not.toContain("hidden");
    expect(await apply(exported.output, [], remote())).toEqual({ code: 0, output: "No changes.\n" });
    expect(await counts()).toEqual(before);
    expect((await apply(EXAMPLE, ["--dry-run", "--strict"], remote())).code).toBe(2);
  });

  test("a changed key is noticed and not shown, and a price shows what tenants will pay", async () => {
    const text = EXAMPLE.replace("output: 8.00", "output: 9");
    const { output } = await apply(text, [], { ...remote(), OPENAI_API_KEY: "sk-hidden-2" });
    expect(output).toContain("~ providers.openai\n    ~ apiKey: (secret) -> (new secret)\n");
    expect(output).toContain("~ routes.0.prices.output: 8 -> 9\n    ~ rates.output: 8 -> 9\n");
  });

  test("a refusal names its line and keeps nothing, in a dry run too", async () => {
    const before = await counts();
    const text = "plans:\n  extra: {}\ntenants:\n  acme:\n    plan: gold\n";
    const output =
      "Line 5: tenants.acme.plan names the plan gold, which does not exist.\nNothing was changed.\n";
    for (const flags of [[], ["--dry-run"]])
      expect(await apply(text, flags, remote())).toEqual({ code: 1, output });
    await pg.query("UPDATE budgets SET set_by = 'tenant' WHERE id = 'per-user'");
    const many = Object.fromEntries(Array.from({ length: 21 }, (_, at) => [`b${at}`, { amount: "1" }]));
    for (const [body, message] of [
      [{ plans: { pro: null } }, /plans.pro: Plan pro is still used/],
      [{ providers: { openai: { baseUrl: "https://other.example" } } }, /apiKey must be sent again/],
      [{ providers: { fresh: { apiKey: { stored: true } } } }, /this Sluice has none/],
      [
        { providers: { openai: { reserved: [{ tenant: "nobody", percent: 1 }] } } },
        /reserved.0.tenant names/,
      ],
      [{ tenants: { fresh: {} } }, /tenants.fresh.plan is required/],
      [{ tenants: { acme: { budgets: { "per-user": { amount: "9" } } } } }, /its own budget/],
      [{ tenants: { acme: { budgets: { b: { amount: "9", per: "model", only: "x" } } } } }, /names no model/],
      [{ tenants: { acme: { budgets: many } } }, /20 is the most/],
    ] as const) {
      await expect(applyJson(body)).rejects.toThrow(message);
    }
    expect(await counts()).toEqual(before);
  });

  test("tenants in bulk end up as their PUT leaves them, and only null clears or deletes", async () => {
    const steps = [
      { plan: "pro", name: "A", limits: { rpm: 1, rpd: 2 }, regions: ["eu"], timeZone: "Asia/Tokyo" },
      { limits: { rpm: null }, bulkLimits: { rpd: 3 }, suspended: true, creditLimit: "5", maxWaitMs: 0 },
      { name: null, regions: null, timeZone: null, suspended: null, limits: null },
    ];
    for (const body of steps) {
      await applyJson({ tenants: { bulk: body, zenith: { weight: 4 } } });
      const { id, createdAt, ...single } = await api.putTenant({ params: { tenant: "single" }, body });
      expect(await api.getTenant({ params: { tenant: "bulk" } })).toMatchObject(single);
    }
    expect((await pg.query("SELECT FROM tenants WHERE id = 'bulk' AND regions IS NULL")).rowCount).toBe(1);
    const { differences } = await applyJson({
      models: { "a/b.1": null, never: null },
      plans: { pro: { budgets: { monthly: null } } },
    });
    expect(differences.map(({ id, outcome }) => `${outcome} ${id}`)).toEqual(["delete a/b.1", "update pro"]);
    expect((await api.listPlanBudgets({ params: { plan: "pro" } })).items).toEqual([]);
  });
});

describe("doctor", () => {
  async function doctor(env: Env = {}) {
    const { code, output } = await sluice(["doctor"], env);
    const at = (level: string) =>
      [...output.matchAll(new RegExp(`^${level} +(.{22})`, "gm"))].map(([, topic]) => topic.trim());
    return { code, output, faults: at("fault"), warnings: at("warning") };
  }

  test("finds nothing wrong with a sound installation", async () => {
    const smtp = await startSmtp();
    const found = await doctor({ ...smtp.env, SLUICE_PUBLIC_URL: user.url });
    await smtp.stop();
    expect(found).toMatchObject({ code: 0, faults: [], warnings: [] });
    expect(smtp.unread).toEqual([]);
  });

  test("names wrong settings, a wrong secret and servers that are away", async () => {
    const away = `127.0.0.1:${await freePort()}`;
    const env = {
      SMTP_URL: `smtp://u:hidden@${away}`,
      SLUICE_MAIL_FROM: "a@example.com",
      SLUICE_PUBLIC_URL: `http://${away}`,
    };
    const found = await doctor({ ...env, SLUICE_SECRET: "hidden", SLUICE_PROCESS: "2" });
    expect(found).toMatchObject({
      code: 1,
      faults: ["Secret", "Mail"],
      warnings: ["Settings", "Settings", "Public URL"],
    });
    expect(found.output).not.toContain("hidden");
    expect((await doctor({ DATABASE_URL: `postgres://u@${away}/d` })).faults).toEqual(["Postgres", "Redis"]);
  });

  test("names each thing that is broken, and mends none", async () => {
    await pg.query(`
      ALTER TABLE keys DISABLE ROW LEVEL SECURITY;
      CREATE TABLE partitions.calls_2001_01 (LIKE calls);
      UPDATE providers SET credential = (SELECT credential FROM providers WHERE id = 'openai');`);
    const stores = parseEnv(readFileSync(join(folder, "stores.env"), "utf8")) as Env;
    // Paused, it neither books nor publishes, and its stores stay up.
    user.sluice.signal("SIGSTOP");
    try {
      await pg.query(`
        INSERT INTO publications VALUES ('stale', 1, true);
        INSERT INTO unbookable_calls (id, record, cause) VALUES (gen_random_uuid(), '{}', 'test')`);
      await redis.del(["booker", "processes", "journal"].map((name) => KEY_PREFIX + name));
      await redis.xadd(`${KEY_PREFIX}journal`, "1-1", "parcel", "{}");
      await redis.set(`${KEY_PREFIX}installation`, "another");
      await redis.config("SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru", "appendonly", "no");
      const before = await counts();
      expect(await doctor(stores)).toMatchObject({
        code: 1,
        faults: [
          "Row-level security",
          "Partitions",
          "Providers' keys",
          "Unpublished changes",
          "Books",
          "Redis",
          "Redis owner",
          "Workers",
          "Gateways",
          "Journal",
        ],
        warnings: ["Redis persistence", "Mail"],
      });
      expect(await counts()).toEqual(before);
      expect(await redis.xlen(`${KEY_PREFIX}journal`)).toBe(1);

      await pg.query("DELETE FROM _prisma_migrations WHERE migration_name LIKE '0002%'");
      expect((await doctor({ DATABASE_URL: stores.DATABASE_URL })).output).toMatch(
        /fault +Migrations +Migration 0002_people is pending/,
      );
    } finally {
      user.sluice.signal("SIGCONT");
    }
  });
});
