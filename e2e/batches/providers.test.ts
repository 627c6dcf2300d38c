import Anthropic from "@anthropic-ai/sdk";
import OpenAI, { toFile } from "openai";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startStack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { parseDecimal } from "@/lib/core/money";
import { startSimulator } from "@/lib/simulator/server";

const VENDORS = ["openai", "anthropic", "gemini"];
const PRICES = { input: "4", cacheRead: "0.4", output: "20" };
const ADMIN_KEY = "admin-key-of-the-simulator";
/** 1,000 tokens of input, 10,000 read from the cache and 200 of output, as each vendor reports them. */
const USAGE = {
  openai: { prompt_tokens: 11_000, prompt_tokens_details: { cached_tokens: 10_000 }, completion_tokens: 200 },
  anthropic: { input_tokens: 1000, cache_read_input_tokens: 10_000, output_tokens: 200 },
  gemini: { promptTokenCount: 11_000, cachedContentTokenCount: 10_000, candidatesTokenCount: 200 },
};
/** In nano-dollars. The plan's markup is 20%. */
const BATCH_LINE = { cost: 6_000_000n, charge: 7_200_000n };
const LIVE_LINE = { cost: 12_000_000n, charge: 14_400_000n };
const SENTENCE = "Hello from the Sluice simulator, which stands in for providers. ";
const messages = [{ role: "user", content: "Hello" }];

let stack;
const simulators = [];
let tenants = 0;
beforeAll(async () => {
  stack = await startStack();
  await stack.ok("PUT", "/plans/pro", { markupPercent: "20" });
});
afterAll(() => Promise.all([stack.stop(), ...simulators.map((each) => each.close())]));

/** Each SDK's batches, behind the same four methods. Results are by custom_id: an answer's text, or else how it ended. */
const SDKS = {
  openai(apiKey) {
    const client = new OpenAI({ baseURL: `${stack.url}/v1`, apiKey });
    return {
      async create(bodies, endpoint = "/v1/chat/completions") {
        const lines = bodies.map((body, index) =>
          JSON.stringify({ custom_id: `l${index}`, method: "POST", url: endpoint, body }),
        );
        const file = await client.files.create({
          purpose: "batch",
          file: await toFile(Buffer.from(lines.join("\n")), "in.jsonl"),
        });
        return (await client.batches.create({ input_file_id: file.id, endpoint, completion_window: "24h" }))
          .id;
      },
      cancel: (id) => client.batches.cancel(id),
      hasEnded: async (id) =>
        /completed|cancelled|expired|failed/.test((await client.batches.retrieve(id)).status),
      async results(id) {
        const { output_file_id, error_file_id } = await client.batches.retrieve(id);
        const results = {};
        for (const file of [output_file_id, error_file_id].filter(Boolean)) {
          for (const line of (await (await client.files.content(file)).text()).trim().split("\n")) {
            const { custom_id, response, error } = JSON.parse(line);
            const { choices, data, output, error: refusal } = response?.body ?? {};
            const answer = choices?.[0].message.content ?? output?.[0].content[0].text ?? data?.length;
            results[custom_id] = answer ?? refusal?.message ?? error.code.replace("batch_", "");
          }
        }
        return results;
      },
    };
  },
  anthropic(apiKey) {
    const { batches } = new Anthropic({ baseURL: stack.url, apiKey }).messages;
    return {
      create: async (bodies) =>
        (
          await batches.create({
            requests: bodies.map((params, index) => ({ custom_id: `l${index}`, params })),
          })
        ).id,
      cancel: (id) => batches.cancel(id),
      hasEnded: async (id) => (await batches.retrieve(id)).processing_status === "ended",
      async results(id) {
        const results = {};
        for await (const { custom_id, result } of await batches.results(id)) {
          const ending = result.type.replace("canceled", "cancelled");
          results[custom_id] = result.message?.content[0].text ?? result.error?.error.message ?? ending;
        }
        return results;
      },
    };
  },
};

