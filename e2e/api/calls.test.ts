import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { addPerson } from "@/e2e/support/people";
import { request, startStack, type Stack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { newCallId } from "@/lib/core/ids";
import { startSimulator } from "@/lib/simulator/server";
import { openCredential } from "@/lib/stores/encryption";
import { MOST_LOOKED_AT } from "@/lib/usage/call-search";
import { openDataKey } from "@/lib/stores/data-key";
import { db } from "@/lib/stores/postgres";
import { addTenant, allPages, chat, expectError, PROVIDER } from "./support";

let stack: Stack;
beforeAll(async () => {
  stack = await startStack();
  await stack.ok("PUT", "/plans/open", {});
});
afterAll(() => stack.stop());

const booked = (id: string) => until(() => stack.ok("GET", `/calls/${id}`));
const totalsOf = async (tenant: string, range = "1h") =>
  (await stack.ok("GET", `/tenants/${tenant}/usage?range=${range}`)).totals;

test("a call is explained by the prices, rates and markup of its time", async () => {
  const prices = { input: "2", cacheRead: "0.5", output: "8" };
  const rates = { input: "4", cacheRead: "1", output: "16" };
  const routes = [{ provider: "simulator", model: "upstream-name", prices }];
  await stack.ok("PUT", "/models/smart", { maxOutputTokens: 4096, routes, rates });
  const key = await addTenant(stack, "explained", { plan: "open", markupPercent: "50" });
  const usage = {
    prompt_tokens: 3000,
    completion_tokens: 100,
    prompt_tokens_details: { cached_tokens: 2048 },
  };
  const { id } = await chat(stack, key.secret, { model: "smart", simulate: { usage } });
  await stack.ok("PUT", "/models/smart", { routes: [{ ...routes[0], prices: rates }], rates: prices });
  await stack.ok("PUT", "/tenants/explained", { markupPercent: null });

  const money = { cost: "0.003728", charge: "0.011184" };
  const tokens = { input: 952, cacheRead: 2048, cacheWrite: 0, cacheWriteLong: 0, output: 100, reasoning: 0 };
  expect(await booked(id)).toMatchObject({
    ...money,
    tenant: "explained",
    key: key.id,
    providerModel: "upstream-name",
    status: "ok",
    estimated: false,
    usage: tokens,
    prices,
    rates,
    markupPercent: "50",
    entry: 2,
  });
  expect((await stack.ok("GET", "/tenants/explained/balance")).balance).toBe("9.988816");
  for (const range of ["1h", "24h", "7d", "30d"]) {
    expect(await totalsOf("explained", range)).toMatchObject({ ...money, calls: 1, errors: 0, tokens });
    // 2048 tokens at $1 in place of $4 a million, plus 50%.
    expect((await totalsOf("explained", range)).cacheSavings).toBe("0.009216");
  }
});

test("a call that is not booked, or an id that is malformed, is 404", async () => {
  expectError(await stack.api("GET", `/calls/${newCallId(Date.now())}`), 404);
  expectError(await stack.api("GET", "/calls/not-an-id"), 404, "call");
});

test("a tenant's list pages through its own calls, newest first", async () => {
  const key = await addTenant(stack, "lister");
  const ids = [];
  for (let count = 0; count < 5; count++) ids.push((await chat(stack, key.secret)).id);
  await Promise.all([...ids, (await chat(stack, stack.starterKey)).id].map(booked));
  expect((await allPages(stack, "/tenants/lister/calls?limit=2")).map(({ id }) => id)).toEqual(
    ids.sort().reverse(),
  );
  expectError(await stack.api("GET", "/tenants/lister/calls?cursor=1"), 400, "cursor");
});

test("usage tells the tenant's 429s from the provider's and from would-be refusals", async () => {
  // A 429 pauses the provider's model, so it goes to one that no other call uses.
  const routes = [{ provider: "simulator", model: "busy", prices: { input: "1", output: "1" } }];
  await stack.ok("PUT", "/models/busy", { maxOutputTokens: 100, routes });
  await stack.ok("PUT", "/plans/open", {});
  const tight = { limits: { rpd: 2 }, maxWaitMs: 0 };
  const limited = await addTenant(stack, "limited", tight);
  const observed = await addTenant(stack, "observed", { ...tight, observe: true });
  const unlucky = await addTenant(stack, "unlucky", { plan: "open", maxWaitMs: 0 });
  await chat(stack, unlucky.secret, { model: "busy", simulate: { status: 429 } });
  await chat(stack, limited.secret, { model: "unknown" });
  for (const { secret } of [limited, observed])
    for (let count = 0; count < 3; count++) await chat(stack, secret);

  const poll = (tenant: string) => expect.poll(() => totalsOf(tenant), { timeout: 30_000 });
  await poll("limited").toMatchObject({
    calls: 2,
    errors: 0,
    provider429s: 0,
    tenant429s: 1,
    wouldBeRefusals: 0,
  });
  await poll("unlucky").toMatchObject({ calls: 1, errors: 1, provider429s: 1, tenant429s: 0 });
  await poll("observed").toMatchObject({ calls: 3, charge: "0", tenant429s: 0, wouldBeRefusals: 1 });
  expect((await totalsOf("observed")).observedCharge).not.toBe("0");
  const { points } = (await stack.ok("GET", "/capacity")).providers.find(({ id }) => id === "simulator");
  expect(points.filter(({ provider429s }) => provider429s > 0)).toHaveLength(1);
});

test("the balance shows what a running call holds", async () => {
  const key = await addTenant(stack, "holder");
  const call = chat(stack, key.secret, { simulate: { firstByteMs: 3000 } });
  const during = await until(async () => {
    const balance = await stack.ok("GET", "/tenants/holder/balance");
    return balance.held !== "0" && balance;
  });
  expect(during).toMatchObject({ balance: "10", held: (await booked((await call).id)).hold });
  expect(Number(during.spendable)).toBeCloseTo(10 - Number(during.held), 9);
});

test("secrets are in no answer, audit row, log or table", async () => {
  const apiKey = "sk-UPSTREAM-CANARY";
  const simulator = await startSimulator({ apiKey });
  onTestFinished(() => simulator.close());
  const routes = [{ provider: "secret", model: "m", prices: { input: "1", output: "1" } }];
  const answers = [
    await stack.api("PUT", "/providers/secret", {
      ...PROVIDER,
      baseUrl: simulator.url,
      apiKey: "sk-OLD-CANARY",
    }),
    await stack.api("PUT", "/providers/secret", { apiKey }),
    await stack.api("PUT", "/providers/secret", `{"apiKey":${apiKey}}`),
    await stack.api("PUT", "/providers/secret", { apiKey: `${apiKey}\n!` }),
    await stack.api("GET", "/audit?limit=1"),
    await stack.api("PUT", "/models/secret", { maxOutputTokens: 100, routes }),
  ];
  expect(answers[4].body.items).toMatchObject([{ before: { hasApiKey: true }, after: { apiKeySet: true } }]);
  const { secret } = await addTenant(stack, "secretive", { plan: "open" });
  const { id } = await chat(stack, secret, { model: "secret" });
  expect((await booked(id)).status).toBe("ok");
  for (const path of [
    "/providers",
    "/providers/secret",
    "/tenants/secretive/keys",
    "/audit",
    `/calls/${id}`,
  ]) {
    answers.push(await stack.api("GET", path));
  }
  const shown = answers.map(({ text }) => text).join() + stack.output();
  const stored = JSON.stringify(
    (await stack.pg.query("SELECT schema_to_xml('public', false, false, '')::text")).rows,
  );
  const { credential } = (await stack.pg.query("SELECT credential FROM providers WHERE id = 'secret'"))
    .rows[0];
  expect(stored).toContain(credential);
  expect(shown).not.toContain(credential);
  for (const hidden of ["CANARY", secret, stack.adminToken]) expect(shown + stored).not.toContain(hidden);
});

test("a credential copied to another provider's row does not open", async () => {
  Object.assign(process.env, stack.env);
  await stack.ok("PUT", "/providers/owner", PROVIDER);
  const { credential } = (await stack.pg.query("SELECT credential FROM providers WHERE id = 'owner'"))
    .rows[0];
  await openDataKey();
  await db().$disconnect();
  expect(openCredential("owner", credential)).toBe(PROVIDER.apiKey);
  expect(() => openCredential("thief", credential)).toThrow(/authenticate/);
});

describe("the call log", () => {
  const LOG = "/tenants/logged/calls";
  const FORMULA = '=HYPERLINK("x"), é';
  const idsAt = async (path: string) => (await allPages(stack, path)).map(({ id }) => id);
  const rowsOf = ({ text }: { text: string }) =>
    parse<Record<string, string>>(text, { columns: true, bom: true });
  let plain, tagged, failed, guessed, foreign, viewer;

  beforeAll(async () => {
    const routes = [
      { provider: "hidden-account", model: "hidden-name", prices: { input: "1", output: "1" } },
    ];
    await stack.ok("PUT", "/providers/hidden-account", { protocol: "openai", baseUrl: "builtin:simulator" });
    await stack.ok("PUT", "/models/logged", { maxOutputTokens: 100, routes });
    const first = await addTenant(stack, "logged", { plan: "open", markupPercent: "100" });
    const second = await stack.ok("POST", "/tenants/logged/keys", { name: "second" });
    const call = async ({ secret }, fields = {}, tags = "") => {
      const body = { model: "logged", messages: [{ role: "user", content: "Hello" }], ...fields };
      const headers = { authorization: `Bearer ${secret}`, "x-sluice-tags": tags };
      const answer = await request(`${stack.url}/v1/chat/completions`, "POST", body, headers);
      return booked(answer.headers.get("x-sluice-call-id")!);
    };
    plain = await call(first, { model: "simulator" }, "a");
    tagged = await call(
      second,
      { user: FORMULA, simulate: { usage: { prompt_tokens: 5000, completion_tokens: 0 } } },
      "a,b",
    );
    failed = await call(first, { simulate: { status: 400 } });
    guessed = await call(first, { simulate: { usage: null } });
    foreign = await call(await addTenant(stack, "foreign", { plan: "open" }));
    viewer = await addPerson(stack, { tenants: { logged: "viewer" } });
  });

  test("each filter keeps its calls, for one tenant and for all", async () => {
    const cases = [
      [{ model: "simulator" }, [plain]],
      [{ provider: "hidden-account" }, [guessed, failed, tagged]],
      [{ key: tagged.key }, [tagged]],
      [{ tag: "a" }, [tagged, plain]],
      [{ tag: "b, a" }, [tagged]],
      [{ endUser: FORMULA }, [tagged]],
      [{ status: "error" }, [failed]],
      [{ status: "ok", model: "logged" }, [guessed, tagged]],
      [{ flag: "estimated" }, [guessed]],
      [{ flag: "overrun" }, [tagged]],
      [{ minCharge: "0.01" }, [tagged]],
      [{ minCharge: "0.010000001" }, []],
      [{ from: tagged.startedAt, to: guessed.startedAt }, [failed, tagged]],
      [{ search: ` ${failed.id.toUpperCase()} ` }, [failed]],
      [{ search: tagged.providerRequestId }, [tagged]],
      [{ search: foreign.id }, []],
      [{ search: foreign.providerRequestId }, []],
    ];
    for (const [filters, calls] of cases) {
      for (const base of [`${LOG}?limit=1`, "/calls?tenant=logged"]) {
        const path = `${base}&${new URLSearchParams(filters as Record<string, string>)}`;
        expect(await idsAt(path), path).toEqual((calls as { id: string }[]).map(({ id }) => id));
      }
    }
    expect(await idsAt("/calls?model=logged&status=ok")).toEqual([foreign.id, guessed.id, tagged.id]);
    expect(await idsAt(`/calls?key=${foreign.key}`)).toEqual([foreign.id]);
    expectError(await stack.api("GET", "/calls?from=yesterday"), 400, "from");
    expectError(
      await stack.api("GET", `/calls.csv?from=${failed.startedAt}&to=${plain.startedAt}`),
      400,
      "to",
    );
  });

  test("a tenant gets its itemisation, and nothing of our cost or providers", async () => {
    const answers = await Promise.all(
      [`${LOG}/${tagged.id}`, LOG, `${LOG}.csv`].map((path) => viewer.api("GET", path)),
    );
    expect(answers[0].body.itemisation).toMatchObject({
      lines: [{ quantity: 5000, charge: { unitPrice: "2", amount: "0.01" } }],
      charge: "0.01",
      matches: true,
    });
    for (const { text } of answers) {
      expect(text).toContain(tagged.id);
      expect(text).not.toMatch(/hidden-|req_|cost|markup|"prices"|"rates"|provider/i);
    }
    expect((await stack.api("GET", `${LOG}.csv?view=tenant`)).text).toBe(answers[2].text);
    const found = async (text: string) => (await viewer.api("GET", `${LOG}?search=${text}`)).body.items;
    expect(await found(tagged.id)).toHaveLength(1);
    expect(await found(tagged.providerRequestId)).toEqual([]);
    for (const path of [LOG, `${LOG}.csv`])
      expectError(await viewer.api("GET", `${path}?provider=hidden-account`), 403, "provider");
    expectError(await viewer.api("GET", `${LOG}/${foreign.id}`), 404);
  });

  test("the export has the filtered calls, with formulas defused", async () => {
    expect(rowsOf(await stack.api("GET", "/calls.csv?tag=b"))).toMatchObject([
      {
        id: tagged.id,
        endUser: `'${FORMULA}`,
        tags: "a,b",
        inputTokens: "5000",
        cost: "0.005",
        charge: "0.01",
        estimated: "false",
        provider: "hidden-account",
      },
    ]);
    expect((await stack.api("GET", "/calls.csv?tag=none")).text).toMatch(/^id,startedAt,.*\n$/);
  });

  describe("of more calls than one request looks at", () => {
    const MOST = MOST_LOOKED_AT.scattered;
    const idAt = (place: number) => `${foreign.id.slice(0, 24)}${String(MOST + 2 - place).padStart(12, "0")}`;
    beforeAll(async () => {
      await stack.ok("PUT", "/tenants/many", { plan: "open" });
      await stack.pg.query(
        `INSERT INTO calls SELECT copy.* FROM calls, generate_series(1, ${MOST + 1}) AS n,
          jsonb_populate_record(calls, jsonb_build_object('tenant_id', 'many', 'provider_request_id', null,
            'id', left(id::text, 24) || lpad(n::text, 12, '0'), 'end_user', CASE WHEN n <= 2 THEN 'rare' END)) AS copy
        WHERE calls.id = $1`,
        [foreign.id],
      );
    });

    test("a search pauses, and loses no call on either side of the pause", async () => {
      const path = "/tenants/many/calls?endUser=rare";
      expect(await stack.ok("GET", path)).toMatchObject({
        items: [{ id: idAt(MOST) }],
        searchedTo: foreign.startedAt,
      });
      expect(await idsAt(path)).toEqual([idAt(MOST), idAt(MOST + 1)]);
    });

    test("a search for a model that made no calls ends at once", async () => {
      expect(await stack.ok("GET", "/tenants/many/calls?model=unused")).toMatchObject({
        items: [],
        nextCursor: null,
      });
      const cursor = "ffffffff-ffff-7fff-bfff-ffffffffffff";
      const path = `/tenants/${foreign.tenant}/calls?model=${foreign.model}&cursor=${cursor}`;
      expect((await stack.ok("GET", path)).items).toContainEqual(expect.objectContaining({ id: foreign.id }));
    });

    test("a client that leaves an export harms nothing", async () => {
      const headers = { authorization: `Bearer ${stack.adminToken}` };
      // More than the sockets hold, so that the server is waiting for its client when that leaves.
      await stack.pg.query("UPDATE calls SET tags = ARRAY[repeat('t', 3000)] WHERE tenant_id = 'many'");
      const begin = () => fetch(`${stack.url}/api/v1/tenants/many/calls.csv`, { headers });
      await (await begin()).body.cancel();
      const stalled = await begin();
      await (await begin()).arrayBuffer();
      await stalled.body.cancel();
      await stack.pg.query("UPDATE calls SET tags = '{}' WHERE tenant_id = 'many'");
      expect(rowsOf(await stack.api("GET", "/tenants/many/calls.csv?endUser=rare"))).toHaveLength(2);
      expect(stack.output()).not.toMatch(/ERR_INVALID_STATE|ResponseAborted|already closed/);
    });

    test("an export is whole, or else its download fails", async () => {
      const ids = rowsOf(await stack.api("GET", "/tenants/many/calls.csv")).map(({ id }) => id);
      expect(ids).toEqual(Array.from({ length: MOST + 1 }, (_, index) => idAt(index + 1)));
      await stack.pg.query("UPDATE calls SET usage = 'unreadable' WHERE id = $1", [idAt(700)]);
      await expect(stack.api("GET", "/tenants/many/calls.csv")).rejects.toThrow("terminated");
    });
  });
});
