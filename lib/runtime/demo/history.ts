import { bookCalls } from "@/lib/booking/book";
import { tenantDocument } from "@/lib/contracts/documents";
import { timeOfCall } from "@/lib/core/ids";
import type { Nanos } from "@/lib/core/money";
import { DAY_MS, HOUR_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";
import { markPending } from "@/lib/publishing/outbox";
import { db } from "@/lib/stores/postgres";
import { recordRefusals } from "@/lib/usage/refusals";
import { inThePast, type SetClock } from "./clock";
import { keepInCredit, renewAndExpire } from "./credit";
import { Dice } from "./dice";
import { readCallers, settle } from "./settle";
import { HISTORY_DAYS, type Stage } from "./stage";
import { reshape, STORIES } from "./stories/all";
import type { Refusals } from "./story";
import { callsPerHour, planCall, type PlannedCall } from "./traffic";

/** An hour is seeded by its start, so it comes out the same however the history is cut into spans. */
function planSpan(
  stage: Stage,
  fromMs: number,
  toMs: number,
): { calls: PlannedCall[]; refusals: Refusals[] } {
  const calls: PlannedCall[] = [];
  const refusals: Refusals[] = [];
  for (let startMs = startOfSpan(fromMs, HOUR_MS); startMs < toMs; startMs += HOUR_MS) {
    const dice = new Dice(startMs);
    const hour = { stage, startMs, dice };
    const usual = stage.tenants.flatMap((tenant) =>
      Array.from({ length: dice.count(callsPerHour(stage, tenant, startMs)) }, () =>
        planCall(tenant, startMs + dice.next() * HOUR_MS, dice),
      ),
    );
    const unusual = STORIES.flatMap((story) => story.calls?.(hour) ?? []);
    calls.push(...[...usual, ...unusual].filter((call) => reshape(stage, call, dice)));
    refusals.push(...STORIES.flatMap((story) => story.refusals?.(hour) ?? []));
  }
  const isInside = ({ timeMs }: { timeMs: number }): boolean => timeMs >= fromMs && timeMs < toMs;
  return { calls: calls.filter(isInside), refusals: refusals.filter(isInside) };
}

/** Books the traffic of a time in which nobody changed anything, a day at a time. */
async function passTime(stage: Stage, setClock: SetClock, fromMs: number, untilMs: number): Promise<void> {
  if (fromMs >= untilMs) return;
  const callers = await readCallers(stage.state.keys);
  for (let toMs; fromMs < untilMs; fromMs = toMs) {
    toMs = Math.min(untilMs, startOfSpan(fromMs, DAY_MS) + DAY_MS);
    const { calls, refusals } = planSpan(stage, fromMs, toMs);
    const settled = calls.flatMap((call) => {
      const caller = callers.get(call.tenant)?.get(call.key);
      return (caller && settle(call, caller)) ?? [];
    });
    const charges = new Map<string, Nanos>();
    for (const { tenantId, charge } of settled) {
      charges.set(tenantId, (charges.get(tenantId) ?? 0n) + BigInt(charge));
    }
    await setClock(fromMs);
    await renewAndExpire(fromMs);
    await keepInCredit(stage, charges, new Date(fromMs));
    await setClock(toMs - 1);
    await bookCalls(settled);
    await recordRefusals(
      refusals.flatMap(({ tenant: tenantId, timeMs, code, count }) => {
        const [caller] = callers.get(tenantId)?.values() ?? [];
        const minuteMs = startOfSpan(timeMs, MINUTE_MS);
        return caller ? { tenantId, minuteMs, code, count, observed: caller.observe, gatewayId: "demo" } : [];
      }),
    );
  }
}

/** Has the worker publish the balances that booking moved. */
async function catchUp(stage: Stage, setClock: SetClock, fromMs: number): Promise<void> {
  await passTime(stage, setClock, fromMs, Date.now());
  await markPending(
    db(),
    stage.tenants.map(({ id }) => tenantDocument(id)),
  );
}

export async function writeHistory(stage: Stage): Promise<void> {
  const events = STORIES.flatMap((story) => story.events?.(stage) ?? []).sort(
    (a, b) => b.daysAgo - a.daysAgo,
  );
  await inThePast(async (setClock) => {
    let nowMs = stage.timeOf(HISTORY_DAYS);
    for (const event of events) {
      await passTime(stage, setClock, nowMs, (nowMs = stage.timeOf(event.daysAgo)));
      await setClock(nowMs);
      await event.happen();
    }
    await catchUp(stage, setClock, nowMs);
  });
  await db().$executeRaw`ANALYZE`;
}

export async function fillGap(stage: Stage): Promise<void> {
  const last = await db().call.findFirstOrThrow({ orderBy: { id: "desc" }, select: { id: true } });
  const fromMs = Math.max(timeOfCall(last.id) + 1, Date.now() - HISTORY_DAYS * DAY_MS);
  await inThePast((setClock) => catchUp(stage, setClock, fromMs));
}
