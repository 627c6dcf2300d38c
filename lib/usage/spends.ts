import {
  spendName,
  spendUnder,
  type BudgetRule,
  type BudgetsInForce,
  type SpendId,
} from "@/lib/core/budgets";
import { timeOfCall } from "@/lib/core/ids";
import { toJson, type Nanos } from "@/lib/core/money";
import { periodAt, type Period } from "@/lib/core/periods";
import { DAY_MS } from "@/lib/core/time";
import { db, type Statements } from "@/lib/stores/postgres";
import type { SettledCall } from "./settled-call";

export interface Spend extends SpendId {
  amount: Nanos;
}

/** A spend that has grown by `added`, with the budgets that watch it. */
interface Watched extends Spend {
  added: Nanos;
  rules: BudgetRule[];
}

const KEPT_AFTER_PERIOD_MS = 40 * DAY_MS;

export async function recordCrossings(tx: Statements, spends: Watched[]): Promise<void> {
  const crossings = [];
  for (const { tenantId, subject, startMs, endMs, amount: spent, added, rules } of spends) {
    for (const { id, amount, alertAt } of rules) {
      for (const percent of alertAt) {
        const mark = BigInt(amount) * BigInt(percent);
        if (100n * (spent - added) >= mark || 100n * spent < mark) continue;
        crossings.push({ tenantId, id, subject, startMs, endMs, amount, percent, spent });
      }
    }
  }
  if (crossings.length === 0) return;
  await tx.$executeRaw`
    INSERT INTO crossings (tenant_id, budget_id, subject, start_ms, end_ms, amount, percent, spent)
    SELECT * FROM json_to_recordset(${toJson(crossings)}::json) AS crossing(
      "tenantId" text, id text, subject text, "startMs" bigint, "endMs" bigint, amount bigint, percent int, spent bigint)
    ON CONFLICT DO NOTHING`;
}

/** What one booking adds to the spends. Their tenants' accounts are locked. */
export class SpendChanges {
  private readonly spends = new Map<string, Watched>();

  /** A replayed call adds nothing, but Redis must still be told its spends. */
  add({ timeZone, rules }: BudgetsInForce, call: SettledCall, charge: Nanos): void {
    const counted: Watched[] = [];
    for (const rule of rules) {
      const id = spendUnder(rule, timeZone, call, timeOfCall(call.id));
      if (!id) continue;
      const name = spendName(id);
      let spend = this.spends.get(name);
      if (!spend) {
        const { tenantId, per, subject, startMs, endMs } = id;
        spend = { tenantId, per, subject, startMs, endMs, amount: 0n, added: 0n, rules: [] };
        this.spends.set(name, spend);
      }
      if (!spend.rules.includes(rule)) spend.rules.push(rule);
      if (counted.includes(spend)) continue;
      counted.push(spend);
      spend.added += charge;
    }
  }

  /** Returns those that admission goes by. */
  async write(tx: Statements): Promise<Spend[]> {
    const spends = [...this.spends.values()];
    if (spends.length === 0) return [];
    const rows = spends.map(({ tenantId, per, startMs, endMs, subject, added }) => ({
      tenantId,
      per,
      startMs,
      endMs,
      subject,
      added: String(added),
    }));
    const totals = await tx.$queryRaw<Spend[]>`
      INSERT INTO spends (tenant_id, per, start_ms, end_ms, subject, amount)
      SELECT * FROM json_to_recordset(${JSON.stringify(rows)}::json)
        AS change("tenantId" text, per text, "startMs" bigint, "endMs" bigint, subject text, added bigint)
      ON CONFLICT (tenant_id, per, start_ms, end_ms, subject) DO UPDATE SET amount = spends.amount + excluded.amount
      RETURNING tenant_id AS "tenantId", per, start_ms::float8 AS "startMs", end_ms::float8 AS "endMs", subject, amount`;
    for (const total of totals) this.spends.get(spendName(total))!.amount = total.amount;
    await recordCrossings(tx, spends);
    return spends.filter(({ rules }) => rules.some((rule) => rule.blocks));
  }
}

export interface TenantBudgets {
  tenantId: string;
  budgets: BudgetsInForce | null;
}

/** The spends of one tenant, scope and period. */
interface Measure extends Period, Pick<SpendId, "tenantId" | "per"> {
  /** Null for every subject. */
  subjects: string[] | null;
  rules: BudgetRule[];
}

const measureName = (measure: Omit<SpendId, "subject">): string => spendName({ ...measure, subject: "" });

export function measuresOf(
  tenants: TenantBudgets[],
  nowMs: number,
  counts: (rule: BudgetRule) => boolean = () => true,
): Map<string, Measure> {
  const measures = new Map<string, Measure>();
  for (const { tenantId, budgets } of tenants) {
    for (const rule of budgets?.rules.filter(counts) ?? []) {
      const place = { tenantId, per: rule.per, ...periodAt(rule.period, budgets!.timeZone, nowMs) };
      const rules = [...(measures.get(measureName(place))?.rules ?? []), rule];
      const subjects = rules.some(({ only }) => only === null) ? null : rules.map(({ only }) => only!);
      measures.set(measureName(place), { ...place, subjects, rules });
    }
  }
  return measures;
}

/** The running periods' spends, each with the budgets that watch it, of those that `counts`. */
export async function readSpends(
  tx: Statements,
  tenants: TenantBudgets[],
  counts: (rule: BudgetRule) => boolean,
): Promise<(Spend & { rules: BudgetRule[] })[]> {
  const measures = measuresOf(tenants, Date.now(), counts);
  if (measures.size === 0) return [];
  const spends = await tx.$queryRaw<Spend[]>`
    SELECT "tenantId", measure.per, "startMs", "endMs", subject, amount
    FROM json_to_recordset(${JSON.stringify([...measures.values()])}::json)
      AS measure("tenantId" text, per text, "startMs" float8, "endMs" float8, subjects text[])
    JOIN spends ON (tenant_id, spends.per, start_ms, end_ms) = ("tenantId", measure.per, "startMs"::bigint, "endMs"::bigint)
    WHERE subjects IS NULL OR subject = ANY (subjects)`;
  return spends.map((spend) => ({
    ...spend,
    rules: measures
      .get(measureName(spend))!
      .rules.filter(({ only }) => only === null || only === spend.subject),
  }));
}

export async function pruneSpends(): Promise<void> {
  const where = { endMs: { lt: Date.now() - KEPT_AFTER_PERIOD_MS } };
  await db().spend.deleteMany({ where });
  await db().crossing.deleteMany({ where });
}
