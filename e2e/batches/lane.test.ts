import OpenAI, { toFile } from "openai";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { CENT, expectBooksOk, newCustomer, say, startProvider, type Provider } from "@/e2e/admission/support";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";

let stack: Stack;
let provider: Provider;
let worker;

beforeAll(async () => {
  provider = await startProvider();
  stack = await startStack({ env: { SLUICE_BULK_CONCURRENCY: "8" } });
  worker = stack.main;
});
afterAll(async () => {
  await stack.stop();
  provider.close();
});

/** Each line holds and costs one cent, unless its own fields say otherwise. */
async function importer(options = {}) {
  const customer = await newCustomer(stack, provider, { prices: CENT, ...options });
  const client = new OpenAI({ baseURL: `${stack.url}/v1`, apiKey: customer.key.secret });
  async function submit(lines) {
    const text = lines
      .map((fields, index) => ({
        custom_id: `doc-${index}`,
        method: "POST",
        url: "/v1/chat/completions",
        body: { model: customer.id, ...say("Hi"), max_tokens: 1000, used: [5, 1000], ...fields },
      }))
      .map((line) => JSON.stringify(line))
      .join("\n");
    const file = await client.files.create({
      file: await toFile(Buffer.from(text), "in.jsonl"),
      purpose: "batch",
    });
    const { id } = await client.batches.create(
      { input_file_id: file.id, endpoint: "/v1/chat/completions", completion_window: "24h" },
      { headers: { "x-sluice-batch": "sooner" } },
    );
    const row = async () => (await stack.pg.query("SELECT * FROM batches WHERE id = $1", [id])).rows[0];
    const read = async (fileId) =>
      fileId
        ? (await (await client.files.content(fileId)).text())
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line))
        : [];
    return {
      id,
      row,
      reaches: (fields) => expect.poll(row, { timeout: 30_000, interval: 100 }).toMatchObject(fields),
      async ends(status) {
        await expect
          .poll(async () => (await client.batches.retrieve(id)).status, { timeout: 30_000, interval: 100 })
          .toBe(status);
        const batch = await client.batches.retrieve(id);
        return { results: await read(batch.output_file_id), errors: await read(batch.error_file_id) };
      },
    };
  }
  return { ...customer, client, submit };
}

const plain = (count, fields = {}) => Array.from({ length: count }, () => fields);
const FAILING = { fail: 500, headers: { "retry-after-ms": "1", "x-should-retry": "false" } };

test("each line is checked, priced and booked as a live call, outside the interactive limits", async () => {
  const acme = await importer({
    credit: "1",
    plan: { limits: { rpm: 1, concurrency: 1 }, markupPercent: "50" },
  });
  const file = {
    messages: [{ role: "user", content: [{ type: "file", file: { file_id: "file-theirs" } }] }],
  };
  const batch = await acme.submit([...plain(10), { model: "nothing" }, file, { fail: 400 }]);
  const { results, errors } = await batch.ends("completed");

  expect(results).toHaveLength(10);
  expect(
    errors.map(({ custom_id, response }) => [custom_id, response.status_code, response.body.error.code]),
  ).toEqual([
    ["doc-10", 404, "model_not_found"],
    ["doc-11", 404, "object_not_found"],
    ["doc-12", 400, "no"],
  ]);
  expect(acme.received()).toHaveLength(11);
  expect(await stack.ok("GET", `/calls/${results[0].response.request_id}`)).toMatchObject({
    charge: "0.015",
    cost: "0.01",
    flags: ["bulk", "batch"],
    tags: [batch.id],
  });
  await acme.expectBalance("0.85");
  expect((await acme.call({ max_tokens: 10 })).status).toBe(200);
});

test("bulk limits bind lines and leave live calls alone; cancelling charges only what finished", async () => {
  const acme = await importer({ credit: "1", plan: { bulkLimits: { rpd: 3 } } });
  const batch = await acme.submit(plain(10));
  await batch.reaches({ succeeded: 3 });
  expect((await acme.call({ max_tokens: 1000, used: [5, 1000] })).status).toBe(200);
  await acme.client.batches.cancel(batch.id);
  expect((await batch.ends("cancelled")).results).toHaveLength(3);
  await batch.reaches({ cancelled: 7, charge: "30000000" });
  await acme.expectBalance("0.96");
});

test("a batch pauses for credit and then for a budget, says why, and resumes by itself", async () => {
  const acme = await importer({ credit: "0.035" });
  await stack.ok("PUT", `/tenants/${acme.id}/budgets/cap`, {
    amount: "0.065",
    period: "month",
    action: "block",
  });
  const batch = await acme.submit(plain(10));
  await batch.reaches({ status: "paused", succeeded: 3, problems: [{ code: "insufficient_credit" }] });
  await stack.ok("POST", `/tenants/${acme.id}/grants`, { amount: "1" });
  await batch.reaches({
    status: "paused",
    succeeded: 6,
    problems: [{ code: "budget_exceeded", param: "cap" }],
  });
  await stack.ok("PUT", `/tenants/${acme.id}/budgets/cap`, { amount: "5" });
  expect((await batch.ends("completed")).results).toHaveLength(10);
  expect(acme.received()).toHaveLength(10);
  await acme.expectBalance("0.935");
});

