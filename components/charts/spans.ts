import { DateTime } from "luxon";
import { MINUTE_MS } from "@/lib/core/time";

/** From `from` up to, but not including, `to`. Both are ISO times. */
export interface Span {
  from: string;
  to: string;
}

interface PresetRule {
  label: string;
  from: (now: DateTime) => DateTime;
  /** Without one, the range ends now and is live. */
  to?: (now: DateTime) => DateTime;
}

// Each starts on a whole minute, hour or day, so that its first step is whole and its start holds still.
const lastHours = (hours: number): PresetRule => ({
  label: `Last ${hours} hours`,
  from: (now) => now.startOf("hour").minus({ hours: hours - 1 }),
});
const lastDays = (days: number): PresetRule => ({
  label: `Last ${days} days`,
  from: (now) => now.startOf("day").minus({ days: days - 1 }),
});

const RULES = {
  "1h": { label: "Last hour", from: (now) => now.startOf("minute").minus({ minutes: 59 }) },
  "24h": lastHours(24),
  "7d": lastDays(7),
  "30d": lastDays(30),
  "90d": lastDays(90),
  today: { label: "Today", from: (now) => now.startOf("day") },
  month: { label: "This month", from: (now) => now.startOf("month") },
  "last-month": {
    label: "Last month",
    from: (now) => now.startOf("month").minus({ months: 1 }),
    to: (now) => now.startOf("month"),
  },
  all: { label: "Any time", from: () => DateTime.utc(2000) },
} satisfies Record<string, PresetRule>;

export type Preset = keyof typeof RULES;
export const PRESETS: Record<Preset, PresetRule> = RULES;

export function presetSpan(preset: Preset, tz: string, nowMs: number): Span {
  const now = DateTime.fromMillis(nowMs, { zone: tz });
  const { from, to } = PRESETS[preset];
  return {
    from: from(now).toJSDate().toISOString(),
    to: to?.(now).toJSDate().toISOString() ?? liveEnd(nowMs),
  };
}

/** The end of the running minute, so that a browser whose clock is a little slow misses no call. */
export function liveEnd(nowMs: number): string {
  return DateTime.fromMillis(nowMs).startOf("minute").plus({ minutes: 1 }).toJSDate().toISOString();
}

/** "Jan 2, 14:00 – 15:00", "Jan 2" or "Jan 2 – Jan 8". Without `to`, "Since Jan 2". */
export function formatSpan({ from, to }: { from: string; to?: string }, tz: string): string {
  const read = (time: string): DateTime => DateTime.fromISO(time, { zone: tz, locale: "en-US" });
  const isMidnight = (time: DateTime): boolean => time.equals(time.startOf("day"));
  const day = (time: DateTime): string =>
    time.toFormat(time.hasSame(DateTime.now(), "year") ? "LLL d" : "LLL d, y");
  const minute = (time: DateTime): string => `${day(time)}, ${time.toFormat("HH:mm")}`;
  const start = read(from);
  if (!to) return `Since ${isMidnight(start) ? day(start) : minute(start)}`;
  const end = read(to);
  const last = end.minus(1);
  const oneDay = start.hasSame(last, "day");
  if (isMidnight(start) && isMidnight(end)) return oneDay ? day(start) : `${day(start)} – ${day(last)}`;
  return `${minute(start)} – ${oneDay ? end.toFormat("HH:mm") : minute(end)}`;
}

/** The span that ends where this one starts, and is as long as the part of it that has passed. */
export function spanBefore({ from, to }: Span, nowMs: number): Span {
  const passedMs = Math.max(MINUTE_MS, Math.min(Date.parse(to), nowMs) - Date.parse(from));
  return { from: new Date(Date.parse(from) - passedMs).toISOString(), to: from };
}
