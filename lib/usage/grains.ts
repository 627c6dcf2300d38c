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
