import { raise, resolve, type AlertName } from "@/lib/alerts/notify";
import { readPreferences } from "@/lib/catalog/preferences";
import { DOLLARS } from "@/lib/core/amounts";
import { abs, formatDecimal } from "@/lib/core/money";
import { lockAlone } from "@/lib/stores/locks";
import { db, type Transaction } from "@/lib/stores/postgres";
import { statusOf, type StoredBill } from "./days";

/** Long enough for a quarter's bill that is uploaded a month after it. */
const WATCHED_DAYS = 125;

const keyOf = ({ provider, day }: StoredBill): string => `${provider}/${day}`;

/** Taken by whatever changes bills or judges them, so that no alert is raised on a stale view. */
export function lockBills(tx: Transaction): Promise<void> {
  return lockAlone(tx, "bills");
}

async function readDiffering(tx: Transaction): Promise<(StoredBill & { billed: bigint; booked: bigint })[]> {
  const tolerance = await readPreferences(tx, "bill-tolerance");
  const rows = await tx.$queryRaw<(StoredBill & { billed: string; booked: string })[]>`
    SELECT day::text, provider, origin, read_at AS "readAt", billed::text,
      (SELECT coalesce(sum(cost), 0)::text FROM provider_costs AS costs
       WHERE (costs.day, costs.provider) = (bills.day, bills.provider)) AS booked
    FROM bills JOIN providers ON providers.id = provider
    WHERE day >= current_date - ${WATCHED_DAYS}::int ORDER BY bills.day`;
  return rows
    .map((row) => ({ ...row, billed: BigInt(row.billed), booked: BigInt(row.booked) }))
    .filter((row) => statusOf(row, row.billed, row.booked, tolerance) === "differs");
}

/** Only a provider's latest differing day raises an alert, so that a month's bill is not thirty of them. */
export async function judgeBills(tx: Transaction): Promise<void> {
  await lockBills(tx);
  const differing = await readDiffering(tx);
  const latest = new Map(differing.map((day) => [day.provider, day]));
  await raise(
    tx,
    [...latest.values()].map((bill) => {
      const { provider, day, billed, booked } = bill;
      const others = differing.filter((each) => each.provider === provider).length - 1;
      return {
        kind: "bill_differs",
        key: keyOf(bill),
        audience: "operator",
        title: `${provider} billed ${DOLLARS.brief(abs(billed - booked))} ${billed > booked ? "more" : "less"} than was booked for ${day}`,
        text: `It billed ${DOLLARS.brief(billed)}, and Sluice booked ${DOLLARS.brief(booked)}.${others ? ` Earlier days that differ too: ${others}.` : ""}`,
        path: `/bills/${provider}/${day}`,
        facts: { provider, date: day, billed: formatDecimal(billed), booked: formatDecimal(booked) },
      };
    }),
  );
  const ended = await tx.$queryRaw<AlertName[]>`
    SELECT kind, key FROM alerts WHERE lasts AND resolved_at IS NULL AND (
      (kind = 'bill_differs' AND key <> ALL (${differing.map(keyOf)}::text[])) OR
      (kind = 'bill_pull_failing' AND key NOT IN (SELECT provider_id FROM bill_sources WHERE failure IS NOT NULL)))`;
  await resolve(tx, ended);
}

/** A call that is booked late changes its day. */
export function judgeBillsAgain(): Promise<void> {
  return db().$transaction(judgeBills);
}