test("what has not begun expires, and revoking the key cancels", async () => {
  const acme = await importer({ credit: "0.025" });
  const [first] = [await acme.submit(plain(5))];
  await first.reaches({ status: "paused" });
  await stack.pg.query("UPDATE batches SET expires_at = now() WHERE id = $1", [first.id]);
  const { results, errors } = await first.ends("expired");
  expect([results.length, errors.length]).toEqual([2, 3]);

  const second = await acme.submit(plain(5));
  await second.reaches({ status: "paused" });
  await stack.ok("DELETE", `/tenants/${acme.id}/keys/${acme.key.id}`);
  await second.reaches({ status: "cancelled", cancelled: 5, problems: [{ code: "invalid_api_key" }] });
  await acme.expectBalance("0.005");
});

test("lines that always fail end as errors, however many stand before the others or at the end", async () => {
  const acme = await importer({ credit: "1" });
  const batch = await acme.submit([...plain(20, FAILING), ...plain(20), ...plain(20, FAILING)]);
  const { results, errors } = await batch.ends("completed");
  expect([results.length, errors.length]).toEqual([20, 40]);
  expect(acme.received().filter(({ fail, used }) => used && !fail)).toHaveLength(20);
  await acme.expectBalance("0.8");
});

test("lines wait for a provider that is down, though the batch's other model is served", async () => {
  const acme = await importer({ credit: "1" });
  const down = await startProvider();
  onTestFinished(down.close);
  down.behave(() => FAILING);
  const other = await newCustomer(stack, down, { prices: CENT });
  await stack.ok("PUT", `/plans/${acme.id}`, { models: [acme.id, other.id] });
  const batch = await acme.submit([...plain(3, { model: other.id }), ...plain(10)]);
  // Some line has then failed three times.
  await until(() => down.received.filter(({ used }) => used).length > 6);
  down.behave(() => undefined);
  expect((await batch.ends("completed")).results).toHaveLength(13);
  await acme.expectBalance("0.87");
});

test("a call that Postgres refuses is set aside, and its batch goes on", async () => {
  const acme = await importer({ credit: "1" });
  await stack.pg.query("ALTER TABLE calls ADD CONSTRAINT odd CHECK (output <> 777) NOT VALID");
  const batch = await acme.submit([...plain(3), { used: [5, 777] }, ...plain(3)]);
  const { results } = await batch.ends("completed");
  const { rows } = await stack.pg.query("DELETE FROM unbookable_calls RETURNING id");
  expect(results).toHaveLength(7);
  expect(rows).toEqual([{ id: results[3].response.request_id }]);
  await batch.reaches({ charge: "60000000" });
  await acme.expectBalance("0.94");
});

test("a tenant with one batch gets as many slots as one with three", async () => {
  const [big, small] = [await importer(), await importer()];
  const batches = [];
  for (const tenant of [big, big, big, small]) batches.push(await tenant.submit(plain(60, { park: true })));
  for (const batch of batches) await until(async () => (await batch.row()).claim);
  await provider.untilParked(8);
  /** Frees all eight slots, and says how many the small tenant then takes. */
  async function round() {
    const before = small.received().length;
    provider.release();
    await provider.untilParked(8);
    return small.received().length - before;
  }
  // The first tenant takes them all until the other's lines have been read.
  await until(round);
  await round();
  expect([await round(), await round(), await round()]).toEqual([4, 4, 4]);
  provider.behave(() => ({ park: false }));
  provider.release();
  for (const batch of batches) await batch.ends("completed");
  provider.behave(() => undefined);
});

test("after a wipe, lines still count against the bulk limits alone, and a hit as a request without tokens", async () => {
  const limits = { rpd: 3, outputTpd: 2500 };
  const acme = await importer({ credit: "1", plan: { limits, bulkLimits: { rpd: 4 } }, keyLimits: limits });
  const call = () => acme.call({ max_tokens: 1000, used: [5, 1000] });
  await stack.ok("PUT", `/tenants/${acme.id}/cache`, { enabled: true });
  await (await acme.submit(plain(3))).ends("completed");
  for (const state of ["miss", "hit"]) expect((await call()).header("x-sluice-cache")).toBe(state);
  await acme.expectBalance("0.959");
  await stack.wipeRedis();

  await until(async () => (await acme.call({ max_tokens: 1000, used: [5, 10] })).status === 200);
  expect(await call()).toMatchObject({ status: 429, param: "rpd" });
  const batch = await acme.submit(plain(3));
  await batch.reaches({ succeeded: 1 });
  await acme.client.batches.cancel(batch.id);
  expect((await batch.ends("cancelled")).results).toHaveLength(1);
});

test("a killed worker and a wiped Redis leave every line answered and charged once", async () => {
  const acme = await importer({ credit: "1" });
  const batch = await acme.submit([...plain(10), ...plain(4, { park: true }), ...plain(10)]);
  await provider.untilParked(4);
  await batch.reaches({ succeeded: 20 });
  await worker.kill("SIGKILL");
  provider.release();
  worker = await stack.addProcess({ env: { PORT: new URL(stack.url).port } });
  await provider.untilParked(4);
  await stack.wipeRedis();
  provider.release();

  const { results } = await batch.ends("completed");
  expect(new Set(results.map((result) => result.custom_id)).size).toBe(24);
  expect(acme.received()).toHaveLength(28);
  await acme.expectBalance("0.76");
  await expectBooksOk(stack);
});
