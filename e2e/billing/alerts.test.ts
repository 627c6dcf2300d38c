import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CENT, newCustomer, startProvider, times, type Provider } from "@/e2e/admission/support";
import { addPerson } from "@/e2e/support/people";
import { startSmtp, type Smtp } from "@/e2e/support/smtp";
import { startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { notify } from "@/lib/alerts/notify";
import { pruneAlerts } from "@/lib/alerts/prune";
import { sweep } from "@/lib/alerts/rules/watch";
import { ONE } from "@/lib/core/money";
import { periodAt } from "@/lib/core/periods";
import { DAY_MS, HOUR_MS, startOfSpan } from "@/lib/core/time";
import { closePostgres, db } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";
import { GRAIN_MS } from "@/lib/usage/grains";
import { binOf, histogramLiteral } from "@/lib/usage/histogram";

const ONE_CENT = { max_tokens: 1000, used: [0, 1000] };

const received = [];
/** By path. 0 never answers. */
const statuses = { "/silent": 0, "/moved": 307 };
const receiver = createServer(async (request, response) => {
  const body = await text(request);
  received.push({ path: request.url, headers: request.headers, body, ...JSON.parse(body) });
  const status = statuses[request.url] ?? 204;
  if (status) response.writeHead(status, { location: "/elsewhere" }).end();
});
const sentTo = (path, tenant?) =>
  received.filter((each) => each.path === path && (!tenant || each.data.tenant === tenant));

let stack: Stack, provider: Provider, smtp: Smtp, origin: string, ops;
beforeAll(async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  origin = `http://127.0.0.1:${receiver.address().port}`;
  [provider, smtp] = await Promise.all([startProvider(), startSmtp()]);
  stack = await startStack({ env: { ...smtp.env, SLUICE_TENANT_ORIGINS: origin } });
  Object.assign(process.env, stack.env);
  await stack.addProcess({ roles: ["worker"], env: { SLUICE_PUBLIC_URL: stack.url } });
  ops = await stack.ok("PUT", "/channels/ops", { kind: "webhook", url: `${origin}/ops` });
});
afterAll(async () => {
  await Promise.all([closePostgres(), closeRedis()]);
  await stack.stop();
  provider.close();
  receiver.close().closeAllConnections();
  await smtp.stop();
});

const customer = (options = {}) => newCustomer(stack, provider, { prices: CENT, ...options });
const alertsOf = async ({ id }, query = "") =>
  (await stack.ok("GET", `/alerts?tenant=${id}&${query}`)).items.reverse();
const tell = ({ id }, title = "Told", kind = "error_rate") =>
  notify(db(), { kind, tenantId: id, audience: "both", title, text: title, key: title });
const PATIENT = { timeout: 30_000 };
const deliveriesOf = async ({ id }, query = "") =>
  (await stack.ok("GET", `/tenants/${id}/deliveries?${query}`)).items;

async function rollup(tenant_id, grain, atMs, sums) {
  const row = {
    tenant_id,
    dimension: "total",
    value: "",
    grain,
    start: new Date(startOfSpan(atMs, GRAIN_MS[grain])),
    ...sums,
  };
  const places = Object.keys(row).map((_, index) => `$${index + 1}`);
  await stack.pg.query(`INSERT INTO rollups (${Object.keys(row)}) VALUES (${places})`, Object.values(row));
}

