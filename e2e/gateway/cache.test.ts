import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startSimulator } from "@/lib/simulator/server";
import { request, startStack } from "../support/stack";
import { until } from "../support/until";
import { anthropicTenant } from "./anthropic";
import { geminiTenant } from "./gemini";
import { answering, completion, counts, delta, JSON_TYPE, newGate, SSE_TYPE } from "./mock";
import { micros, newTenant, PRICES, PROVIDER_KEY } from "./mounts";

/** 100 tokens in and 50 out. */
const LIVE = 600;

let stack;
let other;
let ownAccount;
const mount = { tenant: (options) => newTenant(stack, stack.url, options) };

beforeAll(async () => {
  ownAccount = await startSimulator({ simulate: { usage: { prompt_tokens: 100, completion_tokens: 50 } } });
  const SLUICE_TENANT_ORIGINS = new URL(ownAccount.url).origin;
  stack = await startStack({ cuttable: true, env: { SLUICE_RESPONSE_CACHE_MB: "2", SLUICE_TENANT_ORIGINS } });
  other = await stack.addProcess({ roles: ["gateway"] });
});
afterAll(async () => {
  try {
    await until(async () => (expect(await stack.ok("GET", "/books")).toMatchObject({ ok: true }), true));
  } finally {
    await Promise.all([stack?.stop(), ownAccount.close()]);
  }
});

const rowsOf = async (id) =>
  (await stack.pg.query("SELECT * FROM cached_answers WHERE tenant_id = $1", [id])).rows;
const stateOf = ({ headers }) => headers.get("x-sluice-cache");
const asking = (content) => ({ messages: [{ role: "user", content }] });

async function turnOn(tenant, setting = {}) {
  const path = `/tenants/${tenant.id}/cache`;
  await stack.ok("PUT", path, { enabled: true, ...setting });
  return {
    ...tenant,
    path,
    state: async (fields, headers) => stateOf(await tenant.post(tenant.body(fields), headers)),
    stored: (count) => until(async () => (await stack.ok("GET", path)).answers === count),
    elsewhere: () =>
      request(`${other.url}/v1/chat/completions`, "POST", tenant.body(), {
        authorization: `Bearer ${tenant.key.secret}`,
      }),
  };
}
const caching = async (options = {}, setting = {}) =>
  turnOn(await mount.tenant({ script: answering(), ...options }), setting);

test("it is off until it is turned on, and then stores the very next answer", async () => {
  const plain = await mount.tenant({ script: answering() });
  expect([stateOf(await plain.call()), stateOf(await plain.call())]).toEqual([null, null]);
  expect(await rowsOf(plain.id)).toEqual([]);
  const tenant = await turnOn(plain);
  expect([await tenant.state(), await tenant.state()]).toEqual(["miss", "hit"]);
});

test("a hit is booked at the plan's rate for hits, costs nothing, and is no provider's usage", async () => {
  const tenant = await caching({ plan: { markupPercent: "25", cacheHitPercent: "20" } });
  const [miss, hit] = [await tenant.post(tenant.body()), await tenant.post(tenant.body())];
  expect([stateOf(hit), hit.text, hit.headers.get("x-sluice-charge")]).toEqual([
    "hit",
    miss.text,
    micros(150),
  ]);
  await stack.ok("PUT", `/plans/${tenant.id}`, { markupPercent: "0", cacheHitPercent: null });
  expect((await tenant.post(tenant.body())).headers.get("x-sluice-charge")).toBe(micros(LIVE / 10));

  const [, booked] = await tenant.bookedCalls(3);
  expect(tenant.provider.received).toHaveLength(1);
  expect(await stack.ok("GET", `/tenants/${tenant.id}/calls/${booked.id}`)).toMatchObject({
    ...{ flags: ["cache_hit"], cost: "0", charge: micros(150), hold: micros(150) },
    usage: { input: 100, output: 50 },
    hit: { percent: "20", savings: micros(600) },
    itemisation: { matches: true, cost: "0" },
  });
  expect((await stack.ok("GET", `/tenants/${tenant.id}/usage`)).totals).toMatchObject({
    ...{ calls: 3, cost: micros(LIVE), charge: micros(750 + 150 + 60) },
    ...{ hits: 2, hitSavings: micros(600 + 540), cacheSavings: "0" },
  });
  const { rows } = await stack.pg.query(
    `SELECT (SELECT sum(calls) FROM provider_costs WHERE model = $1)::int AS billed,
      (SELECT sum(calls) FROM drift WHERE model = $1)::int AS drift,
      (SELECT sum(attempts) FROM provider_uses WHERE tenant_id = $1)::int AS attempts`,
    [tenant.id],
  );
  expect(rows).toEqual([{ billed: 1, drift: 1, attempts: 1 }]);
});

