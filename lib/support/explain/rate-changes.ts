import { isDeepStrictEqual } from "node:util";
import type { PriceSheet } from "@/lib/contracts/documents";
import type { Finding } from "@/lib/contracts/explain";
import { DOLLARS } from "@/lib/core/amounts";
import { groupBy } from "@/lib/core/lists";
import { formatParts } from "@/lib/pricing/unit-prices";
import type { Rate } from "@/lib/stores/generated/client";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { GRAIN_MS, type Period } from "@/lib/usage/grains";
import { baseRatesOf } from "./causes";
import { productOf, totalOf, type Inquiry } from "./inquiry";
import { tenantAt } from "./past";
import { spanOf } from "./periods";
import { readUse } from "./tallies";
import { listOf } from "./words";

const MOST_CHANGES = 20;
const CLASSES = { input: "input", cacheRead: "cache reads", output: "output" } as const;
const SIGNED = new Intl.NumberFormat("en-US", {
  style: "percent",
  maximumFractionDigits: 1,
  signDisplay: "always",
});

/** The rates and markup that a product was charged at, and from which quarter to which. */
interface Rating extends Period {
  product: string;
  model: string;
  rate: Rate;
  sheet: PriceSheet;
  markupPercent: string;
  usedBefore: boolean;
}

/** Of each product that had several, in the order in which they applied. */
async function readRatings({ tenantId, periods, bases, rates }: Inquiry): Promise<Rating[][]> {
  const products = [
    ...groupBy(
      bases.filter(({ rating }) => rating),
      productOf,
    ).values(),
  ]
    .map((tallies) => [...groupBy(tallies, ({ rating }) => JSON.stringify(rating)).values()])
    .filter((ratings) => ratings.length > 1);
  if (products.length === 0) return [];
  const values = products.flat(2).map(({ value }) => value);
  const whole = { fromMs: periods.before.fromMs, toMs: periods.now.toMs };
  const use = await withTenant(tenantId, (tx) => readUse(tx, tenantId, "basis", values, whole));
  return products.map((groups) => {
    const ratings = groups
      .map((tallies): Rating => {
        const [first, spans] = [tallies[0]!, tallies.map(({ value }) => use.get(value)!)];
        const rate = rates.get(first.rating!.rateId)!;
        return {
          ...{
            product: productOf(first),
            model: first.model,
            rate,
            sheet: rate.sheet as unknown as PriceSheet,
          },
          markupPercent: first.rating!.markupPercent,
          fromMs: Math.min(...spans.map(({ fromMs }) => fromMs)),
          toMs: Math.max(...spans.map(({ toMs }) => toMs)),
          usedBefore: totalOf(tallies).before.calls > 0n,
        };
      })
      .sort((a, b) => a.fromMs - b.fromMs || +b.usedBefore - +a.usedBefore || a.rate.id - b.rate.id);
    // One that outlasted those after it came back.
    const latest = ratings.reduce((a, b) => (b.toMs >= a.toMs ? b : a));
    return latest === ratings.at(-1) ? ratings : [...ratings, { ...latest, fromMs: latest.toMs }];
  });
}

/** The last time by `until` that the tenant's markup or fee was set, for itself or by its plan. */
async function markupSetAt(tenantId: string, until: Date): Promise<Date | undefined> {
  const { plan } = await tenantAt(tenantId, until);
  const [row] = await reportsDb().$queryRaw<{ at: Date | null }[]>`
    SELECT max(created_at) AS at FROM audit_rows
    WHERE (tenant_id = ${tenantId} AND subject = ${`tenants/${tenantId}`} OR action = 'plan.put' AND subject = ${`plans/${plan}`})
      AND created_at <= ${until}
      AND (before->'plan', before->'markupPercent', before->'ownKeyFeePercent', before->'cacheHitPercent')
        IS DISTINCT FROM (after->'plan', after->'markupPercent', after->'ownKeyFeePercent', after->'cacheHitPercent')`;
  return row?.at ?? undefined;
}

