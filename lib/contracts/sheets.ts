import { z } from "zod";
import {
  BATCH_MODE,
  FEE_CLASSES,
  MODE_KINDS,
  TOKEN_CLASSES,
  type FeeClass,
  type Mode,
} from "@/lib/core/usage";
import type { Adjustment, ModelPrices, PricedClass, PriceSheet, PriceTable } from "./documents";
import { decimal, text, whole } from "./fields";

export const CACHE_PRICES = ["cacheRead", "cacheWrite", "cacheWriteLong"] as const;
export type CachePrice = (typeof CACHE_PRICES)[number];
export const PRICED_CLASSES = Object.keys(TOKEN_CLASSES).filter(
  (name) => name !== "reasoning",
) as PricedClass[];
export const FEES = Object.keys(FEE_CLASSES) as FeeClass[];

/** Every gateway holds every sheet in memory. */
const SHEET_LIMITS = { longContext: 8, modes: 16, timeOfDay: 8, otherModels: 16 } as const;

export const tokenCount = whole(1, 100_000_000);
export const providerModel = text(256).describe("The provider's name for the model");

const price = decimal(1_000_000);
const factor = decimal(1000);
const clock = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, "must be a time in UTC, such as 16:30");
const modeName = z
  .string()
  .regex(
    new RegExp(`^(${MODE_KINDS.join("|")}):[a-z0-9][a-z0-9_.-]{0,31}$`),
    `must be a kind and a lower-case value, such as tier:flex. The kinds are ${MODE_KINDS.join(", ")}`,
  );

function each<Name extends string, T>(names: Name[], value: T): Record<Name, T> {
  return Object.fromEntries(names.map((name) => [name, value])) as Record<Name, T>;
}

function atMost(limit: number): z.core.$ZodCheck<object> {
  return z.refine((values) => Object.keys(values).length <= limit, `must hold at most ${limit}`);
}

const tokenPricesInput = z.strictObject({
  ...each(PRICED_CLASSES, price.nullish()),
  input: price,
  output: price,
});
const tableInput = tokenPricesInput.extend({
  longContext: z
    .array(tokenPricesInput.extend({ over: tokenCount }))
    .max(SHEET_LIMITS.longContext)
    .nullish(),
});
const factorInput = z.strictObject({ factor });
const span = {
  from: clock,
  to: clock,
  weekdaysOnly: z.boolean().nullish().describe("Monday to Friday, in UTC"),
};
const modelPricesInput = tableInput.extend({
  ...each(FEES, price.nullish()),
  modes: z
    .record(modeName, z.union([factorInput, tableInput]).nullable())
    .check(atMost(SHEET_LIMITS.modes))
    .nullish(),
  timeOfDay: z
    .array(z.union([factorInput.extend(span), tableInput.extend(span)]))
    .max(SHEET_LIMITS.timeOfDay)
    .nullish(),
});

/** Drops null and false, and lists and maps that are empty, so that equal sheets are stored alike. */
function compact(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value === false ? undefined : (value ?? undefined);
  if (Array.isArray(value)) return value.length > 0 ? value.map(compact) : undefined;
  const entries = Object.entries(value)
    .map(([name, inner]) => [name, compact(inner)])
    .filter(([, inner]) => inner !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

type Path = (string | number)[];
interface Problem {
  path: Path;
  message: string;
}

/** All three vendors halve the price of a batch's tokens. Booked calls are explained by it, so it must not change. */
export const DEFAULT_BATCH_FACTOR = "0.5";

/** The modes that have a price: those stated, and a batch in any case. */
export function modesOf({ modes }: ModelPrices): Record<Mode, Adjustment> {
  return { ...modes, [BATCH_MODE]: modes?.[BATCH_MODE] ?? { factor: DEFAULT_BATCH_FACTOR } };
}

/** The base, and each mode or time of day that has prices of its own, with where it is in the sheet. */
export function tablesOf(prices: ModelPrices): [Path, PriceTable][] {
  const adjustments: [Path, Adjustment][] = [
    [[], prices],
    ...Object.entries(prices.modes ?? {}).map(([mode, its]): [Path, Adjustment] => [["modes", mode], its]),
    ...(prices.timeOfDay ?? []).map((its, index): [Path, Adjustment] => [["timeOfDay", index], its]),
  ];
  return adjustments.filter((pair): pair is [Path, PriceTable] => "input" in pair[1]);
}

/** Whether a span holds a time of day. "HH:MM" sorts as text does. */
export function spanHolds({ from, to }: { from: string; to: string }, time: string): boolean {
  return from < to ? time >= from && time < to : time >= from || time < to;
}

function* problemsIn(prices: ModelPrices, at: Path): Generator<Problem> {
  // A class that a tier left out would fall to a stand-in, such as the full input price for a cache read.
  function* leftOut(table: PriceTable, from: PriceTable, path: Path): Generator<Problem> {
    for (const name of PRICED_CLASSES.filter((name) => from[name] && !table[name]))
      yield { path: [...at, ...path, name], message: "is required, since the base prices state it" };
  }
  for (const [path, table] of tablesOf(prices)) {
    yield* leftOut(table, prices, path);
    const tiers = table.longContext ?? [];
    for (const [index, tier] of tiers.entries()) {
      yield* leftOut(tier, table, [...path, "longContext", index]);
      if (tiers.findIndex(({ over }) => over === tier.over) < index)
        yield { path: [...at, ...path, "longContext", index, "over"], message: "repeats an earlier tier's" };
    }
  }
  const spans = prices.timeOfDay ?? [];
  for (const [index, one] of spans.entries()) {
    const path = [...at, "timeOfDay", index];
    if (one.from === one.to) yield { path: [...path, "to"], message: "must differ from the span's start" };
    if (spans.slice(0, index).some((other) => spanHolds(other, one.from) || spanHolds(one, other.from)))
      yield { path, message: "overlaps an earlier span" };
  }
}

export const sheetInput = modelPricesInput
  .extend({
    otherModels: z
      .record(providerModel, modelPricesInput.nullable())
      .check(atMost(SHEET_LIMITS.otherModels))
      .nullish(),
  })
  .meta({ id: "SheetInput", description: "Dollars per million tokens. Replaces the whole sheet" })
  .transform((input, context) => {
    const sheet = compact(input) as PriceSheet;
    const others = Object.entries(sheet.otherModels ?? {});
    const problems = [
      ...problemsIn(sheet, []),
      ...others.flatMap(([name, prices]) => [...problemsIn(prices, ["otherModels", name])]),
    ];
    for (const problem of problems) context.issues.push({ code: "custom", input, ...problem });
    return sheet;
  });

const tokenPrices = z.object({
  ...each(PRICED_CLASSES, z.string().optional()),
  input: z.string(),
  output: z.string(),
});
const table = tokenPrices
  .extend({ longContext: z.array(tokenPrices.extend({ over: z.number() })).optional() })
  .meta({ id: "PriceTable" });
const byFactor = z.object({ factor: z.string() });
const times = { from: z.string(), to: z.string(), weekdaysOnly: z.boolean().optional() };
const modelPrices = table.extend({
  ...each(FEES, z.string().optional()),
  modes: z.record(z.string(), z.union([byFactor, table])).optional(),
  timeOfDay: z.array(z.union([byFactor.extend(times), table.extend(times)])).optional(),
});

export const sheet: z.ZodType<PriceSheet> = modelPrices
  .extend({ otherModels: z.record(z.string(), modelPrices).optional() })
  .meta({
    id: "Sheet",
    description: "Dollars per million tokens; fees per thousand uses, cacheStorage per million token-hours",
  });