/** A simulator, a provider, a model and a tenant of its own, so that tests can run side by side. */
async function setUp(
  sdk,
  vendor,
  { batches, options, simulate = { usage: USAGE[vendor] }, credit = "100" } = {},
) {
  const id = `t${++tenants}`;
  const bill = { adminKey: ADMIN_KEY, prices: { "model-1": PRICES } };
  const paths = [];
  const onCall = (_, { path }) => paths.push(path);
  const simulator = await startSimulator({ batches, simulate, bill, onCall });
  simulators.push(simulator);
  await stack.ok("PUT", `/providers/${id}`, {
    protocol: vendor,
    baseUrl: simulator.urlFor(vendor),
    apiKey: "any",
    options,
  });
  const routes = [{ provider: id, model: "model-1", prices: PRICES }];
  await stack.ok("PUT", `/models/${id}`, { maxOutputTokens: 1000, routes });
  await stack.ok("PUT", `/tenants/${id}`, { plan: "pro" });
  await stack.ok("POST", `/tenants/${id}/grants`, { amount: credit });
  const client = SDKS[sdk]((await stack.ok("POST", `/tenants/${id}/keys`, { name: "import" })).secret);

  async function booked() {
    await until(async () => {
      const { held, unbooked } = await stack.ok("GET", `/tenants/${id}/balance`);
      return held === "0" && unbooked === "0";
    });
    const sql = "SELECT id, cost::text, charge::text FROM calls WHERE tenant_id = $1 AND status = 'ok'";
    return (await stack.pg.query(sql, [id])).rows;
  }

  return {
    id,
    client,
    paths,
    provider: simulator.batches,
    balance: () => stack.ok("GET", `/tenants/${id}/balance`),
    /** How many lines each of the provider's batches had. */
    sizes: () => simulator.batches.submitted().map(({ lines }) => lines.length),
    body: { model: id, max_tokens: 500, messages },
    async finished(batch) {
      await until(() => client.hasEnded(batch));
      return client.results(batch);
    },
    /** Also that no hold is left, and that the balance has moved by just so much. Gives the calls' ids. */
    async expectCharged(lines, each, granted = credit) {
      const calls = await booked();
      const amounts = calls.map(({ cost, charge }) => ({ cost: BigInt(cost), charge: BigInt(charge) }));
      expect(amounts).toEqual(Array(lines).fill(each));
      const { balance } = await stack.ok("GET", `/tenants/${id}/balance`);
      expect(parseDecimal(granted) - parseDecimal(balance)).toBe(BigInt(lines) * each.charge);
      return calls.map((call) => call.id);
    },
    untilDiscarded: () => until(() => simulator.batches.submitted().every(({ kept }) => !kept)),
  };
}

const PAIRS = Object.keys(SDKS).flatMap((sdk) => VENDORS.map((vendor) => [sdk, vendor]));
const answers = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`l${index}`, SENTENCE]));

test.concurrent.for(PAIRS)(
  "%s's SDK runs a batch at %s, charged once with batch and cache factors, polled or not",
  async ([sdk, vendor]) => {
    const tenant = await setUp(sdk, vendor);
    const batch = await tenant.client.create([tenant.body, tenant.body]);
    await until(
      async () =>
        (await stack.pg.query("SELECT ended_at FROM batches WHERE id = $1", [batch])).rows[0].ended_at,
    );
    const [call] = await tenant.expectCharged(2, BATCH_LINE);

    const polled = await Promise.all([1, 2, 3].map(() => tenant.finished(batch)));
    expect(polled).toEqual(Array(3).fill(answers(2)));
    await tenant.expectCharged(2, BATCH_LINE);
    expect(tenant.provider.submitted()).toMatchObject([{ protocol: vendor, finished: 2 }]);
    await tenant.untilDiscarded();

    const explained = await stack.ok("GET", `/calls/${call}`);
    expect(explained).toMatchObject({ modes: ["processing:batch"], itemisation: { matches: true } });
    expect(explained.flags).not.toContain("unpriced_usage");
  },
);

