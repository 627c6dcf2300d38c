import { HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import type { TopUp as TopUpRow } from "@/lib/stores/generated/client";
import { db } from "@/lib/stores/postgres";
import { orderAutomaticTopUps } from "./automatic";
import { chargeCard } from "./cards";
import { abandon, reconcile } from "./reconcile";
import { UNDECIDED } from "./rows";
import { readStripeSettings } from "./stripe";

/** It keeps one worker well inside Stripe's rate limit. */
const PER_ROUND = 4;

/** The older an order, the less often it is asked after. A charge gets time to finish before another worker's turn. */
function pauseAfter({ source, createdAt }: TopUpRow): number {
  const leastMs = source === "automatic" ? MINUTE_MS : 3 * SECOND_MS;
  return Math.min(HOUR_MS, Math.max(leastMs, (Date.now() - createdAt.getTime()) / 10));
}

async function check(row: TopUpRow): Promise<void> {
  const { count } = await db().topUp.updateMany({
    where: { id: row.id, checkAt: row.checkAt },
    data: { checkAt: new Date(Date.now() + pauseAfter(row)) },
  });
  if (count === 0) return;
  if (row.source === "checkout" && !row.sessionId) {
    if (Date.now() - row.createdAt.getTime() > HOUR_MS) await abandon(row.id, { status: "expired" });
    return;
  }
  if (row.source === "automatic" && UNDECIDED.includes(row.status)) await chargeCard(row);
  await reconcile(row.id);
}

/** Orders automatic top-ups, charges them, and asks Stripe about the top-ups that are due a check. */
export async function tendTopUps(): Promise<void> {
  const { mode, selling } = await readStripeSettings(db());
  if (!mode) return;
  if (selling) await orderAutomaticTopUps();
  const due = await db().topUp.findMany({
    where: { checkAt: { lte: new Date() } },
    orderBy: { checkAt: "asc" },
    take: PER_ROUND,
  });
  for (const outcome of await Promise.allSettled(due.map(check)))
    if (outcome.status === "rejected") throw outcome.reason;
}
