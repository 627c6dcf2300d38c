import type { Replay, ReplayQuery } from "@/lib/contracts/quotas";
import { BUCKET_NAMES, type BucketName } from "@/lib/core/limits";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import type { Traffic, TrafficMinute } from "@/lib/usage/traffic";

const SECONDS = MINUTE_MS / SECOND_MS;
const MEASURES: (keyof Traffic)[] = ["requests", "input", "output"];

/** Counts in units of which `limit` drain each second, so that every figure is whole. */
interface Bucket {
  name: BucketName;
  measure: keyof Traffic;
  limit: number;
  periodSeconds: number;
  used: number;
  /** What one call of the current minute takes. */
  size: number;
  heldUp: number;
}

function bucketsOf(limits: ReplayQuery): Bucket[] {
  return BUCKET_NAMES.flatMap((name, index) => {
    const limit = limits[name];
    const periodSeconds = (index < MEASURES.length ? MINUTE_MS : DAY_MS) / SECOND_MS;
    const measure = MEASURES[index % MEASURES.length]!;
    return limit ? { name, measure, limit, periodSeconds, used: 0, size: 0, heldUp: 0 } : [];
  });
}

/** How many more calls fit, if each may wait `waitMs`. */
function room({ limit, periodSeconds, used, size }: Bucket, waitMs: number): number {
  const capacity = limit * periodSeconds;
  const free = capacity + Math.floor((limit * waitMs) / SECOND_MS) - used;
  if (size > capacity || free < 0) return 0;
  return size === 0 ? Infinity : Math.floor(free / size);
}

/** Calls that come in the same second. One that waits has its tokens set aside, so later ones queue behind it. */
function arrive(buckets: Bucket[], calls: number, maxWaitMs: number, replay: Replay): void {
  let [atOnce, admitted] = [calls, calls];
  let tightest: Bucket | undefined;
  for (const bucket of buckets) {
    const fitting = room(bucket, 0);
    if (fitting >= calls) continue;
    if (fitting < atOnce) [atOnce, tightest] = [fitting, bucket];
    admitted = Math.min(admitted, room(bucket, maxWaitMs));
  }
  for (const bucket of buckets) {
    bucket.used += admitted * bucket.size;
    if (admitted === atOnce) continue;
    const waitMs = Math.ceil(
      ((bucket.used - bucket.limit * bucket.periodSeconds) * SECOND_MS) / bucket.limit,
    );
    replay.longestWaitMs = Math.max(replay.longestWaitMs, waitMs);
  }
  if (tightest) tightest.heldUp += calls - atOnce;
  replay.delayed += admitted - atOnce;
  replay.refused += calls - admitted;
}

/** Sends each minute's calls through empty buckets, evenly spread and all of the minute's average size. */
export function replayMinutes(minutes: TrafficMinute[], limits: ReplayQuery): Replay {
  const buckets = bucketsOf(limits);
  const replay: Replay = { calls: 0, delayed: 0, refused: 0, longestWaitMs: 0, tightest: null };
  let clock = 0;
  for (const minute of minutes.filter(({ requests }) => requests > 0)) {
    replay.calls += minute.requests;
    for (const bucket of buckets) {
      bucket.size = Math.round(minute[bucket.measure] / minute.requests) * bucket.periodSeconds;
    }
    const callsBefore = (second: number): number => Math.ceil((minute.requests * second) / SECONDS);
    for (let second = 0; second < SECONDS; second++) {
      const calls = callsBefore(second + 1) - callsBefore(second);
      if (calls === 0) continue;
      const now = minute.minuteMs / SECOND_MS + second;
      for (const bucket of buckets) bucket.used = Math.max(0, bucket.used - (now - clock) * bucket.limit);
      clock = now;
      arrive(buckets, calls, limits.maxWaitMs, replay);
    }
  }
  const [tightest] = buckets.filter(({ heldUp }) => heldUp > 0).sort((a, b) => b.heldUp - a.heldUp);
  return { ...replay, tightest: tightest?.name ?? null };
}