test("a hit on what an own key answered is charged its part of the fee", async () => {
  const tenant = await turnOn(await mount.tenant({ plan: { allowOwnKeys: true, ownKeyFeePercent: "5" } }));
  const own = { protocol: "openai", baseUrl: ownAccount.url, apiKey: PROVIDER_KEY };
  await stack.ok("PUT", `/tenants/${tenant.id}/providers/own`, own);
  expect([await tenant.state(), await tenant.state()]).toEqual(["miss", "hit"]);
  const [miss, hit] = await tenant.bookedCalls(2);
  expect(miss.charge).toBe(micros(30));
  expect(await stack.ok("GET", `/calls/${hit.id}`)).toMatchObject({
    ...{ flags: ["own_key", "cache_hit"], cost: "0", charge: micros(3) },
    itemisation: { matches: true },
  });
});

test("each SDK gets its answer again, streamed or not, translated or not", async () => {
  const options = { plan: {} };
  const [openai, claude, gemini] = [
    await turnOn(await mount.tenant(options)),
    await turnOn(await anthropicTenant(mount, options)),
    await turnOn(await geminiTenant(mount, options)),
  ];
  const respond = { model: openai.id, input: "Hi", store: false };
  const ways = [
    ...[false, true].flatMap((stream) => [
      [openai, async () => (await openai.call({ stream })).text],
      [claude, () => claude.ask(stream)],
      [claude, async () => (await claude.call({ stream })).text],
      [gemini, () => gemini.say(stream)],
    ]),
    [openai, () => openai.client.responses.create(respond)],
    [openai, () => openai.client.responses.stream(respond).finalResponse()],
    [openai, () => openai.client.embeddings.create({ model: openai.id, input: "Hi" })],
  ];
  for (const [tenant, ask] of ways) {
    const before = tenant.provider.received.length;
    const first = await ask();
    expect(first).toBeTruthy();
    expect(await ask()).toEqual(first);
    expect(tenant.provider.received).toHaveLength(before + 1);
  }
  const version = (value) =>
    claude.post(claude.body(asking("Which?")), { "anthropic-version": value }, "/messages");
  const states = [];
  for (const value of ["2023-06-01", "2023-01-01", "2023-06-01"]) states.push(stateOf(await version(value)));
  expect(states).toEqual(["miss", "miss", "hit"]);
});

test("what a replay would break, and what the client asks to, goes round it", async () => {
  const tenant = await turnOn(await mount.tenant({ plan: { allowHostedTools: true } }));
  const respond = (fields, path = "/responses") =>
    tenant.post({ model: tenant.id, input: "Hi", ...fields }, {}, path);
  const { id } = (await respond({})).body;
  const answers = [
    await respond({}),
    await respond({ store: false, previous_response_id: id }),
    await respond({ store: false, tools: [{ type: "mcp", server_url: "https://mcp.example" }] }),
    await respond({}, "/responses/input_tokens"),
    await tenant.post(tenant.body({ store: true })),
    await tenant.post(tenant.body(), { "x-sluice-cache": "bypass" }),
    await tenant.post(tenant.body(), { "cache-control": "max-age=0, no-store" }),
  ];
  expect(answers.map((answer) => [answer.status, stateOf(answer)])).toEqual(
    answers.map(() => [200, "bypass"]),
  );
  expect(await rowsOf(tenant.id)).toEqual([]);
  expect((await tenant.post(tenant.body(), { "x-sluice-cache": "off" })).status).toBe(400);

  const old = await tenant.post(tenant.body());
  const fresh = await tenant.post(tenant.body(), { "cache-control": "no-cache" });
  expect([stateOf(fresh), fresh.body.id === old.body.id]).toEqual(["bypass", false]);
  await until(async () => (await tenant.post(tenant.body())).body.id === fresh.body.id);
});

