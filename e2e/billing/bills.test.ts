import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import OpenAI from "openai";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import {
  addBilledProvider,
  ADMIN_KEY,
  exportOf,
  sendMixedCalls,
  VENDORS,
} from "@/bench/reconcile/mixed-calls";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { dayOf } from "@/lib/core/bills";
import { parseDecimal } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";

const CALLS = 1500;
const daysAgo = (days: number) => dayOf(Date.now() - days * DAY_MS);
const messages = [{ role: "user" as const, content: "Hello" }];

let stack: Stack;
let key: string;
beforeAll(async () => {
  stack = await startStack();
  await stack.ok("PUT", "/plans/pro", { markupPercent: "20" });
  await stack.ok("PUT", "/tenants/acme", { plan: "pro" });
  await stack.ok("POST", "/tenants/acme/grants", { amount: "100000" });
  key = (await stack.ok("POST", "/tenants/acme/keys", { name: "backend" })).secret;
});
afterAll(() => stack.stop());

async function addProvider(vendor: (typeof VENDORS)[number], id: string) {
  const simulator = await addBilledProvider(stack.ok, vendor, id);
  onTestFinished(simulator.close);
  return simulator;
}

const booked = () =>
  until(async () => {
    const { held, unbooked } = await stack.ok("GET", "/tenants/acme/balance");
    return held === "0" && unbooked === "0";
  });

const chat = (url: string, model: string, simulate: object, headers = {}, rest = {}) =>
  request(
    `${url}/chat/completions`,
    "POST",
    { model, messages, simulate, ...rest },
    { authorization: `Bearer ${key}`, ...headers },
  );
const million = { usage: { prompt_tokens: 100_000, completion_tokens: 1_000_000 } };

async function pull(id: string, source: object = { adminKey: ADMIN_KEY }) {
  await stack.ok("PUT", `/providers/${id}/bill-source`, source);
  await stack.ok("POST", `/providers/${id}/bill-source/pull`, { from: daysAgo(20) });
}

const upload = (id: string, csv: string, query = "") =>
  stack.api("POST", `/providers/${id}/bills${query}`, csv, { "content-type": "text/csv" });
const listed = async (id: string) =>
  (await stack.ok("GET", "/bills")).providers.find((each) => each.id === id);
const causesOf = async (id: string) =>
  (await stack.ok("GET", "/bills")).days
    .filter(({ provider }) => provider === id)
    .flatMap(({ causes }) => causes);
const openAlerts = async (id: string) =>
  (
    await stack.pg.query(
      "SELECT kind, key FROM alerts WHERE split_part(key, '/', 1) = $1 AND resolved_at IS NULL",
      [id],
    )
  ).rows;

test("mixed calls reconcile with the simulator's own bill, pulled or uploaded", async () => {
  const simulators = await Promise.all(VENDORS.map((vendor) => addProvider(vendor, vendor)));
  expect(await sendMixedCalls(stack.url, key, CALLS)).toBeGreaterThan(10);
  await booked();
  async function expectAgreement(id: string) {
    const totals = await listed(id);
    const { rows } = await stack.pg.query("SELECT sum(cost)::text FROM calls WHERE provider = $1", [id]);
    expect(parseDecimal(totals.booked)).toBe(BigInt(rows[0].sum));
    expect(Number(totals.billed)).toBeGreaterThan(1);
    expect(Math.abs(Number(totals.difference))).toBeLessThan(CALLS * 1e-9);
    expect((await causesOf(id)).filter(({ kind }) => kind !== "rounding")).toEqual([]);
    const { days } = await stack.ok("GET", "/bills");
    const { lines } = await stack.ok(
      "GET",
      `/providers/${id}/bills/${days.find((day) => day.provider === id).date}`,
    );
    expect(lines.length).toBeGreaterThanOrEqual(3);
    for (const line of lines) expect(line.billedTokens).toBe(line.bookedTokens);
  }
  for (const id of ["openai", "anthropic"]) {
    await pull(id);
    await expectAgreement(id);
  }
  for (const [index, id] of VENDORS.entries()) {
    expect((await upload(id, await exportOf(simulators[index]!))).status).toBe(200);
    await expectAgreement(id);
  }
});