test.concurrent.for(["openai", "anthropic"])(
  "a line that fails at %s is free, and the rest agree with its bill",
  async (vendor) => {
    const tenant = await setUp(vendor, vendor);
    const batch = await tenant.client.create([tenant.body, { ...tenant.body, simulate: { status: 400 } }]);
    expect(await tenant.finished(batch)).toEqual({
      l0: SENTENCE,
      l1: "The simulator was told to fail with 400.",
    });
    await tenant.expectCharged(1, BATCH_LINE);

    await stack.ok("PUT", `/providers/${tenant.id}/bill-source`, { adminKey: ADMIN_KEY });
    const from = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
    await stack.ok("POST", `/providers/${tenant.id}/bill-source/pull`, { from });
    const { providers } = await stack.ok("GET", "/bills");
    expect(providers.find(({ id }) => id === tenant.id)).toMatchObject({ billed: "0.006", booked: "0.006" });
  },
);

test.concurrent.for([
  ["openai", "openai", "cancelled"],
  ["anthropic", "anthropic", "cancelled"],
  ["anthropic", "gemini", "cancelled"],
  ["openai", "openai", "expired"],
  ["anthropic", "anthropic", "expired"],
])(
  "with %s's SDK at %s, a batch that is %s is charged only its finished lines",
  async ([sdk, vendor, ending]) => {
    const tenant = await setUp(sdk, vendor);
    tenant.provider.hold();
    const batch = await tenant.client.create(Array(3).fill(tenant.body));
    await until(() => tenant.provider.submitted().length > 0);
    expect((await stack.ok("GET", `/tenants/${tenant.id}/balance`)).held).not.toBe("0");
    await tenant.provider.finish(2);
    if (ending === "cancelled") await tenant.client.cancel(batch);
    else {
      await stack.pg.query("UPDATE batches SET expires_at = now() WHERE id = $1", [batch]);
      tenant.provider.expire();
    }
    expect(await tenant.finished(batch)).toEqual({ ...answers(2), l2: ending });
    await tenant.expectCharged(2, BATCH_LINE);
    await tenant.untilDiscarded();
  },
);

test.concurrent(
  "lines that expire at the provider while the batch has time left are sent again",
  async () => {
    const tenant = await setUp("openai", "openai");
    tenant.provider.hold();
    const batch = await tenant.client.create(Array(3).fill(tenant.body));
    await until(() => tenant.provider.submitted().length > 0);
    await tenant.provider.finish(1);
    tenant.provider.expire();
    tenant.provider.release();
    expect(await tenant.finished(batch)).toEqual(answers(3));
    expect(tenant.provider.submitted().map(({ lines }) => lines.length)).toEqual([3, 2]);
    await tenant.expectCharged(3, BATCH_LINE);
  },
);

test.concurrent("Responses are answered as a batch too", async () => {
  const usage = { input_tokens: 11_000, input_tokens_details: { cached_tokens: 10_000 }, output_tokens: 200 };
  const tenant = await setUp("openai", "openai", { simulate: { usage } });
  const batch = await tenant.client.create([{ model: tenant.id, input: "Hello" }], "/v1/responses");
  expect(await tenant.finished(batch)).toEqual(answers(1));
  await tenant.expectCharged(1, BATCH_LINE);
});

test.concurrent("embeddings are split at OpenAI's 50,000 inputs", async () => {
  const tenant = await setUp("openai", "openai", { simulate: { usage: { prompt_tokens: 3000 } } });
  const body = { model: tenant.id, input: Array(2000).fill("a"), dimensions: 1 };
  const batch = await tenant.client.create(Array(26).fill(body), "/v1/embeddings");
  expect(Object.values(await tenant.finished(batch))).toEqual(Array(26).fill(2000));
  const parts = tenant.provider.submitted().map(({ lines, ending }) => `${lines.length} ${ending}`);
  expect(parts.sort()).toEqual(["1 completed", "25 completed"]);
  await tenant.expectCharged(26, BATCH_LINE);
  await tenant.untilDiscarded();
});

