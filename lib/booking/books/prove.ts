import { PART_KINDS, type PartKind } from "@/lib/contracts/books";
import { rest } from "@/lib/core/waiting";
import { Prisma } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { booksDb, type Transaction } from "@/lib/stores/postgres";
import type { Period } from "@/lib/usage/grains";
import { checkLedger } from "./ledger";
import { PARTS, type Finding, type Part } from "./parts";
import { checkRedis } from "./redis";
import { checkPeriod } from "./retired";
import { checkRollups } from "./rollups";

/** Larger rounds run for seconds, and slow the pages that are read meanwhile. */
const ROWS_PER_ROUND = 30_000;
const PARTS_PER_ROUND = 3000;
/** Checking takes at most a twentieth of the time. */
const REST_PER_WORK = 19;

/** A part that has changed or is wrong waits half a minute, a large one up to an hour, and any other an hour. */
const DUE_AT = Prisma.raw(`coalesce(checked_at + make_interval(secs => CASE
  WHEN kind = 'redis' OR size <> checked_size OR findings <> '[]' THEN least(3600, 30 + size / 1000) ELSE 3600 END), 'epoch')`);

/** Neighbouring parts become one period, and so one statement. */
function periodsOf(parts: Part[]): Period[] {
  const periods: Period[] = [];
  for (const { first, next } of parts) {
    const last = periods.at(-1);
    if (last?.toMs === first) last.toMs = next;
    else periods.push({ fromMs: first, toMs: next });
  }
  return periods;
}

async function inTurn<T>(items: T[], check: (item: T) => Promise<Finding[]>): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const item of items) findings.push(...(await check(item)));
  return findings;
}

const CHECKS: Record<PartKind, (tx: Transaction, parts: Part[]) => Promise<Finding[]>> = {
  calls: (tx, parts) => inTurn(periodsOf(parts), (period) => checkPeriod(tx, period)),
  rollups: (tx, parts) => inTurn(periodsOf(parts), (period) => checkRollups(tx, period)),
  ledger: checkLedger,
  redis: (tx, parts) => inTurn(parts, ({ first }) => checkRedis(tx, first)),
};

/** Checks the most overdue of the parts that are `wanted`, and returns how many those were. */
function proveRound(wanted: Prisma.Sql): Promise<number> {
  return booksDb().$transaction(async (tx) => {
    await lockAlone(tx, "books");
    const parts = await tx.$queryRaw<Part[]>`
      SELECT kind, tenant_id AS "tenantId", first::float8, next::float8, size::float8 FROM (
        SELECT *, sum(size) OVER (ORDER BY ${DUE_AT}, kind, tenant_id, first) - size AS rows_before
        FROM ${PARTS} WHERE ${wanted} ORDER BY rows_before LIMIT ${PARTS_PER_ROUND}) AS due
      WHERE rows_before < ${ROWS_PER_ROUND} ORDER BY first`;
    for (const kind of PART_KINDS) {
      const ofKind = parts.filter((part) => part.kind === kind);
      if (ofKind.length === 0) continue;
      const found = await CHECKS[kind](tx, ofKind);
      const proofs = ofKind.map((part) => ({
        ...part,
        findings: found.filter(
          ({ at, tenantId }) =>
            at >= part.first && at < part.next && (!part.tenantId || part.tenantId === tenantId),
        ),
      }));
      await tx.$executeRaw`
        INSERT INTO proofs (kind, tenant_id, first, size, findings, checked_at)
        SELECT *, clock_timestamp() FROM json_to_recordset(${JSON.stringify(proofs)}::json)
          AS proof(kind text, "tenantId" text, first bigint, size bigint, findings jsonb)
        ON CONFLICT (kind, tenant_id, first) DO UPDATE SET size = excluded.size, findings = excluded.findings, checked_at = excluded.checked_at`;
    }
    return parts.length;
  });
}

/** The worker's share. Says whether more may be due. */
export async function proveAndRest(signal: AbortSignal): Promise<boolean> {
  const startMs = performance.now();
  const checked = await proveRound(Prisma.sql`${DUE_AT} <= now()`);
  await rest(REST_PER_WORK * (performance.now() - startMs), signal);
  return checked > 0;
}

/** Checks every part of these kinds now, however long it takes. */
export async function proveAll(kinds: readonly PartKind[] = PART_KINDS): Promise<void> {
  const [{ now }] = await booksDb().$queryRaw<[{ now: Date }]>`SELECT now()`;
  while (
    await proveRound(Prisma.sql`kind = ANY (${kinds}::text[]) AND coalesce(checked_at, 'epoch') <= ${now}`)
  );
}

/** Accepts the rows as they are now. Sums that disagree are still found. */
export async function breakSeals(): Promise<void> {
  await booksDb().seal.deleteMany();
}
