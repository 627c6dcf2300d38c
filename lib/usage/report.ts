import type { UsageRange, UsageReport, UsageTotals } from "@/lib/contracts/usage";
import { formatDecimal } from "@/lib/core/money";
import { REFUSAL_STATUS } from "@/lib/core/refusals";
import { DAY_MS, HOUR_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";
import { TOKEN_TOTALS, type Tokens, type TokenTotal } from "@/lib/core/usage";
import type { Transaction } from "@/lib/stores/postgres";
import { percentileMs, type Histogram } from "./histogram";

const RANGES = {
  "1h": { grain: "minute", stepMs: MINUTE_MS, steps: 60 },
  "24h": { grain: "hour", stepMs: HOUR_MS, steps: 24 },
  "7d": { grain: "hour", stepMs: 6 * HOUR_MS, steps: 28 },
  "30d": { grain: "hour", stepMs: DAY_MS, steps: 30 },
  "90d": { grain: "hour", stepMs: DAY_MS, steps: 90 },
} as const satisfies Record<UsageRange, unknown>;

const CAPACITY_CODE: keyof typeof REFUSAL_STATUS = "capacity_exceeded";
const CODES_OF_429 = Object.entries(REFUSAL_STATUS).flatMap(([code, status]) =>
  status === 429 && code !== CAPACITY_CODE ? [code] : [],
);

interface Window {
  tenantId: string;
  grain: string;
  fromMs: number;
  toMs: number;
  stepMs: number;
}

type Sum =
  | TokenTotal
  | "calls"
  | "errors"
  | "provider429s"
  | "cost"
  | "charge"
  | "observedCharge"
  | "tenant429s"
  | "capacity429s"
  | "wouldBeRefusals";

/** The sums of one step, from one of the two tables. */
interface StepRow extends Partial<Record<Sum, bigint | null>> {
  step: number;
  latency?: Histogram | null;
}

/** Histograms are merged bin by bin, which is several times as fast as adding them row by row. */
function readRollups(tx: Transaction, { tenantId, grain, fromMs, toMs, stepMs }: Window): Promise<StepRow[]> {
  return tx.$queryRaw`
    WITH chosen AS (
      SELECT floor((date_part('epoch', start) * 1000 - ${fromMs}) / ${stepMs})::int AS step, * FROM rollups
      WHERE tenant_id = ${tenantId} AND grain = ${grain}
        AND start >= to_timestamp(${fromMs / 1000}) AND start < to_timestamp(${toMs / 1000})
    ), bins AS (
      SELECT step, key, sum(value::bigint) AS count FROM chosen, jsonb_each(latency) GROUP BY step, key
    ), histograms AS (
      SELECT step, jsonb_object_agg(key, count) AS latency FROM bins GROUP BY step
    ), sums AS (
      SELECT step,
        sum(calls)::bigint AS calls, sum(errors)::bigint AS errors, sum(provider_429s)::bigint AS "provider429s",
        sum(input)::bigint AS input, sum(cache_read)::bigint AS "cacheRead",
        sum(cache_write)::bigint AS "cacheWrite", sum(cache_write_long)::bigint AS "cacheWriteLong",
        sum(output)::bigint AS output, sum(reasoning)::bigint AS reasoning,
        sum(cost)::bigint AS cost, sum(charge)::bigint AS charge, sum(observed_charge)::bigint AS "observedCharge"
      FROM chosen GROUP BY step
    )
    SELECT * FROM sums LEFT JOIN histograms USING (step)`;
}

function readRefusals(tx: Transaction, { tenantId, fromMs, toMs, stepMs }: Window): Promise<StepRow[]> {
  return tx.$queryRaw`
    SELECT floor((date_part('epoch', minute) * 1000 - ${fromMs}) / ${stepMs})::int AS step,
      sum(count) FILTER (WHERE NOT observed AND code = ANY (${CODES_OF_429})) AS "tenant429s",
      sum(count) FILTER (WHERE NOT observed AND code = ${CAPACITY_CODE}) AS "capacity429s",
      sum(count) FILTER (WHERE observed) AS "wouldBeRefusals"
    FROM refusal_counts
    WHERE tenant_id = ${tenantId}
      AND minute >= to_timestamp(${fromMs / 1000}) AND minute < to_timestamp(${toMs / 1000})
    GROUP BY 1`;
}

function totalsOf(rows: StepRow[]): UsageTotals {
  const sum = (name: Sum): bigint => rows.reduce((total, row) => total + (row[name] ?? 0n), 0n);
  const latency: Histogram = {};
  for (const [bin, count] of rows.flatMap((row) => Object.entries(row.latency ?? {}))) {
    latency[bin] = (latency[bin] ?? 0) + count;
  }
  return {
    calls: Number(sum("calls")),
    errors: Number(sum("errors")),
    tokens: Object.fromEntries(TOKEN_TOTALS.map((name) => [name, Number(sum(name))])) as Tokens,
    cost: formatDecimal(sum("cost")),
    charge: formatDecimal(sum("charge")),
    observedCharge: formatDecimal(sum("observedCharge")),
    tenant429s: Number(sum("tenant429s")),
    capacity429s: Number(sum("capacity429s")),
    provider429s: Number(sum("provider429s")),
    wouldBeRefusals: Number(sum("wouldBeRefusals")),
    margin: formatDecimal(sum("charge") - sum("cost")),
    cacheSavings: "0",
    firstTokenMs: { p50: null, p95: null, p99: null },
    waitMs: { p50: null, p95: null, p99: null },
    latencyMs: {
      p50: percentileMs(latency, 0.5),
      p95: percentileMs(latency, 0.95),
      p99: percentileMs(latency, 0.99),
    },
  };
}

/** The steps of a chart, the last of which is still running. */
export function windowOf(range: UsageRange): Omit<Window, "tenantId"> & { steps: number } {
  const { grain, stepMs, steps } = RANGES[range];
  const toMs = startOfSpan(Date.now(), stepMs) + stepMs;
  return { grain, fromMs: toMs - steps * stepMs, toMs, stepMs, steps };
}

export async function readUsage(tx: Transaction, tenantId: string, range: UsageRange): Promise<UsageReport> {
  const window = { tenantId, ...windowOf(range) };
  const { stepMs, steps } = window;
  const rows = [...(await readRollups(tx, window)), ...(await readRefusals(tx, window))];
  const points = Array.from({ length: steps }, (_, step) => ({
    start: new Date(window.fromMs + step * stepMs).toISOString(),
    end: new Date(window.fromMs + (step + 1) * stepMs).toISOString(),
    ...totalsOf(rows.filter((row) => row.step === step)),
  }));
  return {
    from: points[0]!.start,
    to: points.at(-1)!.end,
    timeZone: "UTC",
    step: { unit: "minute", count: stepMs / MINUTE_MS },
    groups: [],
    stepMs,
    points,
    totals: totalsOf(rows),
  };
}
