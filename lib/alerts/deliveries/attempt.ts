import type { Attempt } from "@/lib/contracts/channels";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import { db } from "@/lib/stores/postgres";
import type { Courier } from "./courier";

const PAUSES_MS = [
  ...[2, 5, 15].map((seconds) => seconds * SECOND_MS),
  ...[1, 5, 30].map((minutes) => minutes * MINUTE_MS),
  ...[2, 6, 15].map((hours) => hours * HOUR_MS),
];
export const MOST_TRIES = PAUSES_MS.length + 1;
const MOST_ATTEMPTS_KEPT = 50;

/** Takes the lane's next delivery for longer than an attempt lasts. If this process dies, it comes due again. */
async function take(lane: string): Promise<string | undefined> {
  const [taken] = await db().$queryRaw<{ id: string }[]>`
    UPDATE deliveries SET due_at = now() + interval '20 seconds' + CASE kind WHEN 'mail' THEN interval '40 seconds' ELSE '0' END
    WHERE id = (
      SELECT id FROM deliveries WHERE lane = ${lane} AND due_at <= now() ORDER BY due_at, serial LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id`;
  return taken?.id;
}

/** Makes one attempt at the lane's next delivery, and says whether there was one. */
export async function attemptNext(lane: string, courier: Courier, stopping: AbortSignal): Promise<boolean> {
  const id = await take(lane);
  if (!id) return false;
  const parcel = await db().delivery.findUniqueOrThrow({
    where: { id },
    include: { alert: true, channel: true },
  });
  const startMs = Date.now();
  const { status, error, final } = await courier.send(parcel);
  const attempt: Attempt = {
    at: new Date(startMs).toISOString(),
    durationMs: Date.now() - startMs,
    status,
    error,
  };
  if (error && status === null && stopping.aborted) {
    await db().delivery.update({ where: { id }, data: { dueAt: new Date() } });
    return false;
  }
  const triesLeft = error && !final ? parcel.triesLeft - 1 : 0;
  await db().delivery.updateMany({
    where: { id, status: "pending" },
    data: {
      status: triesLeft > 0 ? "pending" : error ? "failed" : "delivered",
      triesLeft,
      dueAt: triesLeft > 0 ? new Date(Date.now() + PAUSES_MS.at(-triesLeft)!) : null,
      attempts: [...(parcel.attempts as Attempt[]), attempt].slice(-MOST_ATTEMPTS_KEPT),
    },
  });
  return true;
}
