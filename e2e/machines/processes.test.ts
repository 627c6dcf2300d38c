import { existsSync } from "node:fs";
import { request as send } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { times } from "@/e2e/admission/support";
import { removeFolder, temporaryFolder } from "@/e2e/support/cluster";
import { METRICS_TOKEN, scrape } from "@/e2e/support/metrics";
import { addPerson } from "@/e2e/support/people";
import { request } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { runProgram } from "@/lib/runtime/stores/programs";
import { ONE_CENT, startSite, type Site } from "./traffic";

let site: Site;
beforeAll(
  async () => void (site = await startSite({ SLUICE_PROCESSES: "2", SLUICE_METRICS_TOKEN: METRICS_TOKEN })),
);
afterAll(() => site.stop());

async function running() {
  const { stdout } = await runProgram("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,command="]);
  const rows = [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)$/gm)];
  return rows.map(([, pid, parent, command]) => ({ pid: Number(pid), parent: Number(parent), command }));
}

const childrenOf = async ({ pid }, role = "") =>
  (await running()).filter(({ parent, command }) => parent === pid && command.includes(role));

async function anyRuns(processes: { pid: number }[]) {
  return (await running()).some(({ pid }) => processes.some((each) => each.pid === pid));
}

/** On a connection of its own, which goes to the next gateway. */
function onNextGateway(method: string, path: string, body?: object) {
  const { url, starterKey } = site.stack;
  const headers = { authorization: `Bearer ${starterKey}`, "content-type": "application/json" };
  return new Promise((resolve, reject) => {
    send(url + path, { method, headers, agent: false }, (response) => resolve(json(response)))
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

test("two gateways serve one port, beside a dashboard and a worker, under one banner", async () => {
  const { main, redis } = site.stack;
  expect(main.output().match(/Sluice is ready.*/g)).toEqual([
    expect.stringContaining("(2 gateways, dashboard, worker)"),
  ]);
  expect(await childrenOf(main)).toHaveLength(4);

  const acme = await site.customer();
  const streams = await times(8, () => acme.stream({ ...ONE_CENT, park: true }));
  expect(await redis.keys("{sluice}:holds:*")).toHaveLength(2);
  site.provider.release();
  await Promise.all(streams.map((stream) => stream.finish()));
  await acme.expectBalance("99.92");
});

test("one scrape covers every child", async () => {
  // Bookings are counted a moment after their commit.
  await until(async () => (await scrape(site.stack.url)).sum("sluice_booked_calls_total") >= 8);
  const { select, sum } = await scrape(site.stack.url);
  const childrenIn = (name) => select(name).map(({ labels }) => labels.process);
  expect(childrenIn("sluice_info")).toEqual(["gateway-1", "gateway-2", "dashboard-1", "worker-1"]);
  expect(childrenIn("sluice_calls_total")).toEqual(["gateway-1", "gateway-2"]);
  expect([sum("sluice_process_up"), sum("sluice_calls_total")]).toEqual([4, 8]);
  expect([sum("sluice_charge_dollars_total"), sum("sluice_workers")]).toEqual([0.08, 1]);
});

test("people sign in, and pages come through whole", async () => {
  const person = await addPerson(site.stack, { role: "admin" });
  const page = await person.send("GET", "/tenants");
  expect([page.status, page.text]).toEqual([200, expect.stringContaining("</html>")]);
});

test("what one gateway stores in the built-in simulator, the other and the worker find", async () => {
  const body = { model: "simulator", input: "Hello", background: true };
  const { id } = await onNextGateway("POST", "/v1/responses", body);
  expect(await onNextGateway("GET", `/v1/responses/${id}`)).toMatchObject({ id });
  expect(await onNextGateway("GET", `/v1/responses/${id}`)).toMatchObject({ id });
  const calls = async () => (await site.stack.ok("GET", "/tenants/starter/calls")).items;
  await until(async () => (await calls()).length > 0);
  expect(await calls()).toMatchObject([{ status: "ok", estimated: false }]);
});

test("children that die are replaced, and the other gateway serves meanwhile", async () => {
  const { main } = site.stack;
  const [spared] = await childrenOf(main, "child gateway");
  const doomed = (await childrenOf(main)).filter(({ pid }) => pid !== spared.pid);
  for (const { pid } of doomed) process.kill(pid, "SIGKILL");
  await main.printed(/(process ended[^]*){3}/);
  expect(await times(4, () => onNextGateway("GET", "/v1/models"))).toMatchObject(
    Array(4).fill({ object: "list" }),
  );
  await until(() => site.stack.ok("GET", "/tenants"));
  const acme = await site.customer();
  await acme.call(ONE_CENT);
  await acme.expectBalance("99.99");
  expect(await childrenOf(main)).toHaveLength(4);
});

test("a signal drains every gateway, and their calls are booked", async () => {
  const { main, pg } = site.stack;
  const children = await childrenOf(main);
  const acme = await site.customer();
  const streams = await times(4, () => acme.stream({ ...ONE_CENT, park: true }));
  main.signal("SIGTERM");
  await until(async () => (await request(`${main.url}/readyz`, "GET")).status === 503);
  site.provider.release();
  expect(await Promise.all(streams.map((stream) => stream.finish()))).toEqual(Array(4).fill("Hello"));
  expect(await main.exited).toBe(0);
  expect(main.output().match(/Stopp\w+\./g)).toEqual(["Stopping.", "Stopped."]);
  expect(await anyRuns(children)).toBe(false);
  expect((await pg.query("SELECT FROM calls WHERE tenant_id = $1", [acme.id])).rowCount).toBe(4);
});

test("a private store is started once, and nothing outlives a parent that is killed", async () => {
  const folder = temporaryFolder();
  onTestFinished(() => removeFolder(folder));
  const env = { REDIS_URL: "", SLUICE_DATA_DIR: folder, SLUICE_LEASE_MS: "1000" };
  const parent = await site.stack.addProcess({ roles: ["gateway", "worker"], env });
  expect(await childrenOf(parent, "-server")).toHaveLength(1);
  expect(existsSync(join(folder, "stores.env"))).toBe(true);
  expect((await request(`${parent.url}/api/v1/tenants`, "GET")).status).toBe(404);
  const children = await childrenOf(parent);
  await parent.kill();
  await until(async () => !(await anyRuns(children)));
});
