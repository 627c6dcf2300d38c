import type { EntryKind } from "@/lib/core/entries";
import { firstCallIdAt, timeOfCall } from "@/lib/core/ids";
import type { Nanos } from "@/lib/core/money";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { requireKept } from "@/lib/usage/retired";

/** Some of one tenant's calls: those named, or all that began from `fromMs` until just before `toMs`. */
export type CallSet = { ids: string[] } | { fromMs: number; toMs: number };

export const ADJUSTMENT_KINDS = ["refund", "correction_credit", "correction_charge"] satisfies EntryKind[];

export interface Standing {
  calls: number;
  charged: Nanos;
  /** What corrections have added, less what they gave back. */
  corrected: Nanos;
  refunded: Nanos;
  /** The net charge, which is the most that can still be given back. */
  standing: Nanos;
}

/** The condition that a column `id` is in the set. */
export function isAmong(calls: CallSet): Prisma.Sql {
  return "ids" in calls
    ? Prisma.sql`id = ANY (${calls.ids}::uuid[])`
    : Prisma.sql`id >= ${firstCallIdAt(calls.fromMs)}::uuid AND id < ${firstCallIdAt(calls.toMs)}::uuid`;
}

/** Refuses a set that reaches into retired calls, of which any sum would be too small. */
export function requireCalls(tx: Transaction, calls: CallSet): Promise<void> {
  const times = "ids" in calls ? calls.ids.map(timeOfCall) : [calls.fromMs];
  return requireKept(
    tx,
    times.reduce((a, b) => Math.min(a, b), Infinity),
  );
}

/** Selects `id`, `entry_seq`, `kind`, `source` and the signed `amount` of each change to one of these calls. */
export function adjustmentsOf(tenantId: string, calls: CallSet): Prisma.Sql {
  const overlaps =
    "ids" in calls
      ? Prisma.sql`EXISTS (SELECT FROM unnest(${calls.ids}::uuid[]) AS named WHERE named BETWEEN first_call AND last_call)`
      : Prisma.sql`last_call >= ${firstCallIdAt(calls.fromMs)}::uuid AND first_call < ${firstCallIdAt(calls.toMs)}::uuid`;
  return Prisma.sql`
    SELECT id, entry_seq, kind, source, amount
    FROM (SELECT * FROM adjustments WHERE tenant_id = ${tenantId} AND ${overlaps} OFFSET 0) AS near,
      unnest(call_ids, amounts) AS adjusted(id, amount)
    WHERE ${isAmong(calls)}`;
}

/** The net charge of these calls. It stays true for as long as the caller has the account locked. */
export async function readStanding(tx: Transaction, tenantId: string, calls: CallSet): Promise<Standing> {
  await requireCalls(tx, calls);
  const [sums] = await tx.$queryRaw<[Omit<Standing, "standing">]>`
    SELECT * FROM
      (SELECT count(*)::int AS calls, coalesce(sum(charge), 0)::bigint AS charged
        FROM calls WHERE tenant_id = ${tenantId} AND ${isAmong(calls)}) AS booked,
      (SELECT coalesce(sum(amount) FILTER (WHERE kind <> 'refund'), 0)::bigint AS corrected,
          coalesce(-sum(amount) FILTER (WHERE kind = 'refund'), 0)::bigint AS refunded
        FROM (${adjustmentsOf(tenantId, calls)}) AS changes) AS adjusted`;
  return { ...sums, standing: sums.charged + sums.corrected - sums.refunded };
}
