import { addMonths } from "@/lib/core/months";
import { toJson } from "@/lib/core/money";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { INPUT_TOKENS, OUTPUT_TOKENS, startOfGrain } from "@/lib/usage/rollup-sql";
import { addCreditSums, type CreditMove } from "./credit-sums";
import { coverWithMonths, inTurn } from "./months";

const TENANTS_PER_ROUND = 500;
const ENTRIES_PER_ROUND = 20_000n;

/** A tenant's entries above `after`, up to and including `through`. */
interface Stretch {
  tenantId: string;
  after: bigint;
  through: bigint;
}

/** The next entries to sum, and the tenant at which the next round begins, if one is needed. */
async function pickStretches(tx: Transaction, from: string): Promise<[Stretch[], string | undefined]> {
  const behind = await tx.$queryRaw<Stretch[]>`
    SELECT tenant_id AS "tenantId", coalesce(mark.seq, 0) AS after, accounts.seq AS through
    FROM accounts LEFT JOIN summary_marks AS mark USING (tenant_id)
    WHERE tenant_id >= ${from} AND accounts.seq > coalesce(mark.seq, 0)
    ORDER BY tenant_id LIMIT ${TENANTS_PER_ROUND + 1}`;
  const stretches: Stretch[] = [];
  let room = ENTRIES_PER_ROUND;
  for (const { tenantId, after, through } of behind.slice(0, TENANTS_PER_ROUND)) {
    if (through - after > room) return [[...stretches, { tenantId, after, through: after + room }], tenantId];
    stretches.push({ tenantId, after, through });
    room -= through - after;
  }
  return [stretches, behind[TENANTS_PER_ROUND]?.tenantId];
}

/** OFFSET keeps Postgres from joining the whole ledger. */
function entriesOf(stretches: Stretch[]): Prisma.Sql {
  return Prisma.sql`
    json_to_recordset(${toJson(stretches)}::json) AS stretch("tenantId" text, after bigint, through bigint),
    LATERAL (SELECT * FROM entries WHERE tenant_id = "tenantId" AND seq > after AND seq <= through OFFSET 0) AS entry`;
}

/** A query for the entries with their period, and the month whose statement takes them: the first that is still open. */
async function placeInMonths(tx: Transaction, stretches: Stretch[]): Promise<Prisma.Sql> {
  const entries = entriesOf(stretches);
  const [span] = await tx.$queryRaw<{ first: Date; last: Date }[]>`
    SELECT min(effective_at) AS first, max(effective_at) AS last FROM ${entries}`;
  const months = await coverWithMonths(tx, span!.first.getTime(), span!.last.getTime());
  const closed = months.findLast(({ closedAt }) => closedAt);
  const starts = months.map(({ startsAt }) => startsAt.toISOString());
  return Prisma.sql`
    SELECT entry.*, after, through, period, greatest(period, ${closed ? addMonths(closed.id, 1) : ""}) AS month,
      CASE credit WHEN 'tenant' THEN amount ELSE -amount END AS signed
    FROM ${entries}, LATERAL (
      SELECT (${months.map(({ id }) => id)}::text[])[width_bucket(effective_at, ${starts}::timestamptz[])] AS period) AS placed`;
}

function firstCallIdAt(time: string): Prisma.Sql {
  return Prisma.raw(
    `rpad(lpad(to_hex((extract(epoch FROM ${time}) * 1000)::bigint), 12, '0'), 32, '0')::uuid`,
  );
}

/**
 * Calls have no index by entry, but all of an entry's began in its quarter of an hour. Each model's sum moves
 * from the charges' line without a model to one of its own, so the lines always add up to the entries.
 */
