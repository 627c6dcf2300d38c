import { expect, test } from "vitest";
import { answering, counts, delta, DONE, FINISH, SSE_TYPE } from "./mock";
import { micros, PRICES, type Mount } from "./mounts";

const cached = (read, written = 0) => ({
  prompt_tokens_details: { cached_tokens: read, cache_write_tokens: written },
});
const reasoning = (tokens) => ({ completion_tokens_details: { reasoning_tokens: tokens } });
const LONG_PROMPT = { messages: [{ role: "user", content: "word ".repeat(2000) }] };

export function chargeCases(mount: Mount) {
  async function callBothWays(tenant, fields = {}) {
    for (const stream of [false, true]) await tenant.call({ ...LONG_PROMPT, ...fields, stream });
    return tenant.bookedCalls(2);
  }

  test.each([
    ["cached tokens are charged once", { ...counts(3000, 100), ...cached(2048) }, {}, 3728, []],
    ["cache writes come out of the input", { ...counts(5000, 100), ...cached(1000, 3000) }, {}, 10_800, []],
    [
      "long cache writes have their own price",
      { ...counts(5000, 100), ...cached(1000, 3000) },
      { prompt_cache_options: { ttl: "12h" } },
      15_300,
      [],
    ],
    ["reasoning is part of the output", { ...counts(100, 500), ...reasoning(400) }, {}, 4200, []],
    [
      "reasoning beyond the output is flagged",
      { ...counts(100, 500), ...reasoning(510) },
      {},
      4200,
      ["inconsistent_usage"],
    ],
    ["a report of zero is charged as zero", counts(0, 0), {}, 0, []],
  ])("%s", async (_, usage, fields, charge, flags) => {
    const tenant = await mount.tenant({ script: answering({ usage }) });
    const booked = { status: "ok", charge: micros(charge), cost: micros(charge), estimated: false, flags };
    expect(await callBothWays(tenant, fields)).toMatchObject([booked, booked]);
  });

  test("the markup is in the charge and not in the cost", async () => {
    const tenant = await mount.tenant({ script: answering(), plan: { markupPercent: "12.5" } });
    expect(await callBothWays(tenant)).toMatchObject(
      Array(2).fill({ cost: micros(600), charge: micros(675) }),
    );
  });

  test.each([
    ["default", 6000],
    ["flex", 3000],
    ["priority", 12_000],
  ])("a call that asks for priority and is served as %s is priced so", async (served, charge) => {
    const tenant = await mount.tenant({
      prices: { ...PRICES, modes: { "tier:priority": { factor: "2" }, "tier:flex": { factor: "0.5" } } },
      script: answering({ service_tier: served, usage: counts(1000, 500) }),
    });
    expect(await callBothWays(tenant, { service_tier: "priority" })).toMatchObject(
      Array(2).fill({ charge: micros(charge), flags: [] }),
    );
  });

  test("audio has its own prices", async () => {
    const details = {
      prompt_tokens_details: { audio_tokens: 800 },
      completion_tokens_details: { audio_tokens: 400 },
    };
    const tenant = await mount.tenant({
      prices: { ...PRICES, audioInput: "30", audioOutput: "60" },
      script: answering({ usage: { ...counts(1000, 500), ...details } }),
    });
    expect(await callBothWays(tenant, { modalities: ["text", "audio"] })).toMatchObject(
      Array(2).fill({ charge: micros(400 + 24_000 + 800 + 24_000), flags: [] }),
    );
  });

  test("a served tier without a price is charged as usual and flagged", async () => {
    const tenant = await mount.tenant({ script: answering({ service_tier: "priority" }) });
    expect(await callBothWays(tenant)).toMatchObject(
      Array(2).fill({ charge: micros(600), flags: ["unpriced_usage"] }),
    );
  });

  test("a model is priced by its exact name, whatever name the provider answers with", async () => {
    const tenant = await mount.tenant({
      script: answering({ model: "unheard-of", usage: counts(1000, 500) }),
    });
    const charges = {
      [tenant.id]: 6000,
      [`${tenant.id}-mini`]: 600,
      [`${tenant.id}-2026-01-15`]: 12_000,
      [`team/${tenant.id}`]: 6000,
    };
    await tenant.addModel(`${tenant.id}-mini`, { input: "0.2", output: "0.8" });
    await tenant.addModel(`${tenant.id}-2026-01-15`, { input: "4", output: "16" });
    await tenant.addModel(`team/${tenant.id}`, PRICES);
    for (const model of Object.keys(charges)) {
      for (const stream of [false, true]) await tenant.call({ model, stream });
    }
    for (const call of await tenant.bookedCalls(8)) expect(call.charge).toBe(micros(charges[call.model]));

    for (const model of [`${tenant.id}-pro`, `${tenant.id}-mini-`, tenant.id.toUpperCase()]) {
      expect((await tenant.call({ model })).error).toMatchObject({ status: 404, code: "model_not_found" });
    }
  });

  test("a model without a price is refused, while a price of zero is a price", async () => {
    const tenant = await mount.tenant({ prices: null });
    expect((await tenant.call()).error).toMatchObject({ status: 403, code: "model_not_priced" });
    expect(tenant.provider.received).toEqual([]);

    await tenant.addModel(tenant.id, { input: "0", output: "0" });
    await tenant.chat();
    expect(await tenant.booked()).toMatchObject({ status: "ok", charge: "0", usage: { output: 16 } });
  });

  test("tiny charges add up exactly", async () => {
    const tenant = await mount.tenant({
      prices: { input: "0.02", output: "0" },
      script: answering({ usage: counts(7, 0) }),
    });
    await Promise.all(Array.from({ length: 30 }, () => tenant.chat()));
    expect(await tenant.bookedCalls(30)).toMatchObject(Array(30).fill({ charge: "0.00000014" }));
    expect((await tenant.balance()).balance).toBe("9.9999958");
  });

  test("ten and twenty cents fit thirty exactly", async () => {
    const tenant = await mount.tenant({ prices: { input: "0", output: "100000" }, credit: "0.30" });
    for (const cap of [1, 2]) await tenant.chat({ max_tokens: cap });
    expect((await tenant.bookedCalls(2)).map((call) => call.charge).sort()).toEqual(["0.1", "0.2"]);
    expect((await tenant.balance()).balance).toBe("0");
  });

  test("missing usage is estimated and marked", async () => {
    const tenant = await mount.tenant();
    const booked = { status: "ok", estimated: true, usage: { output: 16 } };
    const calls = await callBothWays(tenant, { simulate: { usage: null } });
    expect(calls).toMatchObject([booked, booked]);
    for (const { usage, charge } of calls) {
      expect(usage.input).toBeGreaterThanOrEqual(2000);
      expect(usage.input).toBeLessThan(2600);
      expect(charge).toBe(micros(usage.input * 2 + 16 * 8));
    }
  });

  test("running totals are not summed, nor erased by a later gap", async () => {
    const totals =
      delta("a", counts(100, 10)) + delta("b", counts(0, 25)) + delta("c", { completion_tokens: 50 });
    const tenant = await mount.tenant({
      script: (response) => response.writeHead(200, SSE_TYPE).end(totals + FINISH + DONE),
    });
    expect((await tenant.call({ stream: true })).text).toBe("abc");
    expect(await tenant.booked()).toMatchObject({ charge: micros(600), estimated: false });
  });

  test("an early total is only a floor when output follows it", async () => {
    const frames = delta("word", counts(100, 1)) + delta("word").repeat(49) + FINISH + DONE;
    const tenant = await mount.tenant({
      script: (response) => response.writeHead(200, SSE_TYPE).end(frames),
    });
    await tenant.call({ stream: true });
    expect(await tenant.booked()).toMatchObject({ charge: micros(600), estimated: true });
  });
}
