import { readPreferences, readTenantsMoney } from "@/lib/catalog/preferences";
import type { RuleKind } from "@/lib/contracts/alert-rules";
import { firstCallIdAt } from "@/lib/core/ids";
import { MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import { lockAlone } from "@/lib/stores/locks";
import { db } from "@/lib/stores/postgres";
import { checkBooks } from "./books";
import { checkForecasts, checkRefusedBudgets, endThresholds, takeCrossings } from "./budgets";
import { checkLowBalance, checkOutOfCredit, checkRefusedCredit } from "./credit";
import { checkDrift, checkLatency } from "./models";
import { checkProviderHealth, checkProviderLimits } from "./providers";
import { followFindings, type Check } from "./rule";
import { checkMargins, checkRate, checkSpikes } from "./traffic";

/** Refusals are counted by the minute, and may be booked late. */
const RECENT_MS = 90 * SECOND_MS;

/** A sweep that reads every tenant runs less often the more there are, so that its share of Postgres stays the same. */
const SWEEPS: {
  [Kind in RuleKind]: [sweep: (check: Check<Kind>) => Promise<void>, seconds: number, msPerTenant: number];
} = {
  budget_threshold: [endThresholds, 4, 3],
  out_of_credit: [checkOutOfCredit, 4, 6],
  low_balance: [checkLowBalance, 4, 12],
  budget_forecast: [checkForecasts, 60, 60],
  spend_spike: [checkSpikes, 30, 18],
  refusal_rate: [checkRate, 15, 12],
  error_rate: [checkRate, 15, 12],
  negative_margin: [checkMargins, 60, 60],
  latency: [checkLatency, 60, 0],
  estimate_drift: [checkDrift, 60, 0],
  provider_near_limit: [checkProviderLimits, 15, 0],
  provider_failing: [checkProviderHealth, 15, 0],
  books: [checkBooks, 30, 6],
};

/** Workers take turns, so that none raises on older figures what another has just resolved. */
function checking<Kind extends RuleKind, T>(
  kind: Kind,
  work: (check: Check<Kind>) => Promise<T>,
  nowMs?: number,
): Promise<T> {
  return db().$transaction(async (tx) => {
    await lockAlone(tx, `alerts/${kind}`);
    const rule = (await readPreferences(tx, "alert-rules"))[kind];
    return work({ tx, kind, rule, money: await readTenantsMoney(tx), nowMs: nowMs ?? Date.now() });
  });
}

/** Switching a rule off ends its episodes. */
export function sweep<Kind extends RuleKind>(kind: Kind, nowMs?: number): Promise<void> {
  return checking(
    kind,
    (check) => (check.rule.enabled ? SWEEPS[kind][0](check) : followFindings(check, [])),
    nowMs,
  );
}

/** One worker's jobs that look for conditions. */
export class Watch {
  private readonly dueMs = new Map<RuleKind, number>();
  private tenants = { count: 0, untilMs: 0 };
  private refusalsSeen = new Set<string>();

  /** What must be told within seconds. Says whether more is waiting. */
  async prompt(): Promise<boolean> {
    const sinceId = firstCallIdAt(Date.now() - RECENT_MS);
    // A count is written before its samples, which name the budgets, so either is news.
    const rows = await db().$queryRaw<{ code: string; tenantId: string; tally: string }[]>`
      SELECT code, tenant_id AS "tenantId", concat_ws(' ', code, tenant_id, minute, gateway_id, count) AS tally FROM refusal_counts
      WHERE code IN ('insufficient_credit', 'budget_exceeded') AND minute > ${new Date(Date.now() - RECENT_MS)} AND NOT observed
      UNION ALL SELECT code, tenant_id, id::text FROM refusal_samples WHERE id > ${sinceId}::uuid AND code = 'budget_exceeded'
      UNION ALL (SELECT 'crossing', '', '' FROM crossings WHERE NOT alerted ORDER BY created_at LIMIT 1)`;
    const more =
      rows.some(({ code }) => code === "crossing") && (await checking("budget_threshold", takeCrossings));
    // A count that has not grown may be from before a top-up.
    const grown = rows.filter(({ tally }) => !this.refusalsSeen.has(tally));
    const refused = (code: string): string[] => [
      ...new Set(grown.flatMap((row) => (row.code === code ? [row.tenantId] : []))),
    ];
    const [dry, blocked] = [refused("insufficient_credit"), refused("budget_exceeded")];
    if (dry.length > 0)
      await checking("out_of_credit", async (check) => check.rule.enabled && checkRefusedCredit(check, dry));
    if (blocked.length > 0)
      await checking(
        "budget_threshold",
        async (check) => check.rule.enabled && checkRefusedBudgets(check, blocked, sinceId),
      );
    this.refusalsSeen = new Set(rows.map(({ tally }) => tally));
    return more;
  }

  /** None runs at start-up, and one that fails waits its turn like the rest. */
  async sweepDue(signal: AbortSignal): Promise<void> {
    if (Date.now() > this.tenants.untilMs)
      this.tenants = { count: await db().tenant.count(), untilMs: Date.now() + MINUTE_MS };
    for (const kind of Object.keys(SWEEPS) as RuleKind[]) {
      const [, seconds, msPerTenant] = SWEEPS[kind];
      const dueMs = this.dueMs.get(kind);
      if (signal.aborted || Date.now() < (dueMs ?? 0)) continue;
      this.dueMs.set(kind, Date.now() + Math.max(seconds * SECOND_MS, msPerTenant * this.tenants.count));
      if (dueMs) await sweep(kind);
    }
  }
}
