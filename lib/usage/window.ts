import { DAY_MS, HOUR_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";
import type { Period } from "./grains";

const RANGES = {
  "1h": { stepMs: MINUTE_MS, steps: 60 },
  "24h": { stepMs: HOUR_MS, steps: 24 },
  "7d": { stepMs: 6 * HOUR_MS, steps: 28 },
  "30d": { stepMs: DAY_MS, steps: 30 },
};

/** The steps of a chart in UTC, the last of which is still running. */
export function windowOf(range: keyof typeof RANGES): Period & { stepMs: number; steps: number } {
  const { stepMs, steps } = RANGES[range];
  const toMs = startOfSpan(Date.now(), stepMs) + stepMs;
  return { fromMs: toMs - steps * stepMs, toMs, stepMs, steps };
}
