import { LRUCache } from "lru-cache";
import type { PriceSheet } from "@/lib/contracts/documents";
import { billClassOf, dayOf, type BillClass } from "@/lib/core/bills";
import { timeOfCall } from "@/lib/core/ids";
import { divideHalfUp, toJson, type Nanos } from "@/lib/core/money";
import { DAY_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";
import { Tariff, type Line } from "@/lib/pricing/tariff";
import { PARTS_PER_NANO } from "@/lib/pricing/unit-prices";
import type { Statements } from "@/lib/stores/postgres";
import { keptUsageIn } from "./calls";
import type { SettledCall } from "./settled-call";

export type LostCost = Pick<SettledCall, "id" | "provider" | "model" | "priceId" | "cost" | "hold" | "flags">;

/** A row of `provider_costs`, or what one booking adds to it. */
export interface ProviderCost {
  day: string;
  provider: string;
  providerModel: string;
  model: string;
  class: BillClass | "";
  quantity: number;
  cost: Nanos;
  lowest: Nanos | null;
  highest: Nanos | null;
  calls: number;
  estimated: number;
  lost: number;
  guessedCost: Nanos;
  worstCost: Nanos;
}

interface Price {
  providerModel: string;
  tariff: Tariff;
}

// prettier-ignore
const NOTHING = {
  quantity: 0, cost: 0n, lowest: null, highest: null, calls: 0, estimated: 0, lost: 0, guessedCost: 0n, worstCost: 0n,
};

/** A price never changes, but a restored database may give its id to another. */
const knownPrices = new LRUCache<number, Price>({ max: 2000, ttl: MINUTE_MS });

async function readPrices(tx: Statements, ids: number[]): Promise<Map<number, Price | undefined>> {
  const prices = new Map(ids.map((id) => [id, knownPrices.get(id)]));
  const missing = ids.filter((id) => !prices.get(id));
  if (missing.length === 0) return prices;
  const rows = await tx.$queryRaw<{ id: number; providerModel: string; sheet: PriceSheet }[]>`
    SELECT id, provider_model AS "providerModel", sheet FROM prices
    WHERE id = ANY (${missing}::int[]) AND sheet IS NOT NULL`;
  for (const { id, providerModel, sheet } of rows) {
    const price = { providerModel, tariff: new Tariff(sheet) };
    prices.set(id, price);
    knownPrices.set(id, price);
  }
  return prices;
}

/** The calls of one day at one price. Quantities are added up first, so that each line is multiplied once. */
class Tally {
  private readonly head: ProviderCost;
  private readonly lines: Line[] = [];
  /** Of the calls that have lines. */
  private itemisedCost = 0n;

  constructor(
    { id, provider, model }: LostCost,
    private readonly price: Price | undefined,
  ) {
    const providerModel = price?.providerModel ?? model;
    this.head = { ...NOTHING, day: dayOf(timeOfCall(id)), provider, providerModel, model, class: "" };
  }

  add(call: SettledCall, startMs: number): void {
    const lines = this.price?.tariff.linesOf(keptUsageIn(call), startMs) ?? [];
    if (lines.length === 0 && call.cost === "0") return;
    this.head.calls++;
    if (call.status === "lost") this.guess("lost", call, 1);
    else if (call.estimated) this.guess("estimated", call, 1);
    if (lines.length === 0) this.head.cost += BigInt(call.cost);
    else this.itemisedCost += BigInt(call.cost);
    for (const line of lines) {
      if (line.iteration.free) continue;
      const same = this.lines.find(
        ({ usageClass, prices, iteration }) =>
          usageClass === line.usageClass &&
          prices === line.prices &&
          iteration.model === line.iteration.model,
      );
      if (same) same.quantity += line.quantity;
      else this.lines.push(line);
    }
  }

  removeLost(call: LostCost): void {
    if (call.cost === "0") return;
    this.head.calls--;
    this.head.cost -= BigInt(call.cost);
    this.guess("lost", call, -1);
  }

  rows(): ProviderCost[] {
    const rows = this.lines.map(({ iteration, usageClass, quantity, unitParts }): ProviderCost => {
      const perMillion = divideHalfUp(unitParts * 1_000_000n, PARTS_PER_NANO);
      return {
        ...this.head,
        ...NOTHING,
        providerModel: iteration.model ?? this.head.providerModel,
        class: billClassOf(usageClass),
        quantity,
        cost: divideHalfUp(unitParts * BigInt(quantity), PARTS_PER_NANO),
        lowest: perMillion,
        highest: perMillion,
      };
    });
    // Each call was rounded by itself. The dearest row takes the odd nano-dollars, so that the sum is the calls'.
    const dearest = rows.toSorted((a, b) => Number(b.cost - a.cost))[0] ?? this.head;
    dearest.cost += rows.reduce((left, row) => left - row.cost, this.itemisedCost);
    const { calls, lost, cost } = this.head;
    return calls || lost || cost ? [this.head, ...rows] : rows;
  }

  private guess(count: "lost" | "estimated", call: LostCost, sign: 1 | -1): void {
    const [cost, hold] = [BigInt(call.cost), BigInt(call.hold)];
    this.head[count] += sign;
    this.head.guessedCost += BigInt(sign) * cost;
    this.head.worstCost += BigInt(sign) * (hold > cost ? hold : cost);
  }
}

/** Keeps our side of the providers' bills. `superseded` are lost calls that some of `calls` replace. */
export async function recordProviderCosts(
  tx: Statements,
  calls: SettledCall[],
  superseded: LostCost[],
): Promise<void> {
  const prices = await readPrices(tx, [...new Set([...calls, ...superseded].map((call) => call.priceId))]);
  const tallies = new Map<string, Tally>();
  function tallyOf(call: LostCost, startMs: number): Tally | undefined {
    if (call.flags.includes("own_key")) return undefined;
    const place = `${startOfSpan(startMs, DAY_MS) / DAY_MS} ${call.priceId} ${call.provider}`;
    let tally = tallies.get(place);
    if (!tally) tallies.set(place, (tally = new Tally(call, prices.get(call.priceId))));
    return tally;
  }
  for (const call of superseded) tallyOf(call, timeOfCall(call.id))?.removeLost(call);
  for (const call of calls) {
    const startMs = timeOfCall(call.id);
    tallyOf(call, startMs)?.add(call, startMs);
  }
  const rows = [...tallies.values()].flatMap((tally) => tally.rows());
  if (rows.length === 0) return;
  // In one order, so that two bookings cannot deadlock.
  await tx.$executeRaw`
    INSERT INTO provider_costs AS kept (
      day, provider, provider_model, model, class, quantity, cost, lowest, highest,
      calls, estimated, lost, guessed_cost, worst_cost)
    SELECT day, provider, "providerModel", model, class, sum(quantity), sum(cost), min(lowest), max(highest),
      sum(calls), sum(estimated), sum(lost), sum("guessedCost"), sum("worstCost")
    FROM json_to_recordset(${toJson(rows)}::json) AS added(
      day date, provider text, "providerModel" text, model text, class text, quantity bigint, cost numeric,
      lowest numeric, highest numeric, calls int, estimated int, lost int, "guessedCost" numeric, "worstCost" numeric)
    GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
    ON CONFLICT (day, provider, provider_model, model, class) DO UPDATE SET
      quantity = kept.quantity + excluded.quantity, cost = kept.cost + excluded.cost,
      lowest = least(kept.lowest, excluded.lowest), highest = greatest(kept.highest, excluded.highest),
      calls = kept.calls + excluded.calls, estimated = kept.estimated + excluded.estimated,
      lost = kept.lost + excluded.lost, guessed_cost = kept.guessed_cost + excluded.guessed_cost,
      worst_cost = kept.worst_cost + excluded.worst_cost`;
}

type Amounts = "cost" | "lowest" | "highest" | "guessedCost" | "worstCost";

/** Both days count. */
export async function readProviderCosts(
  tx: Statements,
  { from, to, provider }: { from: string; to: string; provider?: string },
): Promise<ProviderCost[]> {
  const rows = await tx.$queryRaw<(Omit<ProviderCost, Amounts> & Record<Amounts, string>)[]>`
    SELECT day::text, provider, provider_model AS "providerModel", model, class, quantity::float8, cost::text,
      lowest::text, highest::text, calls::float8, estimated::float8, lost::float8,
      guessed_cost::text AS "guessedCost", worst_cost::text AS "worstCost"
    FROM provider_costs
    WHERE day BETWEEN ${from}::date AND ${to}::date AND provider = coalesce(${provider ?? null}::text, provider)`;
  return rows.map((row) => ({
    ...row,
    cost: BigInt(row.cost),
    lowest: row.class ? BigInt(row.lowest) : null,
    highest: row.class ? BigInt(row.highest) : null,
    guessedCost: BigInt(row.guessedCost),
    worstCost: BigInt(row.worstCost),
  }));
}
