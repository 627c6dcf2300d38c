import { isDeepStrictEqual } from "node:util";
import type { PriceSheet, Schedule } from "@/lib/contracts/documents";
import type { CachePrice } from "@/lib/contracts/sheets";
import { MAX_SCHEDULED, type CatalogueSource, type RouteName, type Version } from "@/lib/contracts/versions";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { DAY_MS } from "@/lib/core/time";
import { defaultedIn } from "@/lib/pricing/sheets";

const MAX_YEARS_AHEAD = 10;

/** Where a sheet came from. Empty for one that was typed in whole. */
export interface Origin {
  catalogue?: CatalogueSource;
  /** With these, the catalogue gave only their ratios. */
  filled?: CachePrice[];
  follows?: RouteName;
}

export interface Step {
  /** Zero for the one in force. */
  fromMs: number;
  sheet: PriceSheet | null;
  origin: Origin;
}

export interface StoredStep extends Step {
  id: number;
  effectiveFrom: Date;
}

/** The prices of one route, or the rates of one model or exception: any in force, then those to come. */
export type Timeline = Step[];

const NO_PRICE: Step = { fromMs: 0, sheet: null, origin: {} };

export function sameRoute(a: RouteName | undefined, b: RouteName | undefined): boolean {
  return a?.provider === b?.provider && a?.model === b?.model;
}

export function sameStep(a: Step, b: Step): boolean {
  return (
    a.fromMs === b.fromMs &&
    isDeepStrictEqual(a.sheet, b.sheet) &&
    sameRoute(a.origin.follows, b.origin.follows)
  );
}

export function isFromCatalogue({ origin }: Step): boolean {
  return origin.catalogue !== undefined && origin.filled === undefined;
}

export function stepAt(timeline: Timeline, timeMs: number): Step {
  return timeline.findLast((step) => step.fromMs <= timeMs) ?? NO_PRICE;
}

/** With a step in force, if only one without a price. */
export function fromNow(timeline: Timeline): Timeline {
  return [stepAt(timeline, 0), ...scheduledIn(timeline)];
}

export function scheduledIn<T extends Step>(timeline: T[]): T[] {
  return timeline.filter((step) => step.fromMs > 0);
}

/** Zero, and every time at which one of the timelines changes. */
export function changeTimes(...timelines: Timeline[]): number[] {
  return [...new Set([0, ...timelines.flat().map((step) => step.fromMs)])].sort((a, b) => a - b);
}

/** Takes the place of any step at the same time. The others stay. */
export function withStep(timeline: Timeline, step: Step): Timeline {
  const steps = [...timeline.filter(({ fromMs }) => fromMs !== step.fromMs), step];
  if (step.fromMs > 0 && scheduledIn(steps).length > Math.max(MAX_SCHEDULED, scheduledIn(timeline).length)) {
    throw new SluiceError("conflict", `At most ${MAX_SCHEDULED} changes can be scheduled. Cancel one first.`);
  }
  return steps.sort((a, b) => a.fromMs - b.fromMs);
}

/** The `fromMs` of a change that is asked for. */
export function startOf(effectiveFrom: string | null | undefined, now: Date): number {
  if (!effectiveFrom) return 0;
  const fromMs = Date.parse(effectiveFrom);
  const ahead = fromMs - now.getTime();
  if (ahead > 0 && ahead <= MAX_YEARS_AHEAD * 366 * DAY_MS) return fromMs;
  const problem =
    ahead > 0
      ? `must be within ${MAX_YEARS_AHEAD} years`
      : `must be later than now, which is ${now.toISOString()}. Leave it out for a change at once`;
  throw invalidField("effectiveFrom", problem);
}

export function notScheduled(id: number): SluiceError {
  return new SluiceError(
    "not_found",
    `No change ${id} is scheduled here. One that has begun cannot be cancelled.`,
  );
}

export function scheduleOf(timeline: StoredStep[]): Schedule {
  return timeline.map(({ id, fromMs, sheet }) => ({ id, fromMs, sheet }));
}

export function versionView({ id, effectiveFrom, sheet, origin }: StoredStep): Version {
  return {
    id,
    effectiveFrom: effectiveFrom.toISOString(),
    sheet,
    defaulted: defaultedIn(sheet),
    filled: origin.filled ?? [],
    catalogue: origin.catalogue ?? null,
    follows: origin.follows ?? null,
  };
}
