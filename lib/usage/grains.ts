import { DAY_MS, HOUR_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";

/** Coarsest first, each counted from 1970 in UTC. Every time zone's hours begin on a quarter. */
export const GRAIN_MS = { week: 7 * DAY_MS, day: DAY_MS, quarter: 15 * MINUTE_MS, minute: MINUTE_MS };
export type Grain = keyof typeof GRAIN_MS;
export const GRAINS = Object.keys(GRAIN_MS) as Grain[];

export interface Period {
  fromMs: number;
  /** Not included. */
  toMs: number;
}

interface Span extends Period {
  grain: Grain;
}

/** Older rows of the grain "minute" are dropped. */
export function oldestMinuteMs(): number {
  return startOfSpan(Date.now() - 8 * DAY_MS, HOUR_MS);
}

/** The finest grain that is there for this time, and still will be when a read gets to it. */
export function finestGrainAt(timeMs: number): Grain {
  return timeMs >= oldestMinuteMs() + 12 * HOUR_MS ? "minute" : "quarter";
}

export function roundDown(timeMs: number, grain = finestGrainAt(timeMs)): number {
  return startOfSpan(timeMs, GRAIN_MS[grain]);
}

export function roundUp(timeMs: number, grain = finestGrainAt(timeMs)): number {
  return roundDown(timeMs + GRAIN_MS[grain] - 1, grain);
}

/** Covers a period exactly: the coarsest grain that fits in its middle, and finer ones at its edges. */
export function spansOf({ fromMs, toMs }: Period, [grain, ...finer] = GRAINS): Span[] {
  if (!grain || fromMs >= toMs) return [];
  const middle = { grain, fromMs: roundUp(fromMs, grain), toMs: roundDown(toMs, grain) };
  if (middle.fromMs >= middle.toMs) return spansOf({ fromMs, toMs }, finer);
  return [
    ...spansOf({ fromMs, toMs: middle.fromMs }, finer),
    middle,
    ...spansOf({ fromMs: middle.toMs, toMs }, finer),
  ];
}

/** A span to add, or to take off. */
interface Term extends Span {
  sign: 1 | -1;
}

function rowsIn(spans: Span[]): number {
  return spans.reduce((rows, { grain, fromMs, toMs }) => rows + (toMs - fromMs) / GRAIN_MS[grain], 0);
}

/**
 * Comes to a period exactly from fewer rows than `spansOf`, since a coarse row may reach past an edge. A day in
 * India is not 96 quarters, but a UTC day with 22 quarters added before it and its last 22 taken off.
 */
export function termsOf({ fromMs, toMs }: Period, grains = GRAINS): Term[] {
  const [grain, ...finer] = grains;
  if (!grain || fromMs === toMs) return [];
  if (fromMs > toMs)
    return termsOf({ fromMs: toMs, toMs: fromMs }, grains).map((term) => ({
      ...term,
      sign: term.sign > 0 ? -1 : 1,
    }));
  const nearest = (timeMs: number): number => roundDown(timeMs + GRAIN_MS[grain] / 2, grain);
  const middle: Term = { grain, fromMs: nearest(fromMs), toMs: nearest(toMs), sign: 1 };
  const without = termsOf({ fromMs, toMs }, finer);
  if (middle.fromMs === middle.toMs) return without;
  const around = [
    ...termsOf({ fromMs, toMs: middle.fromMs }, finer),
    middle,
    ...termsOf({ fromMs: middle.toMs, toMs }, finer),
  ];
  return finer.length > 0 && rowsIn(without) <= rowsIn(around) ? without : around;
}

export const iso = (timeMs: number): string => new Date(timeMs).toISOString();

/** Of each of its rows. */
export function startsOf({ grain, fromMs, toMs }: Span): string[] {
  return Array.from({ length: (toMs - fromMs) / GRAIN_MS[grain] }, (_, row) =>
    iso(fromMs + row * GRAIN_MS[grain]),
  );
}
