import { readPreferences } from "@/lib/catalog/preferences";
import { addMonths, monthAt, monthIn } from "@/lib/core/months";
import type { Month } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { db, type Transaction } from "@/lib/stores/postgres";

/** Whoever writes months, sums or statements takes turns. Booking never waits for it. */
export function inTurn<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
  return db().$transaction(async (tx) => {
    await lockAlone(tx, "statements");
    return work(tx);
  });
}

function calendarMonth(id: string, timeZone: string): Month {
  const { startMs, endMs } = monthIn(id, timeZone);
  const [startsAt, endsAt] = [new Date(startMs), new Date(endMs)];
  return { id, startsAt, endsAt, timeZone, closedAt: null, issuedThrough: null };
}

/** Adds the months that are missing between these times, and returns all. The caller has its turn. */
export async function coverWithMonths(tx: Transaction, fromMs: number, toMs: number): Promise<Month[]> {
  const { timeZone } = await readPreferences(tx, "accounting");
  const months = await tx.month.findMany({ orderBy: { id: "asc" } });
  const known = new Set(months);
  if (months.length === 0) months.push(calendarMonth(monthAt(fromMs, timeZone), timeZone));
  while (months[0]!.startsAt.getTime() > fromMs) {
    const { id, startsAt } = months[0]!;
    months.unshift({ ...calendarMonth(addMonths(id, -1), timeZone), endsAt: startsAt });
  }
  while (months.at(-1)!.endsAt.getTime() <= toMs) {
    const { id, endsAt } = months.at(-1)!;
    months.push({ ...calendarMonth(addMonths(id, 1), timeZone), startsAt: endsAt });
  }
  const data = months.filter((month) => !known.has(month));
  if (data.length > 0) await tx.month.createMany({ data });
  return months;
}

/** Moves the running month's end to a new accounting zone, unless either end has come: no entry changes its month. */
export async function followZone(tx: Transaction, nowMs: number): Promise<void> {
  const { timeZone } = await readPreferences(tx, "accounting");
  const last = (await coverWithMonths(tx, nowMs, nowMs)).at(-1)!;
  const { endsAt } = calendarMonth(last.id, timeZone);
  if (last.timeZone !== timeZone && endsAt.getTime() > nowMs)
    await tx.month.update({ where: { id: last.id }, data: { endsAt, timeZone } });
}

/** Without a name, the running one. One that the books have not reached is the calendar's. */
export async function readMonth(tx: Transaction, id?: string): Promise<Month> {
  const now = new Date();
  const where = id ? { id } : { startsAt: { lte: now }, endsAt: { gt: now } };
  const known = await tx.month.findFirst({ where });
  if (known) return known;
  const { timeZone } = await readPreferences(tx, "accounting");
  return calendarMonth(id ?? monthAt(now.getTime(), timeZone), timeZone);
}
