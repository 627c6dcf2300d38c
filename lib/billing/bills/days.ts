import { readPreferences } from "@/lib/catalog/preferences";
import type { BillDetail, BillStatus, BillTolerance, ComparedLine } from "@/lib/contracts/bills";
import { BILL_CLASSES } from "@/lib/core/bills";
import { abs, formatDecimal, ONE, parseDecimal, sumOf, toJson, type Nanos } from "@/lib/core/money";
import { DAY_MS, HOUR_MS } from "@/lib/core/time";
import type { Statements } from "@/lib/stores/postgres";
import { readProviderCosts, type ProviderCost } from "@/lib/usage/provider-costs";
import { CENT, explainGaps } from "./explain";
import type { BillLine } from "./lines";
import { matchDay, type Match } from "./match";

export interface Days {
  from: string;
  /** The last day that counts. */
  to: string;
  provider?: string;
}

export interface StoredBill {
  day: string;
  provider: string;
  origin: "upload" | "pull";
  readAt: Date;
}

/** How long after a day's end a vendor's reports may still lack its last calls. */
const REPORTING_LAG_MS = 6 * HOUR_MS;
const CLASS_ORDER = Object.keys(BILL_CLASSES);

export function statusOf(
  bill: StoredBill,
  billed: Nanos,
  booked: Nanos,
  tolerance: BillTolerance,
): BillStatus {
  const gap = abs(billed - booked);
  const allowed =
    gap <= parseDecimal(tolerance.amount) || gap * 100n * ONE <= booked * parseDecimal(tolerance.percent);
  if (gap < CENT) return "agrees";
  // A bill that was read early may yet grow, but what it has already is owed.
  const finalMs = Date.parse(bill.day) + DAY_MS + (bill.origin === "pull" ? REPORTING_LAG_MS : 0);
  if (billed < booked && bill.readAt.getTime() < finalMs) return "open";
  return allowed ? "tolerated" : "differs";
}

/** A pull leaves alone a finished day that somebody uploaded, and whatever a later pull has stored. */
export async function storeBills(
  tx: Statements,
  { provider, origin, readAt }: Omit<StoredBill, "day">,
  days: Map<string, BillLine[]>,
): Promise<void> {
  const rows = [...days].map(([day, lines]) => ({
    day,
    lines,
    billed: sumOf(lines, ({ amount }) => amount),
  }));
  await tx.$executeRaw`
    INSERT INTO bills AS kept (day, provider, origin, billed, lines, read_at)
    SELECT day, ${provider}, ${origin}, billed, lines, ${readAt}::timestamptz
    FROM json_to_recordset(${toJson(rows)}::json) AS bill(day date, billed numeric, lines jsonb)
    ON CONFLICT (day, provider) DO UPDATE
    SET origin = excluded.origin, billed = excluded.billed, lines = excluded.lines, read_at = excluded.read_at
    WHERE excluded.origin = 'upload'
      OR (kept.read_at <= excluded.read_at AND (kept.origin = 'pull' OR kept.read_at < kept.day + 1))`;
}

type Bill = StoredBill & { lines: BillLine[] };

async function readBills(tx: Statements, { from, to, provider }: Days): Promise<Bill[]> {
  const rows = await tx.$queryRaw<
    (StoredBill & { lines: (Omit<BillLine, "amount"> & { amount: string })[] })[]
  >`
    SELECT day::text, provider, origin, read_at AS "readAt", lines FROM bills
    WHERE day BETWEEN ${from}::date AND ${to}::date AND provider = coalesce(${provider ?? null}::text, provider)`;
  return rows.map((row) => ({
    ...row,
    lines: row.lines.map((line) => ({ ...line, amount: BigInt(line.amount) })),
  }));
}

function linesOf({ name, models, pairs }: Match): ComparedLine[] {
  return [...pairs.values()]
    .sort((a, b) => CLASS_ORDER.indexOf(a.class) - CLASS_ORDER.indexOf(b.class))
    .map((pair) => ({
      providerModel: name || null,
      models: [...models].sort(),
      class: pair.class || null,
      billed: formatDecimal(pair.billed),
      booked: formatDecimal(pair.booked),
      difference: formatDecimal(pair.billed - pair.booked),
      billedTokens: pair.billedTokens,
      bookedTokens: pair.lowest === null ? null : pair.bookedTokens,
    }));
}

interface Sides {
  provider: string;
  day: string;
  bill?: Bill;
  costs: ProviderCost[];
}

export function compareDay({ provider, day, bill, costs }: Sides, tolerance: BillTolerance): BillDetail {
  const matches = matchDay(bill?.lines ?? [], costs);
  const booked = sumOf(costs, ({ cost }) => cost);
  const ours = { provider, date: day, booked: formatDecimal(booked), lines: matches.flatMap(linesOf) };
  if (!bill)
    return {
      ...ours,
      billed: null,
      difference: null,
      status: "missing",
      origin: null,
      readAt: null,
      causes: [],
    };
  const billed = sumOf(bill.lines, ({ amount }) => amount);
  return {
    ...ours,
    billed: formatDecimal(billed),
    difference: formatDecimal(billed - booked),
    status: statusOf(bill, billed, booked, tolerance),
    origin: bill.origin,
    readAt: bill.readAt.toISOString(),
    causes: explainGaps(matches),
  };
}

/** Each day that has a bill or a cost, oldest first. Nothing is kept of a comparison, so late calls show at once. */
export async function compareDays(tx: Statements, days: Days): Promise<BillDetail[]> {
  const tolerance = await readPreferences(tx, "bill-tolerance");
  const all = new Map<string, Sides>();
  function sidesOf({ day, provider }: Pick<Sides, "day" | "provider">): Sides {
    const key = `${day} ${provider}`;
    return all.get(key) ?? all.set(key, { day, provider, costs: [] }).get(key)!;
  }
  for (const bill of await readBills(tx, days)) sidesOf(bill).bill = bill;
  for (const cost of await readProviderCosts(tx, days)) sidesOf(cost).costs.push(cost);
  return [...all.keys()].sort().map((key) => compareDay(all.get(key)!, tolerance));
}
