import { HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/core/time";

// Time left goes by the latest pace. The average since the start would count pauses and waits at providers.

const WINDOW_MS = MINUTE_MS;
const LEAST_SPAN_MS = 3 * SECOND_MS;

interface Reading {
  atMs: number;
  ended: number;
}

export function withReading(readings: Reading[], latest: Reading): Reading[] {
  return [...readings.filter(({ atMs }) => latest.atMs - atMs <= WINDOW_MS), latest];
}

/** Null until there is a pace, and Infinity while nothing moves. */
export function msLeft(readings: Reading[], lines: number): number | null {
  const [first, last] = [readings[0]!, readings.at(-1)!];
  const spanMs = last.atMs - first.atMs;
  if (last.ended >= lines) return 0;
  return spanMs < LEAST_SPAN_MS ? null : ((lines - last.ended) * spanMs) / (last.ended - first.ended);
}

export function formatTimeLeft(ms: number): string {
  if (ms < MINUTE_MS) return "Under a minute";
  return ms < 2 * HOUR_MS ? `About ${Math.round(ms / MINUTE_MS)} min` : `About ${Math.round(ms / HOUR_MS)} h`;
}
