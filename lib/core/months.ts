import { DateTime } from "luxon";
import type { Period } from "./periods";

// A month is named as in "2030-01", so names sort as months do.

export function monthAt(timeMs: number, zone: string): string {
  return DateTime.fromMillis(timeMs, { zone }).toFormat("yyyy-MM");
}

export function addMonths(month: string, months: number): string {
  return DateTime.fromISO(month, { zone: "UTC" }).plus({ months }).toFormat("yyyy-MM");
}

export function monthIn(month: string, zone: string): Period {
  const startOf = (name: string): number => DateTime.fromISO(name, { zone }).toMillis();
  return { startMs: startOf(month), endMs: startOf(addMonths(month, 1)) };
}

/** "January 2030". */
export function formatMonth(month: string): string {
  return DateTime.fromISO(month, { zone: "UTC", locale: "en-US" }).toFormat("LLLL yyyy");
}

/** "Jan 1, 2030, 00:00". */
export function formatMomentIn(time: string, zone: string): string {
  return DateTime.fromISO(time, { zone, locale: "en-US" }).toFormat("LLL d, yyyy, HH:mm");
}