test("only whole, exactly metered answers are kept", async () => {
  const scripts = {
    refused: (response) => response.writeHead(400, JSON_TYPE).end("{}"),
    broken: (response) => response.writeHead(200, SSE_TYPE).end(delta("Hel")),
    unmetered: (response) => response.writeHead(200, JSON_TYPE).end(completion({ usage: undefined })),
    huge: (response) => response.writeHead(200, JSON_TYPE).end(completion({ pad: "x".repeat(5 * 2 ** 20) })),
    capped: (response) => response.writeHead(200, JSON_TYPE).end(completion({ usage: counts(10, 1000) })),
  };
  const tenant = await caching({
    script: (response, { text }) => scripts[JSON.parse(text).user](response),
    plan: { limits: { outputTpm: 1000 } },
  });
  for (const user of Object.keys(scripts)) await tenant.call({ user, stream: user === "broken" });
  await tenant.bookedCalls(5);
  expect(await rowsOf(tenant.id)).toEqual([]);
});

test("no tenant can reach another's answer, and the stores hold nothing readable", async () => {
  const saying = (content) =>
    completion({ choices: [{ index: 0, message: { content }, finish_reason: "stop" }] });
  let answers = 0;
  const script = (response) => response.writeHead(200, JSON_TYPE).end(saying(`answer-canary-${++answers}`));
  const [first, second] = [await caching({ script }), await caching()];
  const body = first.body(asking("prompt-canary"));
  const textFor = async (tenant) => (await tenant.post(body)).body.choices[0].message.content;
  expect([await textFor(first), await textFor(second)]).toEqual(["answer-canary-1", "answer-canary-2"]);
  await Promise.all([first.stored(1), second.stored(1)]);

  const [[row], [rival]] = [await rowsOf(first.id), await rowsOf(second.id)];
  expect(row.key).not.toBe(rival.key);
  expect(row.sealed.toString("latin1") + row.key).not.toMatch(/canary|chatcmpl|gpt-x/);
  for (const key of await stack.redis.keys("*"))
    expect(String(await stack.redis.dumpBuffer(key))).not.toMatch(/(prompt|answer)-canary/);
  await stack.pg.query("UPDATE cached_answers SET sealed = $1 WHERE key = $2", [row.sealed, rival.key]);
  expect([await textFor(first), await textFor(second)]).toEqual(["answer-canary-1", "answer-canary-3"]);
});

test("a hit passes the checks of a live call", async () => {
  const tenant = await caching({ credit: null, plan: { maxWaitMs: 0 } });
  const codeOf = async (headers) => (await tenant.post(tenant.body(), headers)).body.error?.code;
  const put = (path, body) => stack.ok("PUT", `/${path}/${tenant.id}`, body);
  await put("tenants", { observe: true });
  expect([await tenant.state(), await tenant.state()]).toEqual(["miss", "hit"]);
  expect((await tenant.bookedCalls(2))[1]).toMatchObject({ charge: "0", observedCharge: micros(60) });
  await put("tenants", { observe: null });
  expect(await codeOf()).toBe("insufficient_credit");

  // Enough for three hits, and for no live call.
  await stack.ok("POST", `/tenants/${tenant.id}/grants`, { amount: micros(200) });
  const rush = await Promise.all(Array.from({ length: 8 }, () => tenant.post(tenant.body())));
  expect(rush.filter(({ status }) => status === 200)).toHaveLength(3);
  await stack.ok("POST", `/tenants/${tenant.id}/grants`, { amount: "1" });

  const keyWith = async (fields) => {
    const { id, secret } = await stack.ok("POST", `/tenants/${tenant.id}/keys`, { name: "more", ...fields });
    return [{ authorization: `Bearer ${secret}` }, id];
  };
  expect(await codeOf((await keyWith({ endpoints: ["embeddings"] }))[0])).toBe("out_of_scope");
  const [slow, id] = await keyWith({ limits: { rpm: 1, inputTpm: 1 } });
  expect([await codeOf(slow), await codeOf(slow)]).toEqual([undefined, "rate_limit_exceeded"]);
  await stack.ok("DELETE", `/tenants/${tenant.id}/keys/${id}`);
  expect(await codeOf(slow)).toBe("invalid_api_key");
  await put("plans", { models: ["simulator"] });
  expect(await codeOf()).toBe("model_not_in_plan");
  await put("plans", { models: null });
  expect(await codeOf()).toBeUndefined();
  // A new budget counts earlier calls once they are booked.
  await tenant.bookedCalls(7);
  await stack.ok("PUT", `/tenants/${tenant.id}/budgets/tight`, { amount: micros(310), period: "month" });
  expect(await codeOf()).toBe("budget_exceeded");
  await put("tenants", { suspended: true });
  expect(await codeOf()).toBe("tenant_suspended");
  expect(tenant.provider.received).toHaveLength(1);
});

