import { hostname } from "node:os";
import { afterAll, beforeAll, expect, test } from "vitest";
import { booked, newCustomer, say, startProvider } from "@/e2e/admission/support";
import { startCollector } from "@/e2e/support/collector";
import { METRICS_TOKEN, scrape } from "@/e2e/support/metrics";
import { launch } from "@/e2e/support/process";
import { request, startStack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import manifest from "@/package.json";

const PROMPT = "a-secret-prompt";
const MADE_UP = "a-made-up-model";
const END_USER = "an-end-user";
const [TRACE, PARENT, UNSAMPLED] = ["ab".repeat(16), "cd".repeat(8), "ef".repeat(16)];

let stack, gateway, provider, collector, acme;
const ids: Record<string, string> = {};

beforeAll(async () => {
  [stack, provider, collector] = await Promise.all([
    startStack({ roles: ["dashboard"], cuttable: true }),
    startProvider(),
    startCollector(),
  ]);
  gateway = await stack.addProcess({
    roles: ["gateway", "worker"],
    env: {
      SLUICE_METRICS_TOKEN: METRICS_TOKEN,
      SLUICE_LOG_CALLS: "true",
      SLUICE_LOG_LEVEL: "warn",
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_EXPORTER_OTLP_HEADERS: "x-team=ops",
      OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=test",
      OTEL_BSP_SCHEDULE_DELAY: "600000",
    },
  });
  acme = await newCustomer(stack, provider, { plan: { maxWaitMs: 30_000, limits: { concurrency: 1 } } });
});
afterAll(async () => {
  await stack.stop();
  provider.close();
  collector.close();
});

async function call(fields = {}, headers = {}) {
  const body = { model: acme.id, user: END_USER, ...say(PROMPT), ...fields };
  const sent = { authorization: `Bearer ${acme.key.secret}`, ...headers };
  const answer = await request(`${gateway.url}/v1/chat/completions`, "POST", body, sent);
  return answer.headers.get("x-sluice-call-id")!;
}

const system = () => stack.ok("GET", "/system");
const problems = async () => (await system()).problems.map(({ code }) => code);

function expectNothingPrivate(text: string) {
  for (const secret of [PROMPT, "Hello", MADE_UP, END_USER, acme.key.secret, "provider-key", METRICS_TOKEN])
    expect(text).not.toContain(secret);
}

test("metrics are off without a token, and refused without the right one", async () => {
  const statusOf = async ({ url }, authorization) =>
    (await request(`${url}/metrics`, "GET", undefined, { authorization })).status;
  expect(await statusOf(stack, `Bearer ${METRICS_TOKEN}`)).toBe(404);
  for (const wrong of [undefined, "Bearer", `Bearer ${METRICS_TOKEN}x`, `Bearer ${stack.adminToken}`])
    expect(await statusOf(gateway, wrong)).toBe(401);
});

test("metrics count calls, waits, attempts, refusals, tokens and money", async () => {
  const stream = await acme.stream({ park: true }, { url: gateway.url });
  const waiting = call({}, { traceparent: `00-${TRACE}-${PARENT}-01` });
  await until(async () => (await scrape(gateway.url)).sum("sluice_waiting_calls") === 1);
  expect((await scrape(gateway.url)).sum("sluice_running_calls")).toBe(2);
  let failures = 1;
  provider.behave(() => failures-- > 0 && { fail: 503 });
  provider.release();
  await stream.finish();
  ids.streamed = stream.id;
  ids.retried = await waiting;
  ids.failed = await call({ fail: 400 }, { traceparent: "00-nonsense" });
  ids.refused = await call({ model: MADE_UP });
  ids.unsampled = await call({}, { traceparent: `00-${UNSAMPLED}-${PARENT}-00` });
  await booked(stack, ids.unsampled);
  // Bookings are counted a moment after their commit.
  await until(async () => (await scrape(gateway.url)).sum("sluice_booked_calls_total") >= 4);

  const { sum, text } = await scrape(gateway.url);
  const model = acme.id;
  const calls = ["ok", "failed", "refused"].map((status) => sum("sluice_calls_total", { status }));
  expect(calls).toEqual([3, 1, 1]);
  expect(sum("sluice_refusals_total", { code: "model_not_found" })).toBe(1);
  const attempts = (outcome) => sum("sluice_provider_attempts_total", { provider: acme.id, outcome });
  expect(["ok", "failing", "other"].map(attempts)).toEqual([3, 1, 1]);
  expect(sum("sluice_call_duration_seconds_bucket", { model, le: "+Inf" })).toBe(4);
  expect(sum("sluice_first_byte_seconds_count", { model })).toBeGreaterThanOrEqual(3);
  expect(["input", "output"].map((name) => sum("sluice_tokens_total", { class: name }))).toEqual([300, 150]);
  expect([sum("sluice_charge_dollars_total"), sum("sluice_cost_dollars_total")]).toEqual([0.0018, 0.0018]);
  expect(sum("sluice_booked_calls_total", { kind: "live" })).toBe(4);
  expect(["running_calls", "open_batches", "workers"].map((name) => sum(`sluice_${name}`))).toEqual([
    0, 0, 1,
  ]);
  for (const name of ["process_resident_memory_bytes", "nodejs_eventloop_lag_p99_seconds"])
    expect(sum(name)).toBeGreaterThanOrEqual(0);
  expectNothingPrivate(text);
  expect(text).not.toContain(acme.key.id);
});

test("the system lists the stores, the migrations and each process", async () => {
  const { version } = manifest;
  const state = await system();
  expect(state).toMatchObject({ ok: true, problems: [], version, unpublishedChanges: 0 });
  expect(state.processes).toMatchObject([
    { roles: ["dashboard"], pid: stack.main.pid, host: hostname(), version },
    { roles: ["gateway", "worker"], pid: gateway.pid, failingJobs: [] },
  ]);
  for (const store of [state.postgres, state.redis]) {
    expect(store.version).toMatch(/^\d+\.\d+/);
    expect(Math.min(store.bytes, store.latencyMs, store.connections)).toBeGreaterThan(0);
  }
  expect(state.migrations.at(-1).name).toBe("0001_init");
  const command = launch(process.execPath, ["dist/runtime/cli.js", "--version"], {});
  expect([await command.exited, command.output()]).toEqual([0, `${version}\n`]);
});

test("with Postgres away, the journal ages and booking is seen to fail", async () => {
  await until(async () => (await system()).journal.calls === 0);
  stack.cutPostgres();
  await call();
  await until(async () => (await system()).problems.some(({ message }) => message.includes("Booking")));
  const state = await system();
  expect(state).toMatchObject({ ok: false, postgres: null, migrations: null, journal: { calls: 1 } });
  expect(state.problems.map(({ code }) => code)).toEqual(["postgres_away", "job_failing"]);
  const { sum } = await scrape(gateway.url);
  expect([sum("sluice_postgres_up"), sum("sluice_journal_calls")]).toEqual([0, 1]);
  expect(sum("sluice_journal_age_seconds")).toBeGreaterThan(0);
  expect(sum("sluice_job_failing", { task: "Booking" })).toBe(1);
  await stack.restorePostgres();
  await until(async () => (await scrape(gateway.url)).sum("sluice_job_failing", { task: "Booking" }) === 0);
});

test("traces are flushed at a stop, below the caller's span, with each wait and attempt", async () => {
  expect(collector.received).toEqual([]);
  expect(await gateway.kill("SIGTERM")).toBe(0);
  expect(collector.received[0]).toMatchObject({ url: "/v1/traces", headers: { "x-team": "ops" } });
  const spans = collector.spans();
  const spanOf = (id) => spans.find(({ attributes }) => attributes["sluice.call.id"] === id);
  const stepsOf = (id) => spans.filter(({ parentId }) => parentId === spanOf(id).id);

  const name = `chat ${acme.id}`;
  const whole = spanOf(ids.retried);
  expect(whole).toMatchObject({ name, kind: "server", traceId: TRACE, parentId: PARENT, failed: false });
  expect(whole.resource).toMatchObject({ "service.name": "sluice", "deployment.environment.name": "test" });
  expect(whole.attributes).toMatchObject({ "sluice.tenant": acme.id, "sluice.charge": "0.0006" });
  const steps = stepsOf(ids.retried);
  expect(steps).toMatchObject([
    { name: "wait" },
    { name, kind: "client", failed: true, attributes: { "http.response.status_code": 503 } },
    { name: "wait" },
    { name, kind: "client", failed: false, traceId: TRACE },
  ]);
  expect(steps[3].attributes).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": expect.any(String),
    "gen_ai.request.model": acme.id,
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 50,
  });
  const times = [whole.startMs, ...steps.flatMap(({ startMs, endMs }) => [startMs, endMs]), whole.endMs];
  expect(times).toEqual(times.toSorted((a, b) => a - b));

  expect(stepsOf(ids.streamed)[0].attributes["gen_ai.response.time_to_first_chunk"]).toBeGreaterThanOrEqual(
    0,
  );
  expect(spanOf(ids.failed)).toMatchObject({ failed: true, parentId: undefined });
  expect(spanOf(ids.refused).attributes["sluice.refusal"]).toBe("model_not_found");
  expect(spans.filter(({ traceId }) => traceId === UNSAMPLED)).toEqual([]);
  expectNothingPrivate(collector.received.map(({ body }) => body).join());
});

test("every line but the banner is JSON, at the level that was set, with one for each call", () => {
  const linesOf = (sluice) =>
    sluice
      .output()
      .replace(/\nSluice is ready.*\n(\n(Create|Make).*\n\n(  .*\n)+)*/, "")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  expect(linesOf(stack.main)).not.toEqual([]);
  const lines = linesOf(gateway);
  const lineOf = (id) => lines.find(({ callId }) => callId === id);
  expect(lineOf(ids.retried)).toMatchObject({ status: "ok", tenant: acme.id, charge: "0.0006" });
  expect(lineOf(ids.refused)).toMatchObject({ status: "refused", code: "model_not_found" });
  const levels = lines.filter(({ callId }) => !callId).map(({ level }) => level);
  expect([levels.includes("warn"), levels.includes("info")]).toEqual([true, false]);
  expectNothingPrivate(JSON.stringify(lines));
});

test("the system says so when no worker lives, and when Redis is away", async () => {
  expect(await problems()).toEqual(["no_worker", "no_gateway"]);
  await stack.stopRedis();
  expect(await system()).toMatchObject({ redis: null, processes: null, postgres: { readOnly: false } });
  expect(await problems()).toEqual(["redis_away"]);
});
