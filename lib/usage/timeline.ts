import { DateTime, Duration } from "luxon";
import type { PeriodQuery, UsageRange, UsageReport } from "@/lib/contracts/usage";
import { SluiceError } from "@/lib/core/errors";
import { GRAIN_MS, finestGrainAt, roundDown, roundUp, type Period } from "./grains";

type Step = UsageReport["step"];

export interface Timeline extends Period {
  step: Step;
  stepMs: number;
  /** Oldest first, without gaps. */
  points: Period[];
}

const RANGES: Record<UsageRange, Step> = {
  "1h": { unit: "minute", count: 60 },
  "24h": { unit: "hour", count: 24 },
  "7d": { unit: "day", count: 7 },
  "30d": { unit: "day", count: 30 },
  "90d": { unit: "day", count: 90 },
};

const STEPS: Step[] = [
  ...[1, 5, 15].map((count) => ({ unit: "minute" as const, count })),
  ...[1, 3, 6].map((count) => ({ unit: "hour" as const, count })),
  ...(["day", "week", "month", "year"] as const).map((unit) => ({ unit, count: 1 })),
];

/** Two months by the day. */
const MOST_STEPS = 63;

function lengthOf({ unit, count }: Step): number {
  return Duration.fromObject({ [unit]: count }).toMillis();
}

function stepFor({ fromMs, toMs }: Period): Step {
  const shortestMs = Math.max(GRAIN_MS[finestGrainAt(fromMs)], (toMs - fromMs) / MOST_STEPS);
  return STEPS.find((step) => lengthOf(step) >= shortestMs) ?? STEPS.at(-1)!;
}

/** Where steps begin on the zone's clock and calendar, without end, from before `from`. */
function* startsOfSteps(from: DateTime, { unit, count }: Step): Generator<number, never> {
  if (unit === "minute" || (unit === "hour" && count === 1)) {
    const stepMs = lengthOf({ unit, count });
    for (let startMs = from.startOf("hour").toMillis(); ; startMs += stepMs) yield startMs;
  }
  for (let ahead = 0; ; ahead++) {
    const whole = unit === "hour" ? "day" : unit;
    const start = from.plus({ [whole]: ahead }).startOf(whole);
    yield start.toMillis();
    if (unit === "hour")
      for (let hour = count; hour < 24; hour += count) yield start.set({ hour }).toMillis();
  }
}

function periodOf({ range, from, to }: PeriodQuery, now: DateTime): Period {
  const { unit, count } = RANGES[range];
  if (!from && !to) {
    const first = now.minus({ [unit]: count - 1 }).startOf(unit);
    return { fromMs: first.toMillis(), toMs: now.endOf(unit).toMillis() + 1 };
  }
  const toMs = to ? Date.parse(to) : now.toMillis() + 1;
  const fromMs = from ? Date.parse(from) : toMs - lengthOf({ unit, count });
  if (fromMs >= toMs)
    throw new SluiceError("invalid_request", `from must be before ${to ? "to" : "now"}.`, "from");
  return { fromMs: roundDown(fromMs), toMs: roundUp(toMs) };
}

/** The first and last points may be shorter than a step. */
export function timelineOf(query: PeriodQuery): Timeline {
  // Luxon remembers every spelling of a zone's name.
  const zone = query.timeZone.toLowerCase();
  const now = DateTime.fromMillis(Date.now(), { zone });
  const { fromMs, toMs } = periodOf(query, now);
  const step = stepFor({ fromMs, toMs });
  // A range that ends now has no points that are still to begin.
  const lastStartMs = query.to ? toMs - 1 : now.toMillis();
  const edges = [fromMs];
  for (const startMs of startsOfSteps(DateTime.fromMillis(fromMs, { zone }), step)) {
    if (startMs > edges.at(-1)!) edges.push(Math.min(startMs, toMs));
    if (startMs > lastStartMs) break;
  }
  const points = edges.slice(1).map((endMs, point) => ({ fromMs: edges[point]!, toMs: endMs }));
  return { fromMs, toMs: edges.at(-1)!, step, stepMs: lengthOf(step), points };
}