test("a purge, new routes and turning it off bind the next call on every process, and the bytes go", async () => {
  const tenant = await caching();
  await tenant.state();
  const changes = [
    () => stack.ok("POST", `${tenant.path}/purge`),
    () => tenant.addModel(tenant.id, PRICES, "gpt-y"),
    () => stack.ok("PUT", tenant.path, { lifetimeSeconds: 60 }),
  ];
  for (const [index, change] of changes.entries()) {
    await tenant.stored(index === 2 ? 2 : 1);
    expect(stateOf(await tenant.elsewhere())).toBe("hit");
    await change();
    expect(stateOf(await tenant.elsewhere())).toBe("miss");
  }
  await tenant.stored(1);
  await stack.ok("PUT", tenant.path, { enabled: false });
  expect([stateOf(await tenant.elsewhere()), await tenant.state()]).toEqual([null, null]);
  expect(tenant.provider.received).toHaveLength(6);

  const aging = await caching();
  await aging.state();
  await aging.stored(1);
  await stack.pg.query("UPDATE cached_answers SET expires_at = now() WHERE tenant_id = $1", [aging.id]);
  expect(stateOf(await aging.elsewhere())).toBe("miss");
  await aging.stored(1);
  await stack.pg.query("UPDATE cached_answers SET expires_at = now() WHERE tenant_id = $1", [aging.id]);
  await until(async () => (await rowsOf(tenant.id)).length + (await rowsOf(aging.id)).length === 0);
  const audit = await stack.pg.query("SELECT action FROM audit_rows WHERE subject = $1 ORDER BY id", [
    tenant.path.slice(1),
  ]);
  expect(audit.rows.map(({ action }) => action)).toEqual([
    "cache.put",
    "cache.purge",
    "cache.put",
    "cache.put",
  ]);
});

test.each(["answers", "fails", "is left"])(
  "identical calls share one attempt, whose leader %s",
  async (fate) => {
    const gate = newGate();
    let attempts = 0;
    const tenant = await caching({
      plan: { onClientLeave: "stop" },
      async script(response, received) {
        const leads = ++attempts === 1;
        if (leads) await gate.opened;
        if (leads && fate === "fails") response.writeHead(400, JSON_TYPE).end("{}");
        else answering()(response, received);
      },
    });
    const leader = tenant.open({ stream: true });
    await until(() => attempts === 1);
    const following = Promise.all(Array.from({ length: 10 }, () => tenant.call({ stream: true })));
    // A whole call through the same gateway, by when those have arrived.
    await tenant.call(asking("Something else"));
    if (fate === "is left") {
      leader.leave();
      await following;
    }
    gate.open();
    expect((await following).map(({ text }) => text)).toEqual(Array(10).fill("Hello"));
    const hits = (await tenant.bookedCalls(12)).filter(({ flags }) => flags.includes("cache_hit"));
    expect([attempts, hits.length]).toEqual(fate === "answers" ? [2, 10] : [3, 9]);
  },
);

test("the oldest answers make room, in a tenant's cache and then in the largest", async () => {
  const script = (response) =>
    response.writeHead(200, JSON_TYPE).end(completion({ pad: randomBytes(300_000).toString("base64") }));
  const [small, large] = [await caching({ script }, { maxMegabytes: 1 }), await caching({ script })];
  const fill = async (tenant, count) => {
    for (let index = 0; index < count; index++) {
      const before = (await rowsOf(tenant.id)).map(({ key }) => key);
      await tenant.state(asking(`Question ${index}`));
      await until(async () => (await rowsOf(tenant.id)).some(({ key }) => !before.includes(key)));
    }
  };
  await fill(small, 4);
  expect(await stack.ok("GET", small.path)).toMatchObject({ answers: 3 });
  await fill(large, 6);
  const { rows } = await stack.pg.query(
    "SELECT sum(bytes)::int AS bytes, (SELECT bytes::int FROM cache_sizes WHERE tenant_id = '') AS counted FROM cached_answers",
  );
  expect(rows[0].bytes).toBe(rows[0].counted);
  expect(rows[0].bytes).toBeLessThanOrEqual(2 * 2 ** 20);
  expect((await rowsOf(small.id)).length).toBeGreaterThanOrEqual(2);
  expect([await small.state(asking("Question 3")), await small.state(asking("Question 0"))]).toEqual([
    "hit",
    "miss",
  ]);
});

test("without Postgres, a call is a miss", async () => {
  const tenant = await caching();
  await tenant.state();
  await tenant.stored(1);
  stack.cutPostgres();
  const answer = await tenant.elsewhere().finally(stack.restorePostgres);
  expect([answer.status, stateOf(answer)]).toEqual([200, "miss"]);
});