describe.concurrent("with two workers", { timeout: 180_000 }, () => {
  test("a budget's marks fire once each, signed, and resolve when it is raised", async ({ expect }) => {
    const acme = await customer();
    await stack.ok("PUT", `/tenants/${acme.id}/channels/slow`, { kind: "webhook", url: `${origin}/silent` });
    await stack.ok("PUT", `/tenants/${acme.id}/budgets/cap`, { amount: "0.025", alertAt: [50, 80, 100] });
    for (const status of [200, 200, 402, 402]) expect((await acme.call(ONE_CENT)).status).toBe(status);
    const marks = (type) =>
      sentTo("/ops", acme.id).flatMap((each) => (each.type === type && each.data.facts.percent) || []);
    await expect.poll(() => marks("alert.fired").sort(), PATIENT).toEqual([100, 50, 80]);
    for (const { body, headers } of sentTo("/ops", acme.id)) new Webhook(ops.secret).verify(body, headers);
    expect((await alertsOf(acme, "kind=budget_threshold")).map(({ title }) => title)).toContain(
      "Budget cap is refusing calls",
    );

    await stack.ok("PUT", `/tenants/${acme.id}/budgets/cap`, { amount: "5" });
    await expect.poll(() => marks("alert.resolved").sort(), PATIENT).toEqual([100, 50, 80]);
    expect(marks("alert.fired")).toHaveLength(3);
  });

  test("only the budget that refused is said to be refusing, for whom it refused", async () => {
    const acme = await customer();
    const budgets = `/tenants/${acme.id}/budgets`;
    await stack.ok("PUT", `${budgets}/whole`, { amount: "0.031", alertAt: [100] });
    await stack.ok("PUT", `${budgets}/each`, { amount: "0.015", per: "endUser", alertAt: [100] });
    for (const user of ["a", "b"]) await acme.call({ ...ONE_CENT, user });
    await acme.expectBalance("99.98");
    expect((await acme.call({ ...ONE_CENT, user: "b" })).status).toBe(402);
    const marks = () => alertsOf(acme, "kind=budget_threshold");
    await until(async () => (await marks())[0]);
    expect(await marks()).toMatchObject([{ title: "Budget each is refusing calls for the end user b" }]);
  });

  test("a budget for each end user names ten, and its alerts end with the period", async () => {
    const acme = await customer();
    await stack.ok("PUT", `/tenants/${acme.id}/budgets/each`, {
      amount: "0.01",
      per: "endUser",
      action: "alert",
      alertAt: [100],
    });
    await times(14, (index) => acme.call({ ...ONE_CENT, user: `user ${index}` }));
    await until(
      async () => (await db().crossing.count({ where: { tenantId: acme.id, alerted: true } })) === 14,
    );
    const alerts = await alertsOf(acme, "state=firing");
    expect(alerts).toHaveLength(11);
    expect(alerts[10].title).toBe("Budget each has reached 100% for more end users");
    await stack.pg.query(
      `UPDATE alerts SET facts = facts || '{"endsAt":"2020-01-01"}' WHERE tenant_id = $1`,
      [acme.id],
    );
    await sweep("budget_threshold");
    expect(await alertsOf(acme, "state=firing")).toEqual([]);
  });

  test("running dry mails owners and billing people, and a top-up resolves it", async () => {
    const [acme, never] = [await customer({ credit: "0.015" }), await customer({ credit: "0" })];
    const [owner, billing, developer] = await times(3, (index) =>
      addPerson(stack, { tenants: { [acme.id]: ["owner", "billing", "developer"][index] } }),
    );
    expect((await never.call(ONE_CENT)).status).toBe(402);
    for (const status of [200, 402]) expect((await acme.call(ONE_CENT)).status).toBe(status);
    for (const { email } of [owner, billing]) {
      expect(await smtp.take(email)).toMatchObject({
        subject: `Out of credit (${acme.id})`,
        link: expect.stringContaining(`/portal/${acme.id}/billing`),
      });
    }
    expect(await deliveriesOf(acme)).toHaveLength(2);
    const inbox = `/tenants/${acme.id}/alerts`;
    const [alert] = (await developer.api("GET", inbox)).body.items;
    expect(alert).toMatchObject({ state: "firing", unread: true, facts: { credit: "0.005" } });
    expect((await developer.api("POST", `${inbox}/read`, { upTo: alert.id })).body).toEqual({ unread: 0 });
    expect((await owner.api("GET", `${inbox}/unread`)).body).toEqual({ unread: 1 });

    await stack.ok("POST", `/tenants/${acme.id}/grants`, { amount: "10" });
    await sweep("out_of_credit");
    expect(await alertsOf(acme)).toMatchObject([{ state: "resolved" }]);
    expect(await alertsOf(never)).toEqual([]);
  });

  test("a low balance counts the credit limit, tells the days left, and ends only well above its mark", async () => {
    const acme = await customer({ credit: "0", plan: { creditLimit: "20" } });
    const observed = await customer({ credit: "20", plan: { observe: true } });
    for (const { id } of [acme, observed]) await rollup(id, "day", Date.now(), { charge: 10n * ONE });
    const statesWith = async (lowBalance) => {
      await stack.ok("PUT", `/tenants/${acme.id}/alert-choices`, { lowBalance });
      await sweep("low_balance");
      return (await alertsOf(acme)).map(({ state }) => state);
    };
    expect(await statesWith(null)).toEqual(["firing"]);
    expect((await alertsOf(acme))[0].text).toContain(
      "The credit limit leaves $20.00, which lasts about 2 days",
    );
    expect(await statesWith("19")).toEqual(["firing"]);
    expect(await statesWith("5")).toEqual(["resolved"]);
    expect(await statesWith("19")).toEqual(["resolved"]);
    expect(await statesWith("21")).toEqual(["resolved", "firing"]);
    expect(await alertsOf(observed)).toEqual([]);
  });

  test("Slack's URL stays secret and users' text stays text; a rotated secret signs beside the old", async () => {
    const acme = await customer();
    const path = `/tenants/${acme.id}/channels`;
    await stack.ok("PUT", `${path}/slack`, { kind: "slack", url: `${origin}/T0/hush` });
    const first = await stack.ok("PUT", `${path}/hook`, { kind: "webhook", url: `${origin}/rotated` });
    const second = await stack.ok("POST", `${path}/hook/rotate`);
    await tell(acme, "<!channel> *hi*");
    const [slack, hook] = await Promise.all(["/T0/hush", "/rotated"].map((to) => until(() => sentTo(to)[0])));
    expect(slack.body).not.toContain("<!channel>");
    expect(slack.blocks[1].text).toMatchObject({ type: "plain_text", text: "&lt;!channel&gt; *hi*" });
    for (const { secret } of [first, second]) new Webhook(secret).verify(hook.body, hook.headers);
    const stored = await stack.pg.query("SELECT * FROM channels");
    const seen = JSON.stringify([
      stored.rows,
      await stack.ok("GET", path),
      await deliveriesOf(acme),
      await stack.ok("GET", "/audit"),
    ]);
    expect(seen + stack.output()).not.toMatch(/hush|whsec_/);
  });

  test("a tenant reaches only public addresses and its members, and cannot send without end", async ({
    expect,
  }) => {
    const acme = await customer();
    const owner = await addPerson(stack, { tenants: { [acme.id]: "owner" } });
    const path = `/tenants/${acme.id}/channels`;
    const put = (id, body) => owner.api("PUT", `${path}/${id}`, body);
    const { port } = new URL(origin);
    for (const url of [`http://localhost:${port}/`, `https://127.0.0.1:${port}/`, "nonsense"])
      expect((await put("hook", { kind: "webhook", url })).body.error.field).toBe("url");
    expect((await put("mail", { kind: "mail", to: "stranger@example.com" })).body.error.field).toBe("to");
    await put("mail", { kind: "mail", to: owner.email });
    await put("named", { kind: "webhook", url: `https://localhost:${port}/` });
    await put("moved", { kind: "webhook", url: `${origin}/moved` });
    for (const id of ["mail", "named", "moved"]) await owner.api("POST", `${path}/${id}/test`);
    expect((await smtp.take(owner.email)).subject).toContain("Test alert");
    await expect
      .poll(
        async () => (await deliveriesOf(acme, "status=failed")).map(({ attempts }) => attempts[0].error),
        PATIENT,
      )
      .toEqual(["Answered 307. Redirects are not followed.", "The address is not public HTTPS."]);
    expect(sentTo("/elsewhere")).toEqual([]);
    const answers = await times(20, () => owner.api("POST", `${path}/moved/test`));
    expect(answers.filter(({ status }) => status === 429)).toHaveLength(3);

    await times(35, (index) => tell(acme, `Flood ${index}`));
    await expect.poll(() => deliveriesOf(acme, "channel=mail&status=failed"), PATIENT).toHaveLength(6);
  });
});