test.concurrent("a batch that passes the provider's queue limit goes in smaller parts", async () => {
  const tenant = await setUp("openai", "openai", { batches: { enqueuedTokens: 100 } });
  const batch = await tenant.client.create(Array(4).fill(tenant.body));
  expect(await tenant.finished(batch)).toEqual(answers(4));
  expect(tenant.provider.submitted()[0]).toMatchObject({ ending: "refused", lines: { length: 4 } });
  await tenant.expectCharged(4, BATCH_LINE);
  await tenant.untilDiscarded();
});

test.concurrent.for([
  ["has no batch API", "openai", { batches: { served: false } }],
  ["has no batch API", "anthropic", { batches: { served: false } }],
  ["is not to be sent batches", "gemini", { options: { batchApi: false } }],
  ["will not take the batch", "anthropic", { batches: { mostLines: 1 } }],
])("a provider that %s (%s) gets live calls, at ordinary rates", async ([, vendor, setting]) => {
  const tenant = await setUp("openai", vendor, setting);
  expect(await tenant.finished(await tenant.client.create([tenant.body, tenant.body]))).toEqual(answers(2));
  expect(tenant.provider.submitted()).toEqual([]);
  await tenant.expectCharged(2, LIVE_LINE);
});

test.concurrent("a batch stops waiting for a full queue while the lane still has time for it", async () => {
  const tenant = await setUp("openai", "openai", { batches: { enqueuedTokens: 1 } });
  const batch = await tenant.client.create([tenant.body]);
  await until(() => tenant.sizes().length > 0);
  await stack.pg.query("UPDATE batches SET expires_at = now() + interval '1 h' WHERE id = $1", [batch]);
  expect(await tenant.finished(batch)).toEqual(answers(1));
  await tenant.expectCharged(1, LIVE_LINE);
  await tenant.untilDiscarded();
});

test.concurrent(
  "a batch at a provider pauses when the credit is gone, and resumes after a top-up",
  async () => {
    // A line holds a little over $0.012, so this covers a second one once the first is charged, and no third.
    const tenant = await setUp("openai", "openai", { credit: "0.022" });
    const batch = await tenant.client.create(Array(4).fill(tenant.body));
    const view = () => stack.ok("GET", `/tenants/${tenant.id}/batches/${batch}`);
    await until(async () => (await view()).succeeded >= 2 && (await view()).status === "paused");
    expect(await view()).toMatchObject({
      succeeded: 2,
      problems: [{ code: "insufficient_credit", message: expect.stringContaining("the batch's next line") }],
    });
    await stack.ok("POST", `/tenants/${tenant.id}/grants`, { amount: "1" });
    expect(await tenant.finished(batch)).toEqual(answers(4));
    expect(tenant.sizes()).toEqual([1, 1, 2]);
    await tenant.expectCharged(4, BATCH_LINE, "1.022");
  },
);

test.concurrent.for(["credit", "budget"])(
  "two batches leave a quarter of the %s for live calls",
  async (purse) => {
    const tenant = await setUp("anthropic", "anthropic", { credit: purse === "credit" ? "0.2" : "100" });
    if (purse === "budget")
      await stack.ok("PUT", `/tenants/${tenant.id}/budgets/cap`, {
        amount: "0.2",
        period: "month",
        action: "block",
      });
    tenant.provider.hold();
    const batches = await Promise.all([1, 2].map(() => tenant.client.create(Array(10).fill(tenant.body))));
    await until(() => tenant.sizes().length === 2);
    const { held } = await tenant.balance();
    expect(Number(held)).toBeGreaterThan(0.13);
    expect(Number(held)).toBeLessThanOrEqual(0.15);
    for (const batch of batches) await tenant.client.cancel(batch);
    for (const batch of batches) await tenant.finished(batch);
    await tenant.expectCharged(0, BATCH_LINE);
  },
);

test.concurrent("a correction prices a batch's lines as such", async () => {
  const tenant = await setUp("openai", "openai");
  const from = new Date().toISOString();
  await tenant.finished(await tenant.client.create([tenant.body]));
  await tenant.expectCharged(1, BATCH_LINE);
  const rates = { input: "2", cacheRead: "0.2", output: "10" };
  const correction = { model: tenant.id, from, to: new Date().toISOString(), rates, note: "A typo." };
  const { id } = await stack.ok("POST", "/corrections", correction);
  const read = () => stack.ok("GET", `/corrections/${id}`);
  await until(async () => (await read()).status === "ready");
  expect((await read()).totals).toMatchObject({ charged: "0.0072", shouldBe: "0.0036" });
});

