import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CAUSES } from "@/lib/contracts/explain";
import { formatDecimal } from "@/lib/core/money";
import { NO_TOKENS, TOKEN_TOTALS, usageOf } from "@/lib/core/usage";
import { Tariff } from "@/lib/pricing/tariff";
import { splitChange } from "./causes";

const RUNS = { seed: 7, numRuns: 150 };
const between = (min, max) => fc.noBias(fc.integer({ min, max }));
// With nine decimals, so that every call's charge is rounded.
const price = between(1e7, 2e9).map((nanos) => formatDecimal(BigInt(nanos) * 13n));
const someSheet = fc.record(Object.fromEntries([...TOKEN_TOTALS, "webSearch"].map((name) => [name, price])));
const someMarkup = between(0, 9999).map((number) => String(number / 100));
const someCall = fc.record({
  ...Object.fromEntries(TOKEN_TOTALS.map((name) => [name, between(1, 20_000)])),
  webSearch: between(0, 2),
});
const someModel = fc.record({
  sheet: someSheet,
  markupPercent: someMarkup,
  calls: fc.array(someCall, { minLength: 1, maxLength: 5 }),
  times: between(1, 1e6),
});
const someModels = fc
  .array(someModel, { minLength: 1, maxLength: 4 })
  .map((models) => models.map((model, index) => ({ ...model, product: `model-${index}` })));

/** Prices each call as the gateway would, and makes each `times` times. */
function lotOf({ product, sheet, markupPercent, calls, times, observed = false }) {
  const tariff = new Tariff(sheet, markupPercent);
  const total = (valueOf) => calls.reduce((sum, call) => sum + BigInt(valueOf(call)), 0n) * BigInt(times);
  const amount = total((call) => tariff.price(usageOf(call), 0).amount);
  return {
    ...{ product, sheet, markupPercent, calls: total(() => 1) },
    ...Object.fromEntries(TOKEN_TOTALS.map((name) => [name, total((call) => call[name])])),
    ...{ charge: observed ? 0n : amount, observedCharge: observed ? amount : 0n },
  };
}

const chargeOf = (models) => models.reduce((sum, model) => sum + lotOf(model).charge, 0n);
const split = (before, now) => splitChange({ before: before.map(lotOf), now: now.map(lotOf) });
const only = (amounts) => ({ ...Object.fromEntries(CAUSES.map((name) => [name, 0n])), ...amounts });

test("the causes sum to the change, whatever differs", () => {
  const anyModel = fc
    .tuple(
      someModel,
      between(0, 3),
      fc.boolean(),
      fc.constantFrom(undefined, "-100", "-95"),
      someSheet,
      between(0, 3),
    )
    .map(([model, name, observed, fee, tier, kept]) => ({
      ...model,
      ...{ product: `model-${name}`, observed, markupPercent: fee ?? model.markupPercent },
      sheet: { ...model.sheet, longContext: [{ ...tier, over: 40_000 }] },
      calls: model.calls.map((call) => (kept ? call : { ...NO_TOKENS, webSearch: 1 })),
    }));
  const period = fc.array(anyModel, { maxLength: 6 });
  fc.assert(
    fc.property(period, period, (before, now) => {
      expect(Object.values(split(before, now)).reduce((a, b) => a + b)).toBe(
        chargeOf(now) - chargeOf(before),
      );
    }),
    { ...RUNS, numRuns: 400 },
  );
});

describe("a change of one thing lands wholly on its cause", () => {
  const eachCall = (alter) => (models, by) =>
    models.map((model) => ({ ...model, calls: model.calls.map((call) => alter(call, by)) }));
  const scaled = (names) =>
    eachCall((call, { factor }) => ({
      ...call,
      ...Object.fromEntries(names.map((name) => [name, call[name] * factor])),
    }));
  const callsOf = ({ calls, times }) => calls.length * times;
  /** The first model's calls go to `model` instead. */
  const moved = (models, model) => [
    { ...model, calls: model.calls.slice(0, 1), times: callsOf(models[0]) },
    ...models.slice(1),
  ];

  test.each([
    [
      "more calls",
      "volume",
      (models, { factor }) => models.map((model) => ({ ...model, times: model.times * factor })),
    ],
    ["longer prompts", "promptSize", scaled(["input", "cacheRead", "cacheWrite", "cacheWriteLong"])],
    ["longer answers", "answerSize", scaled(["output"])],
    ["more reasoning", "answerSize", scaled(["reasoning"])],
    [
      "a cold cache",
      "cacheHits",
      eachCall((call) => ({ ...call, input: call.input + call.cacheRead, cacheRead: 0 })),
    ],
    ["more searches", "extras", eachCall((call) => ({ ...call, webSearch: call.webSearch + 1 }))],
    [
      "another markup",
      "rates",
      (models, { model }) => models.map((each) => ({ ...each, markupPercent: model.markupPercent })),
    ],
    [
      "other rates for tokens",
      "rates",
      ([first, ...rest], { model }) => [
        { ...first, sheet: { ...model.sheet, webSearch: first.sheet.webSearch } },
        ...rest,
      ],
    ],
    [
      "a rise halfway through",
      "rates",
      ([first, ...rest]) => [
        { ...first, times: first.times / 2 },
        { ...first, times: first.times / 2, markupPercent: "150" },
        ...rest,
      ],
    ],
    [
      "a new model in place of another",
      "modelMix",
      (models, { model }) => moved(models, { ...model, product: "new" }),
    ],
    [
      "calls moving between two models",
      "modelMix",
      ([first, second, ...rest]) =>
        second
          ? [
              { ...first, times: first.times + second.calls.length },
              { ...second, times: second.times - first.calls.length },
              ...rest,
            ]
          : [first],
    ],
    ["being observed", "observed", (models) => models.map((model) => ({ ...model, observed: true }))],
  ])("%s: %s", (_name, cause, alter) => {
    fc.assert(
      fc.property(someModels, between(2, 9), someModel, (drawn, factor, model) => {
        const before = drawn.map((each) => ({ ...each, times: each.times * 10 }));
        const now = alter(before, { factor, model });
        const change = chargeOf(now) - chargeOf(before);
        expect(split(before, now)).toEqual(only({ [cause]: change }));
        expect(split(now, before)).toEqual(only({ [cause]: -change }));
      }),
      { ...RUNS, numRuns: 60 },
    );
  });
});

const plain = { product: "m", sheet: { input: "1", output: "2" }, markupPercent: "0", times: 10 };
const dollars = (amount) => BigInt(amount * 1e9);

test("rates come last, so their part is what this period's use came to above the old rates", () => {
  const before = [{ ...plain, calls: [{ ...NO_TOKENS, input: 1e6 }] }];
  const now = [
    { ...plain, times: 20, markupPercent: "50", calls: [{ ...NO_TOKENS, input: 3e6, output: 1e6 }] },
  ];
  expect(split(before, now)).toEqual(
    only({ volume: dollars(10), promptSize: dollars(40), answerSize: dollars(40), rates: dollars(50) }),
  );
});

test("crossing into a long-context tier is no rate change", () => {
  const sheet = { ...plain.sheet, longContext: [{ over: 1.5e6, input: "2", output: "4" }] };
  const withPrompt = (input) => [{ ...plain, sheet, calls: [{ ...NO_TOKENS, input }] }];
  expect(split(withPrompt(1e6), withPrompt(2e6))).toEqual(
    only({ promptSize: dollars(10), extras: dollars(20) }),
  );
});