describe("rules", () => {
  /** The kind's alerts after a sweep by two workers at once. */
  async function after(kind, nowMs?) {
    await times(2, () => sweep(kind, nowMs));
    return (await stack.ok("GET", `/alerts?kind=${kind}`)).items.filter(({ state }) => state !== "event");
  }

  test.each([
    ["refusal_rate", { calls: 100, tenant_429s: 100 }, { calls: 2, tenant_429s: 8 }, "minute"],
    ["error_rate", { calls: 100, errors: 50 }, { calls: 5, errors: 5 }, "minute"],
    ["spend_spike", { charge: 50n * ONE }, { charge: ONE }, "quarter"],
    ["negative_margin", { cost: 5n * ONE }, { cost: ONE / 2n }, "day"],
  ])("%s fires once, not for tiny traffic, and resolves", async (kind, much, little, grain) => {
    const [acme, tiny] = await times(2, () => customer());
    await stack.pg.query("UPDATE tenants SET created_at = '2020-01-01' WHERE id = ANY ($1)", [
      [acme.id, tiny.id],
    ]);
    await rollup(acme.id, grain, Date.now(), much);
    await rollup(tiny.id, grain, Date.now(), little);
    expect(await after(kind)).toMatchObject([{ tenant: acme.id, state: "firing" }]);
    const own = (await stack.ok("GET", `/tenants/${acme.id}/alerts`)).items;
    expect(own).toHaveLength(kind === "negative_margin" ? 0 : 1);
    await stack.pg.query("DELETE FROM rollups WHERE tenant_id = $1", [acme.id]);
    expect(await after(kind)).toMatchObject([{ state: "resolved" }]);
  });

  test("a nightly job is no spike", async () => {
    const acme = await customer();
    await stack.pg.query("UPDATE tenants SET created_at = '2020-01-01' WHERE id = $1", [acme.id]);
    for (const back of [DAY_MS, 0])
      await rollup(acme.id, "quarter", Date.now() - back, { charge: 50n * ONE });
    await sweep("spend_spike");
    expect(await alertsOf(acme)).toEqual([]);
  });

  test("a budget's forecast goes by its pace", async () => {
    const acme = await customer();
    await stack.ok("PUT", `/tenants/${acme.id}/budgets/cap`, { amount: "0.025", period: "week" });
    await acme.call(ONE_CENT);
    await until(() => db().spend.count({ where: { tenantId: acme.id } }));
    const { startMs, endMs } = periodAt("week", "UTC", Date.now());
    await sweep("budget_forecast", startMs + 1.75 * DAY_MS);
    expect(await alertsOf(acme)).toMatchObject([{ kind: "budget_forecast", facts: { spent: "0.01" } }]);
    // No earlier, since an alert is not resolved at a time before it fired.
    await sweep("budget_forecast", endMs - 1);
    expect((await alertsOf(acme))[0].state).toBe("resolved");
  });

  test("admins are mailed of models and providers, and switching a rule off resolves it", async () => {
    const [admin, { id }] = [await addPerson(stack, { role: "admin" }), await customer()];
    await stack.ok("PUT", `/providers/${id}`, { limits: { rpm: 100 } });
    for (const [grain, back, ms] of [
      ["day", 2 * DAY_MS, 1000],
      ["minute", 0, 9000],
    ]) {
      const latency = histogramLiteral(Array(60).fill(binOf(ms)));
      await rollup("", grain, Date.now() - back, { dimension: "model", value: id, calls: 60, latency });
    }
    await stack.pg.query(
      "INSERT INTO drift VALUES ($1, date_trunc('hour', now()), 500, 100000, 200000, 0, 0, 0, 0, 0, 0)",
      [id],
    );
    for (const back of [0, 60_000]) {
      const minute = new Date(startOfSpan(Date.now() - back, 60_000));
      await db().providerMinute.create({
        data: {
          minute,
          provider: id,
          attempts: 90,
          errors: 45,
          provider429s: 0,
          input: 0,
          cacheRead: 0,
          output: 0,
        },
      });
    }
    for (const kind of ["latency", "estimate_drift", "provider_near_limit", "provider_failing"]) {
      expect(await after(kind)).toMatchObject([{ state: "firing", title: expect.stringContaining(id) }]);
    }
    await stack.ok("PUT", "/alert-rules", { latency: { factor: 4 } });
    expect((await stack.ok("PUT", "/alert-rules", { latency: { enabled: false } })).latency).toEqual({
      enabled: false,
      factor: 4,
      calls: 50,
    });
    expect(await after("latency")).toMatchObject([{ state: "resolved" }]);
    // Or a worker, on the real clock, would begin another episode.
    await db().providerMinute.deleteMany({ where: { provider: id } });
    expect(await after("provider_failing")).toMatchObject([{ state: "firing" }]);
    expect(await after("provider_failing", Date.now() + HOUR_MS)).toMatchObject([{ state: "resolved" }]);
    await until(() =>
      smtp.unread.some(({ to, subject }) => to[0] === admin.email && subject === `Provider ${id} is failing`),
    );
  });

  test("books that are out of balance fire", async () => {
    const acme = await customer();
    await acme.call(ONE_CENT);
    await acme.expectBalance("99.99");
    await stack.pg.query("UPDATE calls SET charge = charge + 1 WHERE tenant_id = $1", [acme.id]);
    expect((await stack.ok("GET", "/books")).problems).toContainEqual(expect.stringContaining(acme.id));
    expect((await after("books"))[0]).toMatchObject({ state: "firing", path: "/books" });
  });

  test("a tenant gets neither what it has muted nor the operator's kinds, and old alerts go", async () => {
    const acme = await customer();
    await stack.ok("PUT", `/tenants/${acme.id}/alert-choices`, { muted: ["error_rate"] });
    for (const kind of ["error_rate", "provider_failing", "refusal_rate", "refusal_rate"])
      await tell(acme, "Told", kind);
    expect((await stack.ok("GET", `/tenants/${acme.id}/alerts`)).items).toMatchObject([
      { kind: "refusal_rate" },
    ]);
    await expect.poll(() => sentTo("/ops", acme.id), PATIENT).toHaveLength(3);
    await stack.pg.query(
      "UPDATE alerts SET fired_at = '2020-01-01' WHERE tenant_id = $1 AND kind = 'error_rate'",
      [acme.id],
    );
    await pruneAlerts();
    expect(await alertsOf(acme)).toHaveLength(2);
  });
});

test("a retry keeps its id and body, and survives Redis being killed and wiped", async () => {
  const acme = await customer();
  statuses["/flaky"] = 500;
  await stack.ok("PUT", `/tenants/${acme.id}/channels/hook`, { kind: "webhook", url: `${origin}/flaky` });
  await tell(acme);
  await until(() => sentTo("/flaky")[0]);
  statuses["/flaky"] = 200;
  await stack.restartRedis("SIGKILL");
  await stack.wipeRedis();
  const delivered = await until(async () => (await deliveriesOf(acme, "status=delivered"))[0]);
  expect(delivered.attempts.map(({ status }) => status)).toEqual([500, 200]);
  await stack.api("POST", `/tenants/${acme.id}/deliveries/${delivered.id}/retry`);
  await expect.poll(() => sentTo("/flaky"), PATIENT).toHaveLength(3);
  expect(new Set(sentTo("/flaky").map(({ headers, body }) => headers["webhook-id"] + body)).size).toBe(1);
});