test("a later pull finds bypass traffic and a wrong price, in the chosen project only", async () => {
  const simulator = await addProvider("openai", "leaky");
  simulator.list.output = "12";
  await chat(`${stack.url}/v1`, "leaky", million);
  await booked();
  await stack.ok("PUT", "/providers/leaky/bill-source", { adminKey: ADMIN_KEY, projects: ["default"] });
  await until(async () => (await listed("leaky")).source.pulledAt);
  const price = { kind: "price", amount: "2.13", class: "output", impliedPrice: "12", bookedPrice: "9.87" };
  expect(await causesOf("leaky")).toMatchObject([price]);

  await chat(simulator.url, "gpt-mixed", million);
  await chat(simulator.url, "gpt-mixed", million, { "openai-project": "proj_other" });
  await pull("leaky", {});
  const bypass = { kind: "bypass", amount: "12.1234567", providerModel: "gpt-mixed", models: ["leaky"] };
  expect(await causesOf("leaky")).toMatchObject([bypass, price]);
  expect(await openAlerts("leaky")).toMatchObject([{ kind: "bill_differs" }]);

  const { admin } = new OpenAI({ baseURL: simulator.url, adminAPIKey: ADMIN_KEY, apiKey: null });
  const costs = await admin.organization.usage.costs({
    start_time: Date.parse(daysAgo(1)) / 1000,
    project_ids: ["proj_other"],
  });
  expect(costs.data.flatMap(({ results }) => results)).toMatchObject([
    { amount: { value: 0.1234567 } },
    { amount: { value: 12 } },
  ]);
});

test("a broken stream's difference is put down to its estimate, and other workspaces are left out", async () => {
  const simulator = await addProvider("anthropic", "broken");
  const simulate = { outputTokens: 2000, breakOff: { afterTokens: 5, by: "error" } };
  const body = { max_tokens: 4000, messages, stream: true, simulate };
  await request(`${stack.url}/v1/messages`, "POST", { ...body, model: "broken" }, { "x-api-key": key });
  await request(
    `${simulator.url}/messages`,
    "POST",
    { ...body, model: "claude-mixed-5-5" },
    { "openai-project": "wrkspc_other" },
  );
  await booked();
  await pull("broken", { adminKey: ADMIN_KEY, projects: ["default"] });
  const { billed, difference } = await listed("broken");
  expect(billed).toBe("0.030006");
  expect(await causesOf("broken")).toMatchObject([{ kind: "estimates", amount: difference }]);
});

test("uploading again replaces its days, a bad file changes nothing, and alerts follow the tolerance", async () => {
  await addProvider("openai", "manual");
  const [first, second] = [daysAgo(3), daysAgo(2)];
  const { body } = await upload("manual", `date,amount\n${first},5\n${second},7.25\n`);
  expect(body.days).toMatchObject([
    { date: first, billed: "5", booked: "0", difference: "5", status: "differs" },
    { date: second, billed: "7.25", booked: "0", difference: "7.25" },
  ]);
  expect(await openAlerts("manual")).toEqual([{ kind: "bill_differs", key: `manual/${second}` }]);

  const refused = await upload("manual", `date,amount\n${first},1\n01/02/2027,2\n`);
  expect(refused.body.error).toMatchObject({
    field: "dateOrder",
    message: expect.stringContaining('Line 3 has "01/02/2027"'),
  });
  await upload("manual", `date,amount\n${second},0.5\n`);
  await pull("manual");
  expect((await listed("manual")).billed).toBe("5.5");
  expect(await openAlerts("manual")).toEqual([{ kind: "bill_differs", key: `manual/${first}` }]);

  await stack.ok("PUT", "/bill-tolerance", { amount: "5" });
  expect(await openAlerts("manual")).toEqual([]);
  await stack.ok("DELETE", `/providers/manual/bills/${first}`);
  expect((await listed("manual")).billed).toBe("0.5");
  expect((await upload("nobody", `date,amount\n${first},5\n`)).status).toBe(404);
});

test("a failed pull is shown and alerted, and the admin key goes nowhere else", async () => {
  const simulator = await addProvider("openai", "guarded");
  const wrongKey = "sk-admin-revoked-last-week";
  await expect(pull("guarded", { adminKey: wrongKey })).rejects.toThrow(/answered 401\. Check that the key/);
  expect((await listed("guarded")).source).toMatchObject({
    pulledAt: null,
    failure: expect.stringContaining("401"),
  });
  expect(await openAlerts("guarded")).toEqual([{ kind: "bill_pull_failing", key: "guarded" }]);
  await pull("guarded");
  expect(await openAlerts("guarded")).toEqual([]);

  const seen: unknown[] = [];
  const mover = createServer(({ url, headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(307, { location: new URL(url!, simulator.url).href }).end();
  });
  await once(mover.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void mover.close());
  const baseUrl = `http://127.0.0.1:${(mover.address() as AddressInfo).port}/v1`;
  await stack.ok("PUT", "/providers/guarded", { baseUrl, apiKey: "any" });
  await expect(pull("guarded", {})).rejects.toThrow("another base URL");
  expect(seen).toEqual([]);
  await expect(pull("guarded")).rejects.toThrow("Redirects are not followed");

  const { rows } = await stack.pg.query(
    "SELECT (SELECT json_agg(a) FROM alerts a), (SELECT json_agg(s) FROM bill_sources s) AS sources",
  );
  const everything = JSON.stringify([
    rows,
    await stack.ok("GET", "/audit"),
    await listed("guarded"),
    stack.output(),
  ]);
  for (const secret of [wrongKey, ADMIN_KEY]) expect(everything).not.toContain(secret);
});
