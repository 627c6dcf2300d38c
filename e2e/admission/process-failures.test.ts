import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { booked, CENT, expectBooksOk, newCustomer, startProvider, times, type Provider } from "./support";

let stack: Stack, provider: Provider;
const customer = (options?) => newCustomer(stack, provider, options);
const addGateway = (env?) => stack.addProcess({ roles: ["gateway"], env });
const untilDraining = (gateway) => until(async () => (await fetch(`${gateway.url}/readyz`)).status === 503);

beforeAll(async () => {
  [stack, provider] = await Promise.all([startStack(), startProvider()]);
});
afterEach(async () => {
  provider.release();
  await stack.untilReady();
  await expectBooksOk(stack);
});
afterAll(async () => {
  provider.close();
  await stack.stop();
});

test("SIGTERM refuses new calls, lets an open stream finish, and loses no charge", async () => {
  const [acme, gateway] = await Promise.all([customer(), addGateway()]);
  const open = await acme.stream({ park: true }, { url: gateway.url });
  const answers = await times(30, () => acme.call({}, { url: gateway.url }));
  expect(answers.map(({ status }) => status)).toEqual(Array(30).fill(200));
  gateway.signal("SIGTERM");
  await untilDraining(gateway);
  // Idle connections are being closed, so a call that takes one gets no answer at all.
  expect(await until(async () => (await acme.call({}, { url: gateway.url })).status)).toBe(503);
  provider.release();
  expect(await open.finish()).toBe("Hello");
  expect(await gateway.exited).toBe(0);
  await acme.expectBalance("99.9814");
});

test("in its grace time a gateway is not ready, serves on without keeping connections, and yields to Ctrl-C", async () => {
  const [acme, gateway] = await Promise.all([customer(), addGateway({ SLUICE_GRACE_MS: "600000" })]);
  gateway.signal("SIGTERM");
  await untilDraining(gateway);
  const served = await acme.call({}, { url: gateway.url });
  expect([served.status, served.header("connection")]).toEqual([200, "close"]);
  expect(await gateway.kill("SIGINT")).toBe(0);
});

test("a stream that outlasts the drain is cut with an error, and charged a marked estimate", async () => {
  const [acme, gateway] = await Promise.all([customer(), addGateway({ SLUICE_DRAIN_MS: "100" })]);
  const open = await acme.stream({ park: true }, { url: gateway.url });
  gateway.signal("SIGTERM");
  await expect(open.finish()).rejects.toMatchObject({ code: "gateway_stopped" });
  expect(await booked(stack, open.id)).toMatchObject({ status: "stopped", estimated: true });
});

test("a gateway that must stop while Redis is away books its calls itself", async () => {
  const [acme, gateway] = await Promise.all([customer({ credit: "1" }), addGateway()]);
  const open = await acme.stream({ park: true }, { url: gateway.url });
  await stack.stopRedis();
  provider.release();
  await open.finish();
  await gateway.kill("SIGTERM");
  expect(await booked(stack, open.id)).toMatchObject({ status: "ok", charge: "0.0006" });
  await stack.startRedis();
  await acme.expectBalance("0.9994");
});

test("SIGKILL loses no delivered answer, and its open call is booked as lost and frees its slot", async () => {
  const [acme, gateway] = await Promise.all([
    customer({ credit: "10", plan: { limits: { concurrency: 31 } } }),
    addGateway(),
  ]);
  const open = await acme.stream({ park: true }, { url: gateway.url });
  await times(30, () => acme.call({}, { url: gateway.url }));
  await gateway.kill("SIGKILL");
  await stack.ok("PUT", `/plans/${acme.id}`, { limits: { concurrency: 1 } });

  // Steady traffic must not keep the orphan alive.
  await until(async () => (await acme.call({ used: [0, 0] })).status === 200);
  const lost = await booked(stack, open.id);
  expect(lost).toMatchObject({ status: "lost", charge: "0", estimated: true });
  expect(Number(lost.cost)).toBeGreaterThan(0);
  await acme.expectBalance("9.982");
});

test("a frozen gateway's hold is freed, and its late settlement supersedes the loss", async () => {
  const [acme, gateway] = await Promise.all([customer({ prices: CENT, credit: "0.01" }), addGateway()]);
  const open = await acme.stream({ max_tokens: 800, used: [10, 300], park: true }, { url: gateway.url });
  gateway.signal("SIGSTOP");
  expect((await booked(stack, open.id)).status).toBe("lost");
  expect((await acme.call({ max_tokens: 800, used: [10, 100] })).status).toBe(200);

  gateway.signal("SIGCONT");
  provider.release();
  await open.finish();
  await acme.expectBalance("0.006");
  expect(await booked(stack, open.id)).toMatchObject({ status: "ok", charge: "0.003", estimated: false });
  const { totals } = await stack.ok("GET", `/tenants/${acme.id}/usage?range=1h`);
  expect(totals).toMatchObject({ calls: 2, errors: 0, cost: "0.004" });
  await gateway.kill("SIGTERM");
});

test("no lease is reaped until Redis has been back for a whole lease", async () => {
  const leaseMs = Number(stack.env.SLUICE_LEASE_MS);
  const [acme, gateway] = await Promise.all([customer(), addGateway()]);
  const open = await acme.stream({ park: true }, { url: gateway.url });
  await gateway.kill("SIGKILL");
  stack.pauseRedis();
  await sleep(leaseMs);
  const backAt = Date.now();
  stack.resumeRedis();
  expect((await booked(stack, open.id)).status).toBe("lost");
  expect(Date.now() - backAt).toBeGreaterThanOrEqual(leaseMs);
});
