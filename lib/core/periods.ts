import { LRUCache } from "lru-cache";
import { DateTime } from "luxon";

export const PERIODS = ["day", "week", "month"] as const;
export type PeriodKind = (typeof PERIODS)[number];

export interface Period {
  startMs: number;
  /** The start of the next. */
  endMs: number;
}

/** Working out a zone's offset takes far longer than a call may. */
const latest = new LRUCache<string, Period>({ max: 2000 });

/** The calendar's day, week (from Monday) or month that holds `timeMs`. */
export function periodAt(kind: PeriodKind, timeZone: string, timeMs: number): Period {
  const known = latest.get(kind + timeZone);
  if (known && timeMs >= known.startMs && timeMs < known.endMs) return known;
  const start = DateTime.fromMillis(timeMs, { zone: timeZone }).startOf(kind);
  const period = {
    startMs: start.toMillis(),
    endMs: start
      .plus({ [kind]: 1 })
      .startOf(kind)
      .toMillis(),
  };
  latest.set(kind + timeZone, period);
  return period;
}