/** The last change of its kind before the first calls at the new terms. */
async function changedAt(tenantId: string, old: Rating, next: Rating, byMs: number): Promise<number> {
  const until = new Date(byMs);
  if (old.rate.id === next.rate.id) return (await markupSetAt(tenantId, until))?.getTime() ?? next.fromMs;
  if (!old.rate.tenantId || next.rate.tenantId) return next.rate.effectiveFrom.getTime();
  const end = await reportsDb().rate.findFirst({
    where: { tenantId, modelId: old.model, effectiveFrom: { lte: until }, cancels: null, cancelledBy: null },
    orderBy: { effectiveFrom: "desc" },
  });
  return end!.effectiveFrom.getTime();
}

interface RateChange {
  atMs: number;
  old: Rating;
  next: Rating;
  /** Such as "input +25% and output +10%". */
  moves: string;
}

function movesOf(old: Rating, next: Rating): string {
  const [was, is] = [baseRatesOf(old), baseRatesOf(next)];
  const moves = (Object.keys(CLASSES) as (keyof typeof CLASSES)[])
    .filter((name) => was[name] !== is[name])
    .map((name) => [
      CLASSES[name],
      was[name] > 0n ? SIGNED.format(Number(is[name]) / Number(was[name]) - 1) : "no longer free",
    ]);
  return moves.length > 0 ? listOf(moves.map((move) => move.join(" "))) : "not for plain input or output";
}

function noteOf({ old, next }: RateChange): string {
  if (old.rate.id === next.rate.id)
    return `The markup went from ${old.markupPercent}% to ${next.markupPercent}%.`;
  const shown = (rating: Rating): string => {
    const { input, output } = baseRatesOf(rating);
    const perMillion = [input, output].map((parts) => DOLLARS.exact(formatParts(parts * 1_000_000n)));
    const source = rating.rate.tenantId ? "an exception" : `${rating.markupPercent}% markup`;
    return `version ${rating.rate.id} (${source}; ${perMillion.join(" in, ")} out)`;
  };
  return `${next.model} went from ${shown(old)} to ${shown(next)}.`;
}

/** Changes that calls of either period were charged on both sides of. Those of one moment and size are told as one. */
export async function findRateChanges(inquiry: Inquiry): Promise<Finding[]> {
  const { tenantId, periods, words } = inquiry;
  const steps = (await readRatings(inquiry))
    .flatMap((ratings) => ratings.slice(1).map((next, index) => ({ old: ratings[index]!, next })))
    .filter(
      ({ old, next }) =>
        old.markupPercent !== next.markupPercent || !isDeepStrictEqual(old.sheet, next.sheet),
    )
    .sort((a, b) => b.next.fromMs - a.next.fromMs)
    .slice(0, MOST_CHANGES);
  const changes: RateChange[] = [];
  for (const { old, next } of steps) {
    const atMs = await changedAt(tenantId, old, next, Math.min(next.toMs, next.fromMs + GRAIN_MS.quarter));
    changes.push({ atMs, old, next, moves: movesOf(old, next) });
  }
  changes.sort((a, b) => a.atMs - b.atMs);
  return [...groupBy(changes, ({ atMs, moves }) => `${atMs} ${moves}`).values()].map((alike) => {
    const { atMs, moves, next } = alike[0]!;
    const products = listOf(alike.map((change) => change.next.product).sort());
    const fromMs = Math.max(periods.before.fromMs, Math.min(atMs, periods.now.toMs - 1));
    return {
      kind: "rateChange",
      at: new Date(atMs).toISOString(),
      text: `The rates of ${products} changed on ${words.minute(atMs)}: ${moves}.`,
      note: [...new Set(alike.map(noteOf))].join(" "),
      calls: {
        ...spanOf({ fromMs, toMs: periods.now.toMs }),
        ...(alike.length === 1 && { model: next.model }),
      },
    };
  });
}
