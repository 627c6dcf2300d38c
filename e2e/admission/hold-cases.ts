import { describe, expect, test } from "vitest";
import { until } from "@/e2e/support/until";
import { provider, stack, urls } from "./gateways";
import { booked, CENT, newCustomer, say, times, withStatus } from "./support";

const customer = (options?) => newCustomer(stack, provider, options);
const ONE_CENT_CALL = { max_tokens: 1000, used: [10, 1000] };

describe("racing calls on two gateways", () => {
  test("500 calls on a balance that covers 20 holds never hold or spend more than it", async () => {
    const acme = await customer({ prices: CENT, credit: "0.20", plan: { maxWaitMs: 60_000 } });
    let racing = true;
    const watching = (async () => {
      const seen = [];
      while (racing) seen.push(await acme.balance());
      return seen;
    })();

    // Each costs a quarter of its hold, so freed credit is fought over again and again.
    const results = times(500, (index) =>
      acme.call({ max_tokens: 1000, used: [10, 250], park: true }, { url: urls[index % 2] }),
    ).finally(() => (racing = false));
    await provider.untilParked(20);
    expect(await acme.balance()).toMatchObject({ balance: "0.2", held: "0.2" });
    expect(acme.received()).toHaveLength(20);
    await until(() => (provider.release(), !racing), 90_000);

    // The 77th is the last to find a whole cent: 0.20 - 76 x 0.0025 = 0.01.
    expect(withStatus(await results, 200)).toHaveLength(77);
    expect(withStatus(await results, 402)).toHaveLength(423);
    expect(acme.received()).toHaveLength(77);
    await acme.expectBalance("0.0075");
    for (const { balance, held } of await watching) expect(Number(held)).toBeLessThanOrEqual(Number(balance));
    const lowest = await stack.pg.query("SELECT min(balance_after) FROM entries WHERE tenant_id = $1", [
      acme.id,
    ]);
    expect(lowest.rows[0].min).toBe("7500000");
  }, 120_000);

  test("two and a half holds' worth lets exactly two through", async () => {
    const acme = await customer({ prices: CENT, credit: "0.025" });
    const results = await times(20, (index) => acme.call(ONE_CENT_CALL, { url: urls[index % 2] }));
    expect(withStatus(results, 200)).toHaveLength(2);
    expect(acme.received()).toHaveLength(2);
    await acme.expectBalance("0.005");
  });

  test("calls without a cap share the balance, and cannot overspend it", async () => {
    const acme = await customer({ prices: CENT, credit: "0.20" });
    let answered = 0;
    const results = times(40, (index) =>
      acme.call({ park: true }, { url: urls[index % 2] }).finally(() => answered++),
    );
    await until(() => answered + acme.received().length === 40);
    const caps = acme.received().map((body) => body.max_completion_tokens);
    expect(caps.length).toBeGreaterThan(4);
    expect(Math.max(...caps)).toBeLessThanOrEqual(5000);
    expect(Math.min(...caps)).toBeGreaterThanOrEqual(1024);
    expect(caps.reduce((sum, cap) => sum + cap)).toBeLessThanOrEqual(20_000);
    provider.release();
    expect(new Set((await results).map(({ code }) => code))).toEqual(new Set([undefined, "credit_held"]));
  });
});

