import type { BudgetsInForce } from "@/lib/core/budgets";
import { firstCallIdAt } from "@/lib/core/ids";
import { toJson } from "@/lib/core/money";
import { startOfSpan } from "@/lib/core/time";
import { CHARGE_SPAN_MS } from "@/lib/ledger/account";
import type { Statements } from "@/lib/stores/postgres";
import { measuresOf, readSpends, recordCrossings, type TenantBudgets } from "./spends";

/** A tenant that is getting `budgets`, whose spends must be added up from its calls. */
export interface Recount extends TenantBudgets {
  before: BudgetsInForce | null;
  /** Its last entry when the recount began. */
  seq: bigint;
}

/** With `lateFromMs`, adds the calls that were booked after `seq`. Otherwise the earlier ones replace what is there. */
async function sumCalls(
  tx: Statements,
  recounts: Recount[],
  lateFromMs?: Map<string, number>,
): Promise<void> {
  const nowMs = Date.now();
  const seqs = new Map(recounts.map(({ tenantId, seq }) => [tenantId, seq]));
  const keptBefore = measuresOf(
    recounts.map(({ tenantId, before }) => ({ tenantId, budgets: before })),
    nowMs,
  );
  const missing = [...measuresOf(recounts, nowMs)].flatMap(([name, measure]) => {
    const { tenantId, subjects, startMs, endMs } = measure;
    const kept = keptBefore.has(name) ? keptBefore.get(name)!.subjects : [];
    if (kept === null || subjects?.every((subject) => kept.includes(subject))) return [];
    const fromId = firstCallIdAt(Math.max(startMs, lateFromMs?.get(tenantId) ?? 0));
    return { ...measure, kept, seq: seqs.get(tenantId), fromId, toId: firstCallIdAt(endMs) };
  });
  if (missing.length === 0) return;
  const late = lateFromMs !== undefined;
  await tx.$executeRaw`
    INSERT INTO spends (tenant_id, per, start_ms, end_ms, subject, amount)
    SELECT "tenantId", per, "startMs", "endMs", subject, amount
    FROM json_to_recordset(${toJson(missing)}::json) AS measure(
        "tenantId" text, per text, "startMs" bigint, "endMs" bigint, subjects text[], kept text[], seq bigint, "fromId" uuid, "toId" uuid),
      LATERAL (
        SELECT CASE per WHEN 'tenant' THEN '' WHEN 'key' THEN key_id WHEN 'model' THEN model ELSE nullif(end_user, '') END AS subject,
          sum(charge) AS amount
        FROM calls WHERE tenant_id = "tenantId" AND id >= "fromId" AND id < "toId" AND (entry_seq > seq) = ${late}::boolean
        GROUP BY 1) AS spent
    WHERE (subject = ANY (subjects) OR subjects IS NULL AND subject IS NOT NULL) AND subject <> ALL (kept)
    ON CONFLICT (tenant_id, per, start_ms, end_ms, subject)
    DO UPDATE SET amount = excluded.amount + CASE WHEN ${late}::boolean THEN spends.amount ELSE 0 END`;
}

/**
 * May read a month of calls, so it comes before the accounts are locked, which would stop all booking.
 * It writes only spends that booking does not keep yet.
 */
export function beginRecount(tx: Statements, recounts: Recount[]): Promise<void> {
  return sumCalls(tx, recounts);
}

/** Adds what was booked meanwhile. The accounts are locked, in the transaction that began it. */
export async function finishRecount(tx: Statements, recounts: Recount[]): Promise<void> {
  const marks = recounts.map(({ tenantId, seq }) => ({ tenantId, after: seq }));
  const charged = await tx.$queryRaw<{ tenantId: string; first: Date }[]>`
    SELECT "tenantId", min(effective_at) AS first
    FROM json_to_recordset(${toJson(marks)}::json) AS mark("tenantId" text, after bigint),
      LATERAL (SELECT effective_at FROM entries WHERE tenant_id = "tenantId" AND seq > after AND kind = 'charge' OFFSET 0) AS later
    GROUP BY 1`;
  const fromMs = new Map(
    charged.map(({ tenantId, first }) => [tenantId, startOfSpan(first.getTime(), CHARGE_SPAN_MS)]),
  );
  await sumCalls(
    tx,
    recounts.filter(({ tenantId }) => fromMs.has(tenantId)),
    fromMs,
  );
  // A new or lowered budget may be past its marks already.
  const spends = await readSpends(tx, recounts, ({ alertAt }) => alertAt.length > 0);
  await recordCrossings(
    tx,
    spends.map((spend) => ({ ...spend, added: spend.amount })),
  );
}
