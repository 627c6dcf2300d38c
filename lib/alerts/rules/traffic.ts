import { DOLLARS } from "@/lib/core/amounts";
import { formatDecimal, parseDecimal, type Nanos } from "@/lib/core/money";
import { DAY_MS, HOUR_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";
import { Prisma } from "@/lib/stores/generated/client";
import { GRAIN_MS, type Grain } from "@/lib/usage/grains";
import { firing, follow, percentOf, type Check } from "./rule";

const RATE_MINUTES = 5;
/** A rate must have been low for this long, so that a job which runs every few minutes is one episode. */
const CALM_MINUTES = 15;

/** Each tenant's last `count` spans, the running one included. Naming their starts skips the finer rows in the index. */
function lastSpans(grain: Grain, count: number, nowMs: number): Prisma.Sql {
  const starts = Array.from(
    { length: count },
    (_, back) => new Date(startOfSpan(nowMs, GRAIN_MS[grain]) - back * GRAIN_MS[grain]),
  );
  return Prisma.sql`rollups WHERE dimension = 'total' AND start IN (${Prisma.join(starts)}) AND grain = ${grain} AND tenant_id <> ''`;
}

function spansOfTenant(tenantId: string, grain: Grain, fromMs: number): Prisma.Sql {
  return Prisma.sql`rollups
    WHERE (tenant_id, dimension, value, grain) = (${Prisma.raw(tenantId)}, 'total', '', ${grain}) AND start >= ${new Date(fromMs)}`;
}

const RATES = {
  refusal_rate: {
    bad: "tenant_429s + capacity_429s",
    all: "calls + tenant_429s + capacity_429s",
    title: "Many calls are refused with 429",
    verb: "were refused",
  },
  error_rate: { bad: "errors", all: "calls", title: "Many calls are failing", verb: "failed" },
};

export function checkRate(check: Check<keyof typeof RATES>): Promise<void> {
  const { kind, rule, nowMs } = check;
  const { bad, all, title, verb } = RATES[kind];
  const sums = Prisma.raw(`sum(${bad})::float8 AS bad, sum(${all})::float8 AS total`);
  const readings = Prisma.sql`
    SELECT *, '' AS key, total >= ${rule.calls} AND 100 * bad >= total * ${rule.percent} AS fires, false AS holds
    FROM (SELECT tenant_id, ${sums} FROM ${lastSpans("minute", RATE_MINUTES, nowMs)} GROUP BY 1) AS recent
    UNION ALL
    SELECT tenant_id, bad, total, key, false, bad > 0 AND 200 * bad >= total * ${rule.percent}
    FROM (${firing(kind)}) AS firing,
      LATERAL (SELECT ${sums} FROM ${spansOfTenant("firing.tenant_id", "minute", nowMs - CALM_MINUTES * MINUTE_MS)}) AS longer`;
  return follow<{ bad: number; total: number }>(check, readings, ({ bad, total }) => ({
    audience: "both",
    title,
    text: `${bad} of ${total} calls (${percentOf(bad, total)}%) ${verb} in the last ${RATE_MINUTES} minutes.`,
    path: "/usage",
    facts: { calls: total, percent: percentOf(bad, total) },
  }));
}

/** Against the busiest hour and not the mean, so that a nightly job is no spike. A tenant's first day has nothing to go by. */
export function checkSpikes(check: Check<"spend_spike">): Promise<void> {
  const { rule, nowMs } = check;
  const [floor, weekAgoMs] = [parseDecimal(rule.amount), nowMs - 8 * DAY_MS];
  const yesterday = new Date(nowMs - DAY_MS + HOUR_MS);
  // The busiest hour is at least a day's mean, which rules most tenants out before their quarters are read.
  const readings = Prisma.sql`
    WITH suspects AS MATERIALIZED (
      SELECT * FROM (
        SELECT tenant_id, sum(charge)::bigint AS spent FROM ${lastSpans("quarter", 4, nowMs)}
        GROUP BY 1 HAVING 2 * sum(charge) > ${floor}) AS hour
      WHERE tenant_id IN (SELECT id FROM tenants WHERE created_at < ${yesterday}) AND 2 * spent >= ${rule.factor}::int * (
        SELECT coalesce(max(charge), 0) / 24 FROM ${spansOfTenant("hour.tenant_id", "day", weekAgoMs)}
          AND start < ${new Date(yesterday.getTime() - DAY_MS)}))
    SELECT *, '' AS key, spent >= greatest(${floor}, ${rule.factor}::int * busiest) AS fires, 2 * spent >= ${rule.factor}::int * busiest AS holds
    FROM suspects, LATERAL (
      SELECT coalesce(max(charge), 0)::bigint AS busiest FROM (
        SELECT sum(charge) AS charge FROM ${spansOfTenant("suspects.tenant_id", "quarter", weekAgoMs)} AND start < ${yesterday}
        GROUP BY date_trunc('hour', start)) AS hours) AS week`;
  return follow<{ spent: Nanos; busiest: Nanos }>(check, readings, ({ spent, busiest }) => ({
    audience: "both",
    title: "Spending has spiked",
    text: `${check.money.brief(spent)} was spent in the last hour. The busiest hour of the week before came to ${check.money.brief(busiest)}.`,
    path: "/usage",
    facts: { spent: formatDecimal(spent), busiestHour: formatDecimal(busiest) },
  }));
}

/** An observed tenant counts with what it would have been charged. */
export function checkMargins(check: Check<"negative_margin">): Promise<void> {
  const readings = Prisma.sql`
    SELECT *, '' AS key, cost - charge >= ${parseDecimal(check.rule.amount)} AS fires, true AS holds FROM (
      SELECT tenant_id, sum(cost)::bigint AS cost, sum(charge + observed_charge)::bigint AS charge
      FROM ${lastSpans("day", 2, check.nowMs)} GROUP BY 1) AS days
    WHERE cost > charge`;
  return follow<{ cost: Nanos; charge: Nanos }>(check, readings, ({ tenant_id, cost, charge }) => ({
    audience: "operator",
    title: "Calls cost more than they are charged",
    text: `Today's and yesterday's calls cost ${DOLLARS.brief(cost)} and were charged ${DOLLARS.brief(charge)}.`,
    path: `/tenants/${tenant_id}/rates`,
    facts: { cost: formatDecimal(cost), charge: formatDecimal(charge) },
  }));
}