describe("the hold", () => {
  const holdOf = async (acme, fields) => Number((await booked(stack, (await acme.call(fields)).id)).hold);

  test("covers the prompt's bytes at the dearest input price, and the larger cap times n", async () => {
    const acme = await customer();
    const prompt = say("é".repeat(200));
    const hold = await holdOf(acme, { ...prompt, max_tokens: 2, max_completion_tokens: 5000 });
    expect(hold).toBeGreaterThanOrEqual((400 * 2.5 + 5000 * 8) / 1e6);
    expect(hold).toBeLessThan(0.0415);
    expect(await holdOf(acme, { ...prompt, max_tokens: 1250, n: 4 })).toBe(hold);
  });

  test("counts an image by the model's maximum, and a PDF by its context window", async () => {
    const acme = await customer({
      prices: { input: "1", output: "0" },
      model: { maxImageTokens: 3000, contextWindow: 90_000 },
    });
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${"A".repeat(100_000)}` } };
    expect(await holdOf(acme, say([image]))).toBeCloseTo(0.003, 3);
    const pdf = { type: "file", file: { filename: "a.pdf", file_data: "data:application/pdf;base64,AAAA" } };
    expect(await holdOf(acme, say([pdf]))).toBe(0.09);
  });

  test("includes the plan's markup", async () => {
    const acme = await customer({ prices: CENT, plan: { markupPercent: "20" } });
    expect(await booked(stack, (await acme.call(ONE_CENT_CALL)).id)).toMatchObject({
      hold: "0.012",
      charge: "0.012",
      cost: "0.01",
    });
  });

  test("is for the model's maximum when the cap is absent or larger, and the provider is sent that", async () => {
    const acme = await customer({ prices: CENT, credit: "500" });
    for (const fields of [{}, { max_completion_tokens: 1e12 }]) {
      const { id, header } = await acme.call(fields);
      expect(header("x-sluice-output-cap")).toBe("8000");
      expect(acme.received().at(-1).max_completion_tokens).toBe(8000);
      expect((await booked(stack, id)).hold).toBe("0.08");
    }
    expect(await acme.call({ max_tokens: -1 })).toMatchObject({ status: 400, param: "max_tokens" });
  });

  test("keeps its price when the price changes during the call", async () => {
    const acme = await customer({ prices: CENT });
    const early = acme.call({ ...ONE_CENT_CALL, park: true });
    await provider.untilParked(1);
    const routes = [{ provider: acme.id, model: acme.id, prices: { input: "0", output: "30" } }];
    await stack.ok("PUT", `/models/${acme.id}`, { routes });
    provider.release();
    expect((await booked(stack, (await early).id)).charge).toBe("0.01");
    expect((await booked(stack, (await acme.call(ONE_CENT_CALL)).id)).charge).toBe("0.03");
  });

  test("is exact on a balance far beyond a double's range", async () => {
    const acme = await customer({ prices: { input: "0.001", output: "0" }, credit: "900000000.000000007" });
    await acme.call({ used: [3, 0] });
    await acme.expectBalance("900000000.000000004");
  });
});

describe("low credit", () => {
  test.each([
    ["what a quarter buys", "0.20", 5000],
    ["at least 1,024 tokens", "0.02", 1024],
    ["all that is affordable", "0.003", 300],
  ])("without a cap, the provider is sent %s", async (_, credit, cap) => {
    const acme = await customer({ prices: CENT, credit });
    const { status, id, header } = await acme.call();
    expect([status, header("x-sluice-output-cap")]).toEqual([200, String(cap)]);
    expect(acme.received()[0].max_completion_tokens).toBe(cap);
    expect((await booked(stack, id)).flags).toEqual(["capped"]);
  });

  test("a stated cap that is too dear gets 402 with the cap that fits, which then does", async () => {
    const acme = await customer({ credit: "0.01" });
    const refused = await acme.call({ max_tokens: 4000, n: 2 });
    expect(refused).toMatchObject({ status: 402, code: "insufficient_credit" });
    expect([refused.header("x-should-retry"), refused.header("retry-after")]).toEqual(["false", null]);
    const cap = Number(/cap of (\d+)/.exec(refused.message)[1]);
    expect((await acme.call({ max_tokens: cap + 1, n: 2 })).status).toBe(402);
    expect((await acme.call({ max_tokens: cap, n: 2 })).status).toBe(200);
  });

  test("a long prompt is counted closely before it is refused", async () => {
    const acme = await customer({ prices: { input: "1", output: "0" }, credit: "0.03" });
    const words = (count) => say("The quick brown fox jumps. ".repeat(count));
    const fitting = await acme.call(words(3700));
    // The provider's tokenizer may count more, so nothing else may run beside it.
    expect(await booked(stack, fitting.id)).toMatchObject({ status: "ok", hold: "0.03" });
    expect((await acme.call(words(7000))).status).toBe(402);
  });

  test("credit that calls in flight hold is a retryable 429, or a wait", async () => {
    const acme = await customer({ prices: CENT, credit: "0.015" });
    const first = acme.call({ max_tokens: 1000, park: true });
    await provider.untilParked(1);
    const refused = await acme.call({ max_tokens: 1000 });
    expect(refused).toMatchObject({ status: 429, code: "credit_held" });
    expect([refused.header("retry-after"), refused.header("x-should-retry")]).toEqual(["1", null]);

    await stack.ok("PUT", `/plans/${acme.id}`, { maxWaitMs: 30_000 });
    const waiting = acme.call({ max_tokens: 1000 }, { url: urls[1] });
    setTimeout(provider.release, 300);
    expect([(await first).status, (await waiting).status]).toEqual([200, 200]);
  });

  test("ten and twenty cents fit thirty exactly", async () => {
    const acme = await customer({ prices: { input: "0", output: "100" }, credit: "0.30" });
    for (const tokens of [1000, 2000]) {
      expect((await acme.call({ max_tokens: tokens, used: [1, tokens] })).status).toBe(200);
    }
    await acme.expectBalance("0");
    expect((await acme.call({ max_tokens: 1 })).status).toBe(402);
  });

  test("a charge above the hold is booked whole and flagged, and the debt blocks calls until a grant", async () => {
    const acme = await customer({ prices: CENT, credit: "0.01" });
    const { id } = await acme.call({ max_tokens: 1000, used: [10, 3000] });
    expect(await acme.call({ max_tokens: 1 })).toMatchObject({
      status: 402,
      message: expect.stringContaining("-$0.02"),
    });
    expect(await booked(stack, id)).toMatchObject({ charge: "0.03", flags: ["overrun"] });
    await acme.expectBalance("-0.02");
    await stack.ok("POST", `/tenants/${acme.id}/grants`, { amount: "1" });
    expect((await acme.call({}, { url: urls[1] })).status).toBe(200);
  });

  test("a free model needs no credit", async () => {
    const acme = await customer({ prices: { input: "0", output: "0" }, credit: "0" });
    expect(await booked(stack, (await acme.call()).id)).toMatchObject({
      status: "ok",
      charge: "0",
      entry: null,
    });
  });
});

test("hosted tools are refused until the plan allows them, and then hold the whole context window and one use", async () => {
  const acme = await customer({
    prices: { input: "1", output: "0", webSearch: "10" },
    model: { contextWindow: 128_000 },
  });
  expect(await acme.call({ web_search_options: {} })).toMatchObject({
    status: 403,
    code: "hosted_tool_not_allowed",
  });
  await stack.ok("PUT", `/plans/${acme.id}`, { allowHostedTools: true });
  expect((await booked(stack, (await acme.call({ web_search_options: {} })).id)).hold).toBe("0.138");
});
