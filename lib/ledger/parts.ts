import { divideHalfUp, least, type Nanos } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import type { ReturnedPart } from "./account";

/** Credit that has expired since, or is about to, comes back with time to use it. */
const LEAST_LIFE_MS = 30 * DAY_MS;
/** To a nano-dollar. */
export const FRACTIONS = 10n ** 12n;
const MILLION = 1_000_000n;

/** A grant that had paid for some calls. Without one, what is still owed of them or was written off. */
export interface Source {
  grant: { id: string; amount: Nanos; paid: Nanos; expiresMs: number | null } | null;
  writtenOff: boolean;
  /** Its share, in `FRACTIONS`, of all that has come back of these calls: until now, and with what comes back now. */
  before: bigint;
  after: bigint;
}

const sumOf = (amounts: bigint[]): bigint => amounts.reduce((sum, each) => sum + each, 0n);

/** What comes back now. */
export const givenOf = (sources: Source[]): Nanos =>
  divideHalfUp(sumOf(sources.map(({ before, after }) => after - before)), FRACTIONS);

/** Each takes its share of what the earlier ones left, so that a larger amount never gives one of them less. */
function apportion(amount: Nanos, weights: bigint[]): Nanos[] {
  let [rest, weightLeft] = [amount, sumOf(weights)];
  return weights.map((weight) => {
    if (weight === 0n) return 0n;
    // A millionth more than half, since a weight's last digits must not decide a tie.
    const share = (rest * weight * MILLION + weightLeft * (MILLION / 2n + 1n)) / (weightLeft * MILLION);
    rest -= share;
    weightLeft -= weight;
    return share;
  });
}

/** Each source once, and always in the same order. */
function merged(sources: Source[]): Source[] {
  const byName = new Map<string, Source>();
  for (const source of sources) {
    const name = `${source.writtenOff} ${source.grant?.id ?? ""}`;
    const { before = 0n, after = 0n } = byName.get(name) ?? {};
    byName.set(name, { ...source, before: before + source.before, after: after + source.after });
  }
  return [...byName.keys()].sort().map((name) => byName.get(name)!);
}

/**
 * Cuts an amount into one part for each way that it comes back. The one that never expires is first, so that it cancels
 * what is still owed. Running totals are rounded, and not this amount, so that a call that comes back bit by bit gives
 * each grant just what it had paid.
 */
export function partsOf(amount: Nanos, found: Source[], atMs: number): ReturnedPart[] {
  const sources = merged(found);
  const [befores, afters] = [sources.map(({ before }) => before), sources.map(({ after }) => after)];
  const earlier = divideHalfUp(sumOf(befores), FRACTIONS);
  const had = apportion(earlier, befores);
  const due = apportion(earlier + givenOf(sources), afters);
  // These sum to more than the amount if a correction nets undercharges off.
  const wanted = due.map((total, index) => total - least(total, had[index]!));

  const parts = new Map<string, ReturnedPart>();
  for (const [index, share] of apportion(amount, wanted).entries()) {
    if (share === 0n) continue;
    const { grant, writtenOff } = sources[index]!;
    const expiresMs = grant?.expiresMs ? Math.max(grant.expiresMs, atMs + LEAST_LIFE_MS) : null;
    const paidOf = (total: Nanos): Nanos =>
      grant ? divideHalfUp(total * least(grant.paid, grant.amount), grant.amount) : 0n;
    const way = `${writtenOff} ${expiresMs}`;
    const part = parts.get(way) ?? { amount: 0n, paid: 0n, expiresMs, writtenOff };
    part.amount += share;
    part.paid += paidOf(had[index]! + share) - paidOf(had[index]!);
    parts.set(way, part);
  }
  return [...parts.values()].sort(
    (a, b) => Number(a.writtenOff) - Number(b.writtenOff) || (a.expiresMs ?? 0) - (b.expiresMs ?? 0),
  );
}