test.concurrent(
  "files that a provider failed to delete are asked about again, and hold nothing up",
  async () => {
    const tenant = await setUp("anthropic", "anthropic");
    tenant.provider.configure({ deletes: false });
    const batch = await tenant.client.create([tenant.body]);
    expect(await tenant.finished(batch)).toEqual(answers(1));
    await tenant.expectCharged(1, BATCH_LINE);
    await until(() => stack.output().includes("A provider still has a batch's files"));
    tenant.provider.configure({});
    await stack.pg.query("UPDATE batch_parts SET discard_at = now() WHERE batch_id = $1", [batch]);
    await tenant.untilDiscarded();
  },
);

test.concurrent("a part that reached Anthropic unrecorded is found again, and paid for once", async () => {
  const tenant = await setUp("anthropic", "anthropic");
  tenant.provider.hold();
  const batch = await tenant.client.create(Array(3).fill(tenant.body));
  // As a worker leaves it that is killed before it has the answer.
  const forget = `
    WITH idle AS (SELECT id FROM batches WHERE id = $1 AND claim IS NULL FOR UPDATE)
    UPDATE batch_parts SET state = 'sending', handle = NULL WHERE batch_id IN (SELECT id FROM idle) AND state = 'sent'`;
  await until(async () => (await stack.pg.query(forget, [batch])).rowCount === 1);
  // Its second request there is for the list.
  await until(() => tenant.paths.filter((path) => path === "/v1/messages/batches").length > 1);
  tenant.provider.release();
  expect(await tenant.finished(batch)).toEqual(answers(3));
  expect(tenant.sizes()).toEqual([3]);
  await tenant.expectCharged(3, BATCH_LINE);
});

test.concurrent("a part that could not be sent for half an hour goes as a new part", async () => {
  const tenant = await setUp("anthropic", "anthropic", { batches: { takes: false } });
  const batch = await tenant.client.create([tenant.body]);
  const age = `
    WITH idle AS (SELECT id FROM batches WHERE id = $1 AND claim IS NULL FOR UPDATE)
    UPDATE batch_parts SET created_at = now() - interval '31 min'
    WHERE batch_id IN (SELECT id FROM idle) AND state = 'sending' RETURNING id`;
  const stale = await until(async () => (await stack.pg.query(age, [batch])).rows[0]);
  tenant.provider.configure({});
  expect(await tenant.finished(batch)).toEqual(answers(1));
  expect(tenant.sizes()).toEqual([1]);
  expect(tenant.provider.submitted()[0].lines[0].id).not.toContain(stale.id);
  await tenant.expectCharged(1, BATCH_LINE);
});

test("lines at a provider stay held across a killed worker and a wiped Redis, and are charged once", async () => {
  const tenant = await setUp("openai", "openai");
  tenant.provider.hold();
  const batch = await tenant.client.create(Array(3).fill(tenant.body));
  await until(() => tenant.sizes().length > 0);
  const { held } = await tenant.balance();
  expect(held).not.toBe("0");
  await stack.main.kill("SIGKILL");
  await stack.wipeRedis();
  await stack.addProcess({ env: { PORT: new URL(stack.url).port } });
  await stack.untilReady();
  expect((await tenant.balance()).held).toBe(held);
  tenant.provider.release();
  expect(await tenant.finished(batch)).toEqual(answers(3));
  expect(tenant.sizes()).toEqual([3]);
  await tenant.expectCharged(3, BATCH_LINE);
});

test("the books agree, and nothing is left of the parts", async () => {
  await until(async () => (await stack.pg.query("SELECT FROM batch_parts")).rowCount === 0);
  expect(await stack.ok("GET", "/books")).toMatchObject({ ok: true, problems: [] });
});
