import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import { Prisma } from "@/lib/stores/generated/client";
import type { Grain } from "@/lib/usage/grains";
import { percentilesOf } from "@/lib/usage/histogram";
import { followFindings, percentOf, type Check } from "./rule";

const LATENCY_MINUTES = 10;
/** Nobody is waiting for a call that is quicker than this, however much quicker it usually is. */
const LEAST_SLOW_MS = 2 * SECOND_MS;
/** In shorter prompts, the provider's framing outweighs the text. */
const LEAST_PROMPT_TOKENS = 100;

const pathOf = (model: string): string => `/models/${encodeURIComponent(model)}`;
const seconds = (ms: number): string => `${(ms / SECOND_MS).toFixed(1)} s`;

function latencies(grain: Grain, fromMs: number, toMs: number): Prisma.Sql {
  return Prisma.sql`
    SELECT sum(calls) AS calls, round(sum_histograms(latency))::text AS histogram FROM rollups
    WHERE (tenant_id, dimension, value, grain) = ('', 'model', models.id, ${grain}) AND start BETWEEN ${new Date(fromMs)} AND ${new Date(toMs)}`;
}

export async function checkLatency(check: Check<"latency">): Promise<void> {
  const { tx, rule, nowMs } = check;
  const rows = await tx.$queryRaw<{ model: string; calls: number; recent: string; usual: string }[]>`
    SELECT id AS model, recent.calls::float8, recent.histogram AS recent, usual.histogram AS usual FROM models,
      LATERAL (${latencies("minute", nowMs - LATENCY_MINUTES * MINUTE_MS, nowMs)}) AS recent,
      LATERAL (${latencies("day", nowMs - 8 * DAY_MS, nowMs - DAY_MS)}) AS usual
    WHERE recent.calls > 0 AND usual.calls >= ${rule.calls}`;
  const findings = rows.map(({ model, calls, ...histograms }) => {
    const recent = percentilesOf(BigInt(histograms.recent)).p95 ?? 0;
    const usual = percentilesOf(BigInt(histograms.usual)).p95 ?? 0;
    const mark = Math.max(LEAST_SLOW_MS, usual * rule.factor);
    return {
      key: model,
      fires: calls >= rule.calls && recent >= mark,
      holds: recent >= 0.7 * mark,
      title: `${model} is slow`,
      text: `Its p95 latency is ${seconds(recent)} over the last ${LATENCY_MINUTES} minutes, against ${seconds(usual)} in the week before.`,
      path: "/usage",
      facts: { model, p95Ms: recent, usualP95Ms: usual },
    };
  });
  await followFindings(check, findings);
}

export async function checkDrift(check: Check<"estimate_drift">): Promise<void> {
  const { tx, rule, nowMs } = check;
  const rows = await tx.$queryRaw<({ model: string } & Record<"calls" | "estimated" | "actual", number>)[]>`
    SELECT model, sum(calls)::float8 AS calls, sum(estimated_input)::float8 AS estimated, sum(actual_input)::float8 AS actual
    FROM drift WHERE hour > ${new Date(nowMs - 3 * HOUR_MS)} GROUP BY 1 HAVING sum(estimated_input) > 0`;
  const findings = rows.map(({ model, calls, estimated, actual }) => {
    const off = percentOf(Math.abs(actual - estimated), estimated);
    return {
      key: model,
      fires:
        calls >= rule.calls &&
        Math.max(actual, estimated) >= calls * LEAST_PROMPT_TOKENS &&
        off >= rule.percent,
      holds: 2 * off >= rule.percent,
      title: `Estimates for ${model} have drifted`,
      text: `In the last three hours its input was ${off}% ${actual > estimated ? "above" : "below"} the estimates, which limits and holds go by.`,
      path: pathOf(model),
      facts: { model, estimatedInput: estimated, actualInput: actual },
    };
  });
  await followFindings(check, findings);
}
