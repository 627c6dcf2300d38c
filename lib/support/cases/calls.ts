import { csvFile } from "@/lib/billing/reports/csv";
import type { CallStanding, StandingView } from "@/lib/contracts/refunds";
import type { Download } from "@/lib/contracts/route";
import { SluiceError } from "@/lib/core/errors";
import { timeOfCall } from "@/lib/core/ids";
import { formatDecimal, type Nanos } from "@/lib/core/money";
import {
  adjustmentsOf,
  isAmong,
  readStanding,
  requireCalls,
  type CallSet,
  type Standing,
} from "@/lib/ledger/adjustments";
import { Prisma } from "@/lib/stores/generated/client";
import { withTenant, type Transaction } from "@/lib/stores/postgres";
import { INPUT_TOKENS, OUTPUT_TOKENS } from "@/lib/usage/rollup-sql";
import type { CaseRow } from "./rows";

/** What a case is about. */
export type Matter = Pick<CaseRow, "tenantId" | "callIds" | "from" | "to" | "topUpId">;

const CALLS_PER_READ = 500;

export function callSetOf({ callIds, from, to }: Matter): CallSet {
  return from && to ? { fromMs: from.getTime(), toMs: to.getTime() } : { ids: callIds };
}

/** The condition on `calls`. Those of a top-up are the ones whose entries drew on its credit. */
export function callsOf(matter: Matter): Prisma.Sql {
  const { tenantId, topUpId } = matter;
  const inSet = Prisma.sql`tenant_id = ${tenantId} AND ${isAmong(callSetOf(matter))}`;
  if (!topUpId) return inSet;
  return Prisma.sql`${inSet} AND (
    SELECT grant_ids && (SELECT grant_ids FROM top_ups WHERE id = ${topUpId})
    FROM entries WHERE tenant_id = ${tenantId} AND seq = calls.entry_seq)`;
}

export function notBooked(id: string, field?: string): SluiceError {
  return new SluiceError("not_found", `No call ${id} is booked. A call is booked just after it ends.`, field);
}

export function standingView({ charged, corrected, refunded, standing }: Standing): StandingView {
  return {
    charged: formatDecimal(charged),
    corrected: formatDecimal(corrected),
    refunded: formatDecimal(refunded),
    standing: formatDecimal(standing),
  };
}

export async function readCallStanding(tx: Transaction, tenantId: string, id: string): Promise<CallStanding> {
  const calls = { ids: [id] };
  const standing = await readStanding(tx, tenantId, calls);
  if (standing.calls === 0) throw notBooked(id);
  const cases = await tx.$queryRaw<{ id: string; refunded: Nanos }[]>`
    SELECT id, sum(refunded)::bigint AS refunded FROM (
      SELECT id, 0 AS refunded FROM cases WHERE tenant_id = ${tenantId} AND ${id}::uuid = ANY (call_ids)
      UNION ALL SELECT source, -amount FROM (${adjustmentsOf(tenantId, calls)}) AS changes WHERE kind = 'refund') AS parts
    GROUP BY id ORDER BY 2 DESC, id`;
  return {
    ...standingView(standing),
    cases: cases.map((each) => ({ id: each.id, refunded: formatDecimal(each.refunded) })),
  };
}

const COLUMNS = [
  "id",
  "startedAt",
  "key",
  "model",
  "status",
  "estimated",
  "endUser",
  "inputTokens",
  "outputTokens",
  "entry",
  "charge",
  "corrected",
  "refunded",
];

interface CallLine {
  id: string;
  charge: Nanos;
}

async function readLines(
  tx: Transaction,
  matter: Matter,
  afterId: string | undefined,
): Promise<{ id: string }[]> {
  await requireCalls(tx, callSetOf(matter));
  const calls = await tx.$queryRaw<CallLine[]>`
    SELECT id, key_id AS key, model, status, estimated, end_user AS "endUser", entry_seq AS entry, charge,
      ${INPUT_TOKENS} AS "inputTokens", ${OUTPUT_TOKENS} AS "outputTokens"
    FROM calls WHERE ${callsOf(matter)} AND ${afterId ? Prisma.sql`id > ${afterId}::uuid` : Prisma.sql`true`}
    ORDER BY id LIMIT ${CALLS_PER_READ}`;
  if (calls.length === 0) return [];
  const span = { fromMs: timeOfCall(calls[0]!.id), toMs: timeOfCall(calls.at(-1)!.id) + 1 };
  const changes = await tx.$queryRaw<{ id: string; corrected: Nanos; refunded: Nanos }[]>`
    SELECT id, coalesce(sum(amount) FILTER (WHERE kind <> 'refund'), 0)::bigint AS corrected,
      coalesce(-sum(amount) FILTER (WHERE kind = 'refund'), 0)::bigint AS refunded
    FROM (${adjustmentsOf(matter.tenantId, matter.callIds.length ? { ids: calls.map(({ id }) => id) } : span)}) AS changes
    GROUP BY id`;
  const byCall = new Map(changes.map((each) => [each.id, each]));
  return calls.map((call) => ({
    ...call,
    startedAt: new Date(timeOfCall(call.id)).toISOString(),
    charge: formatDecimal(call.charge),
    corrected: formatDecimal(byCall.get(call.id)?.corrected ?? 0n),
    refunded: formatDecimal(byCall.get(call.id)?.refunded ?? 0n),
  }));
}

/** No connection is held between reads. */
async function* pagesOf(matter: Matter): AsyncGenerator<object[]> {
  let afterId: string | undefined;
  do {
    const lines = await withTenant(matter.tenantId, (tx) => readLines(tx, matter, afterId));
    yield lines;
    afterId = lines[CALLS_PER_READ - 1]?.id;
  } while (afterId);
}

export async function exportCallsOf(row: CaseRow): Promise<Download> {
  await withTenant(row.tenantId, (tx) => requireCalls(tx, callSetOf(row)));
  return csvFile(`${row.id}-calls`, COLUMNS, pagesOf(row));
}
