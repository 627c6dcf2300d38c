import { DAY_MS } from "@/lib/core/time";
import { db } from "@/lib/stores/postgres";

const ALERTS_KEPT_MS = 90 * DAY_MS;
const DELIVERIES_KEPT_MS = 30 * DAY_MS;

/** An episode stays for as long as it lasts, and until its end has been delivered. */
export async function pruneAlerts(): Promise<void> {
  const old = { lt: new Date(Date.now() - ALERTS_KEPT_MS) };
  await db().delivery.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - DELIVERIES_KEPT_MS) } } });
  await db().alert.deleteMany({ where: { firedAt: old, OR: [{ lasts: false }, { resolvedAt: old }] } });
}
