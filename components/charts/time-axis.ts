import { DateTime } from "luxon";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/core/time";

const MAX_TICKS = 8;
const MONTH_MS = 28 * DAY_MS;
const ROUND_GAPS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 4, 7, 14].map((days) => days * DAY_MS),
];

const read = (time: string, zone?: string): DateTime => DateTime.fromISO(time, { zone, locale: "en-US" });

/** "Sat, Jan 2, 14:00 – 15:00 EST", "Sat, Jan 2" or "Jan 4 – Jan 10, 2027". */
export function stepLabel(step: { start: string; end?: string }, stepMs: number, zone?: string): string {
  const start = read(step.start, zone);
  const end = step.end ? read(step.end, zone) : start.plus(stepMs);
  if (stepMs < DAY_MS) return `${start.toFormat("ccc, LLL d, HH:mm")} – ${end.toFormat("HH:mm ZZZZ")}`;
  if (stepMs === DAY_MS) return start.toFormat("ccc, LLL d");
  return `${start.toFormat("LLL d")} – ${end.minus(1).toFormat("LLL d, y")}`;
}

/** Ticks on round times of the zone's own clock, so that they hold still while a live chart moves on. */
export function timeTicks(
  starts: string[],
  stepMs: number,
  zone?: string,
): { ticks: string[]; tickFormatter: (start: string) => string } {
  const every = Math.ceil(starts.length / MAX_TICKS);
  const gap = ROUND_GAPS.find((each) => each >= every * stepMs && each % stepMs === 0);
  const tickFormatter = (start: string): string => {
    const time = read(start, zone);
    if (stepMs >= MONTH_MS) return time.toFormat("LLL y");
    return time.toFormat(stepMs >= DAY_MS || (time.hour === 0 && time.minute === 0) ? "LLL d" : "HH:mm");
  };
  if (!gap || stepMs > DAY_MS)
    return { ticks: starts.filter((_, index) => index % every === 0), tickFormatter };
  const isRound = (start: string): boolean => {
    const time = read(start, zone);
    return (time.toMillis() + time.offset * MINUTE_MS) % gap === 0;
  };
  return { ticks: starts.filter(isRound), tickFormatter };
}
