import { DateTime, type DurationLike } from "luxon";
import { MOST_EXPLAINED_DAYS, type ExplanationQuery } from "@/lib/contracts/explain";
import { SluiceError } from "@/lib/core/errors";
import { DAY_MS, HOUR_MS } from "@/lib/core/time";
import { iso, roundDown, roundUp, type Period } from "@/lib/usage/grains";
import { timelineOf } from "@/lib/usage/timeline";

export interface Pair<T> {
  before: T;
  now: T;
}
export const SIDES = ["before", "now"] as const;

export function mapPair<T, U>({ before, now }: Pair<T>, map: (side: T) => U): Pair<U> {
  return { before: map(before), now: map(now) };
}

export interface Periods extends Pair<Period> {
  zone: string;
}

/** Whole months and days go back by the calendar, and so do those that are still running. */
function lengthOf(from: DateTime, to: DateTime, running: boolean): DurationLike {
  const isWhole = (unit: "month" | "day"): boolean =>
    from.equals(from.startOf(unit)) && (running || to.equals(to.startOf(unit)));
  const count = (unit: "months" | "days"): number => Math.ceil(to.diff(from, unit).get(unit));
  // On the first of a month, "today" is more likely meant than "this month".
  if (isWhole("month") && count("days") > 1) return { months: count("months") };
  if (isWhole("day")) return { days: count("days") };
  return to.toMillis() - from.toMillis();
}

function refuse(field: string, problem: string): never {
  throw new SluiceError("invalid_request", problem, field);
}

/** A period that is still running is compared with just as much of the earlier one. */
export function periodsOf(query: ExplanationQuery): Periods {
  const { against } = query;
  const zone = query.timeZone.toLowerCase();
  const at = (timeMs: number): DateTime => DateTime.fromMillis(timeMs, { zone });
  const asked = timelineOf(query);
  const now = { fromMs: asked.fromMs, toMs: Math.min(asked.toMs, roundUp(Date.now() + 1)) };
  if (now.fromMs >= now.toMs) refuse("from", "from must not be in the future.");
  if (now.toMs - now.fromMs > MOST_EXPLAINED_DAYS * DAY_MS + HOUR_MS)
    refuse("from", `At most ${MOST_EXPLAINED_DAYS} days can be explained at once.`);

  const back =
    against === "previous"
      ? lengthOf(at(asked.fromMs), at(asked.toMs), !!query.from && !query.to)
      : { [against]: 1 };
  const [fromMs, toMs] = [now.fromMs, now.toMs].map((timeMs) => at(timeMs).minus(back).toMillis());
  if (against !== "previous" && toMs! > now.fromMs)
    refuse(
      "against",
      `The period is longer than a ${against}, so it would overlap the one a ${against} earlier.`,
    );
  // March 29 to 31 all fall on February 28, where a month earlier would have no length.
  const endMs = toMs! > fromMs! ? toMs! : fromMs! + now.toMs - now.fromMs;
  return { zone, now, before: { fromMs: roundDown(fromMs!), toMs: Math.min(roundUp(endMs), now.fromMs) } };
}

export function spanOf({ fromMs, toMs }: Period): { from: string; to: string } {
  return { from: iso(fromMs), to: iso(toMs) };
}