async function addStatementSums(tx: Transaction, placed: Prisma.Sql): Promise<void> {
  await tx.$executeRaw`
    WITH placed AS (${placed}),
    quarters AS (
      SELECT DISTINCT tenant_id, month, period, after, through, ${startOfGrain("quarter", "effective_at")} AS start
      FROM placed WHERE kind = 'charge'),
    models AS (
      SELECT tenant_id, month, period, used.* FROM quarters, LATERAL (
        SELECT model, sum(charge) AS charge, count(*) AS calls,
          sum(${INPUT_TOKENS}) AS input, sum(${OUTPUT_TOKENS}) AS output
        FROM calls
        WHERE calls.tenant_id = quarters.tenant_id AND entry_seq > after AND entry_seq <= through
          AND id >= ${firstCallIdAt("start")} AND id < ${firstCallIdAt("start + interval '15 minutes'")}
        GROUP BY model) AS used),
    parts(tenant_id, month, period, kind, detail, amount, calls, input, output) AS (
      SELECT tenant_id, month, period, kind, coalesce(CASE kind WHEN 'grant' THEN (
        SELECT kind FROM grants WHERE (tenant_id, entry_seq) = (placed.tenant_id, placed.seq)) END, ''), signed, 0, 0, 0
      FROM placed
      UNION ALL SELECT tenant_id, month, period, 'charge', model, -charge, calls, input, output FROM models
      UNION ALL SELECT tenant_id, month, period, 'charge', '', charge, 0, 0, 0 FROM models)
    INSERT INTO statement_sums AS sums (tenant_id, month, period, kind, detail, amount, calls, input_tokens, output_tokens)
    SELECT tenant_id, month, period, kind, detail, sum(amount), sum(calls), sum(input), sum(output)
    FROM parts GROUP BY 1, 2, 3, 4, 5 HAVING sum(amount) <> 0
    ON CONFLICT (tenant_id, month, period, kind, detail) DO UPDATE SET
      amount = sums.amount + excluded.amount, calls = sums.calls + excluded.calls,
      input_tokens = sums.input_tokens + excluded.input_tokens, output_tokens = sums.output_tokens + excluded.output_tokens`;
}

/** In the order in which they began. An entry that opens a grant names it even when all of it went to the debt. */
function readCreditMoves(tx: Transaction, placed: Prisma.Sql): Promise<CreditMove[]> {
  return tx.$queryRaw`
    WITH placed AS (${placed}),
    parts(month, kind, seq, grant_id, moved, opens) AS (
      SELECT month, kind, seq, move.*, false FROM placed, unnest(grant_ids, moved) AS move
      UNION ALL
      SELECT month, kind, seq, (SELECT id FROM grants WHERE (tenant_id, entry_seq) = (placed.tenant_id, placed.seq)), 0, true
      FROM placed WHERE kind = 'grant'),
    moves AS (
      SELECT month, kind, grant_id, sum(moved) AS moved, bool_or(opens) AS opens, min(seq) AS seq FROM parts GROUP BY 1, 2, 3)
    SELECT month, kind, seq, moved::text, (
      SELECT json_build_object('id', id, 'amount', amount::text, 'paid', paid::text, 'opens', opens,
        'remaining', coalesce((SELECT remaining FROM grant_sums WHERE grant_id = id), 0)::text)
      FROM grants WHERE id = moves.grant_id) AS "grant"
    FROM moves
    UNION ALL SELECT month, kind, 0, sum(signed)::text, NULL FROM placed GROUP BY 1, 2
    ORDER BY seq`;
}

async function sumRound(tx: Transaction, from: string): Promise<string | undefined> {
  const [stretches, next] = await pickStretches(tx, from);
  if (stretches.length === 0) return undefined;
  const placed = await placeInMonths(tx, stretches);
  await addStatementSums(tx, placed);
  await addCreditSums(tx, await readCreditMoves(tx, placed));
  await tx.$executeRaw`
    INSERT INTO summary_marks (tenant_id, seq)
    SELECT * FROM json_to_recordset(${toJson(stretches)}::json) AS stretch("tenantId" text, through bigint)
    ON CONFLICT (tenant_id) DO UPDATE SET seq = excluded.seq`;
  return next;
}

/** Unless it is aborted, the summary then has every entry that was posted before it began. */
export async function advanceSummary(signal?: AbortSignal): Promise<void> {
  let next: string | undefined = "";
  while (next !== undefined && !signal?.aborted) {
    const from: string = next;
    next = await inTurn((tx) => sumRound(tx, from));
  }
}
