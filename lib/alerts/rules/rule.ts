import type { AlertRules, RuleKind } from "@/lib/contracts/alert-rules";
import type { Money } from "@/lib/core/amounts";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { raise, type Notice } from "../notify";

/** One look at one kind of condition. No other worker is looking at that kind meanwhile. */
export interface Check<Kind extends RuleKind = RuleKind> {
  tx: Transaction;
  kind: Kind;
  rule: AlertRules[Kind];
  nowMs: number;
  /** As tenants see amounts. */
  money: Money;
}

export type Wording = Omit<Notice, "kind" | "tenantId" | "key">;

interface Reading {
  /** Empty for the whole installation. */
  tenant_id: string;
  key: string;
}

const MOST_RAISED_AT_ONCE = 2000;

export function firing(kind: RuleKind): Prisma.Sql {
  return Prisma.sql`
    SELECT id, coalesce(tenant_id, '') AS tenant_id, key, facts, fired_at FROM alerts
    WHERE kind = ${kind} AND lasts AND resolved_at IS NULL`;
}

/**
 * Brings a kind's episodes in line with `readings`, which are Readings with two more columns. `fires` begins an
 * episode, and the laxer `holds` keeps one going. It lasts at least `leastMs`. Only new ones leave Postgres.
 */
export async function follow<Row>(
  { tx, kind, nowMs }: Check,
  readings: Prisma.Sql,
  word: (row: Row & Reading) => Wording | Promise<Wording>,
  leastMs = 0,
): Promise<void> {
  const begun = await tx.$queryRaw<(Row & Reading)[]>`
    WITH readings AS MATERIALIZED (SELECT * FROM (${readings}) AS readings WHERE fires OR holds),
    firing AS MATERIALIZED (${firing(kind)}),
    ended AS (
      UPDATE alerts SET resolved_at = now() WHERE id = ANY (ARRAY(
        SELECT id FROM firing
        WHERE (tenant_id, key) NOT IN (SELECT tenant_id, key FROM readings) AND fired_at <= ${new Date(nowMs - leastMs)})))
    SELECT * FROM readings WHERE fires AND (tenant_id, key) NOT IN (SELECT tenant_id, key FROM firing)
    LIMIT ${MOST_RAISED_AT_ONCE}`;
  const notices: Notice[] = [];
  for (const row of begun)
    notices.push({ kind, tenantId: row.tenant_id || undefined, key: row.key, ...(await word(row)) });
  await raise(tx, notices);
}

/** A reading about the whole installation that was worked out outside Postgres. */
interface Finding extends Omit<Wording, "audience"> {
  key: string;
  fires: boolean;
  holds: boolean;
}

export function followFindings(check: Check, findings: Finding[], leastMs = 0): Promise<void> {
  const readings = Prisma.sql`
    SELECT '' AS tenant_id, * FROM json_to_recordset(${JSON.stringify(findings)}::json)
      AS finding(key text, fires boolean, holds boolean, title text, text text, path text, facts json)`;
  const word = ({ title, text, path, facts }: Finding): Wording => ({
    audience: "operator",
    title,
    text,
    path,
    facts,
  });
  return follow(check, readings, word, leastMs);
}

export function percentOf(part: number | bigint, whole: number | bigint): number {
  return Math.round((100 * Number(part)) / Number(whole));
}
