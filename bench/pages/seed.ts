import { availableParallelism } from "node:os";
import type { Client } from "pg";
import { closeMonths } from "@/lib/billing/statements/close";
import { SIMULATOR_URL, tenantDocument } from "@/lib/contracts/documents";
import { firstCallIdAt, newCallId } from "@/lib/core/ids";
import { DAY_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";
import { markPending } from "@/lib/publishing/outbox";
import { publishPending } from "@/lib/publishing/publish";
import { withPostgres } from "@/lib/runtime/stores/postgres-client";
import { db } from "@/lib/stores/postgres";
import { UNBILLED } from "@/lib/usage/basis";
import { foldAfter } from "@/lib/usage/fold";
import { GRAIN_MS, oldestMinuteMs } from "@/lib/usage/grains";
import { BINS_PER_DOUBLING, DIGITS_PER_BIN } from "@/lib/usage/histogram";
import { ensurePartitions } from "@/lib/usage/partitions";
import type { Installation } from "../installation";

export const TENANTS = 10_000;
export const DAYS = 90;
const MODELS = 8;
const PROVIDERS = 3;
/** Calls come in sessions: one end user's calls to one model, half a minute apart. */
const SESSION_CALLS = 10;
const SPACING_MS = 30_000;
/** Of ten million calls, a million a month. The rest fall off as 1/rank. */
const LARGEST_SHARE = 0.3;
const GRANT_NANOS = 10n ** 15n;

export const tenantAt = (rank: number): string => `tenant-${rank}`;

async function addCatalog(sluice: Installation): Promise<void> {
  const providers = Array.from({ length: PROVIDERS }, (_, index) => `provider-${index}`);
  for (const provider of providers)
    await sluice.api("PUT", `/providers/${provider}`, { protocol: "openai", baseUrl: SIMULATOR_URL });
  const prices = { input: "2", cacheRead: "0.5", output: "8" };
  const routes = providers.map((provider) => ({ provider, model: "simulator", prices }));
  for (let model = 0; model < MODELS; model++)
    await sluice.api("PUT", `/models/model-${model}`, { maxOutputTokens: 4096, routes });
  await sluice.api("PUT", "/plans/bench", { limits: { rpm: 600, inputTpm: 1e6 }, markupPercent: "20" });
}

const TENANTS_SQL = `
  INSERT INTO tenants (id, name, plan_id, observe, created_at)
  SELECT 'tenant-' || rank, 'Tenant ' || md5(rank::text), 'bench', CASE WHEN rank % 10 = 7 THEN true END,
    now() - interval '${DAYS + 1} days'
  FROM generate_series(1, ${TENANTS}) AS rank;
  INSERT INTO keys (id, tenant_id, name, hash, hint)
  SELECT 'key_' || left(md5(rank || '-' || number), 16), 'tenant-' || rank, 'Key ' || number, md5(rank || ' ' || number), 'abcd'
  FROM generate_series(1, ${TENANTS}) AS rank, generate_series(0, CASE WHEN rank <= 100 THEN 9 ELSE 1 END) AS number`;

/** Each begins in the first two thirds of a quarter of an hour, so that one entry can cover it. */
function sessionsSql(calls: number, endMs: number): string {
  const sessions = Math.ceil(calls / SESSION_CALLS);
  return `
    SELECT setseed(0.5);
    CREATE UNLOGGED TABLE seeded_sessions AS
    SELECT at - at % ${GRAIN_MS.quarter} / 3 AS ms, rank,
      1 + row_number() OVER (PARTITION BY rank ORDER BY number DESC) AS seq,
      'key_' || left(md5(rank || '-' || floor(random() ^ 2 * CASE WHEN rank <= 100 THEN 10 ELSE 2 END)), 16) AS key_id,
      'model-' || floor(random() ^ 2 * ${MODELS}) AS model, 'provider-' || floor(random() ^ 2 * ${PROVIDERS}) AS provider,
      CASE WHEN rank % 2 = 1 THEN 'user-' || floor(random() ^ 3 * (5 + 2000 / rank)) END AS end_user,
      CASE WHEN rank % 4 = 1 THEN ARRAY['feature-' || floor(random() ^ 2 * 12), 'prod'] END AS tags
    FROM (
      SELECT number, ${endMs} - (number::bigint * ${DAYS * DAY_MS}) / ${sessions} AS at,
        CASE WHEN random() < ${LARGEST_SHARE} THEN 1 ELSE floor(2 * ${(TENANTS + 1) / 2} ^ random())::int END AS rank
      FROM generate_series(1, ${sessions}) AS number) AS drawn`;
}

/** Priced as the catalog above says. A session's first call never fails, so that its entry has an amount. */
const callsSql = (dayMs: number): string => `
  SELECT setseed(${Math.sin(dayMs)});
  INSERT INTO calls (
    id, tenant_id, key_id, model, provider, endpoint, price_id, rate_id, markup_percent, status, http_status, error_code,
    stream, estimated, flags, input, cache_read, cache_write, cache_write_long, output, reasoning,
    estimated_input_tokens, estimated_output_tokens, hold, cost, charge, cache_savings, entry_seq,
    wait_ms, first_byte_ms, latency_ms, end_user, tags, provider_request_id)
  SELECT (lpad(to_hex(ms), 12, '0') || '7' || left(salt, 19))::uuid, 'tenant-' || rank, key_id, model, provider, 'chat',
    price_id, rate_id, '20', CASE ok WHEN 1 THEN 'ok' ELSE 'failed' END, CASE ok WHEN 1 THEN 200 ELSE 429 END,
    CASE ok WHEN 0 THEN 'rate_limit_exceeded' END, seq % 2 = 0, false, '{}', input * ok, cached * ok, 0, 0, output * ok, 0,
    input, output, 50000000, (input * 2000 + cached * 500 + output * 8000) * ok,
    (input * 2400 + cached * 600 + output * 9600) * ok, cached * 1800 * ok, CASE ok WHEN 1 THEN seq END,
    wait_ms, 200 + input / 4, 300 + output * 12, end_user, tags, 'req_' || salt
  FROM (
    SELECT ms + step * ${SPACING_MS} AS ms, rank, seq, key_id, model, provider, end_user, tags, price_id, rate_id,
      md5(random()::text) AS salt, (step = 0 OR random() > 0.02)::int AS ok, 50 + (random() ^ 3 * 8000)::int AS input,
      (step % 2) * 1024 AS cached, 5 + (random() ^ 2 * 900)::int AS output, (random() ^ 40 * 4000)::int AS wait_ms
    FROM (
        SELECT sessions.*, prices.id AS price_id, rates.id AS rate_id FROM seeded_sessions AS sessions
        JOIN prices ON (prices.model_id, provider_id) = (model, provider)
        JOIN (SELECT model_id, max(id) AS id FROM rates GROUP BY 1) AS rates ON rates.model_id = model
        WHERE ms >= ${dayMs} AND ms < ${dayMs + DAY_MS} ORDER BY ms) AS priced,
      generate_series(0, ${SESSION_CALLS - 1}) AS step OFFSET 0) AS drawn`;

const START_OF_CALL =
  "to_timestamp(('x' || left(id::text, 8) || substr(id::text, 10, 4))::bit(48)::bigint / 1000)";

const LEDGER_SQL = `
  INSERT INTO grants (id, tenant_id, kind, amount, paid, starts_at, entry_seq)
  SELECT 'grant_' || id, id, 'goodwill', ${GRANT_NANOS}, 0, 'epoch', 1 FROM tenants WHERE plan_id = 'bench';
  INSERT INTO entries (tenant_id, seq, kind, debit, credit, amount, balance_after, grant_ids, moved)
  SELECT tenant_id, 1, 'grant', 'grants', 'tenant', amount, amount, ARRAY[id], ARRAY[amount]
  FROM grants WHERE tenant_id LIKE 'tenant-%';
  INSERT INTO entries (tenant_id, seq, kind, debit, credit, amount, balance_after, grant_ids, moved, created_at, effective_at)
  SELECT tenant_id, entry_seq, 'charge', 'tenant', 'revenue', sum(charge),
    ${GRANT_NANOS} - sum(sum(charge)) OVER (PARTITION BY tenant_id ORDER BY entry_seq),
    ARRAY['grant_' || tenant_id], ARRAY[-sum(charge)], max(${START_OF_CALL}), max(${START_OF_CALL})
  FROM calls WHERE entry_seq IS NOT NULL GROUP BY 1, 2;
  INSERT INTO accounts (tenant_id, seq, balance, remainders)
  SELECT tenant_id, max(seq), min(balance_after),
    jsonb_build_object('grant_' || tenant_id, jsonb_build_array(min(balance_after)::text, 0, NULL))
  FROM entries WHERE tenant_id LIKE 'tenant-%' GROUP BY 1`;

const PROVIDER_COSTS_SQL = `
  INSERT INTO provider_costs (day, provider, provider_model, model, class, quantity, cost, calls, estimated, lost, guessed_cost, worst_cost)
  SELECT (${START_OF_CALL} AT TIME ZONE 'UTC')::date, provider, 'simulator', model, '', 0, sum(cost), count(*), 0, 0, 0, 0
  FROM calls GROUP BY 1, 2, 4`;

/** Without triggers: the one that numbers entries would update one row 300,000 times in one transaction. */
const SETTINGS_SQL =
  "SET session_replication_role = replica; SET work_mem = '256MB'; SET synchronous_commit = off; SET jit = off";

function histogramOf(column: string, counts: string): string {
  const bin = `CASE WHEN ${column} < 1 THEN 0 ELSE 1 + round(ln(${column}::float8) / ln(2::float8) * ${BINS_PER_DOUBLING})::int END`;
  return `sum_histograms(CASE WHEN ${counts} THEN ('1e' || ${DIGITS_PER_BIN} * ${bin})::numeric ELSE 0 END)`;
}

/** What booking would have appended, in the fold's order. Minutes that it would not keep are summed by the quarter. */
function changesSql(dayMs: number): string {
  return `
    INSERT INTO rollup_changes (
      tenant_id, minute, model, key_id, provider, end_user, tags, basis, calls, errors, provider_429s,
      input, cache_read, output, cost, charge, cache_savings, latency, first_token, wait)
    SELECT tenant_id COLLATE "C",
      date_bin(CASE WHEN id < '${firstCallIdAt(oldestMinuteMs())}' THEN interval '15 min' ELSE '1 min' END, ${START_OF_CALL}, 'epoch'),
      model, key_id, provider, end_user, array_to_string(tags, ','),
      CASE status WHEN 'ok' THEN rate_id || ' ' || markup_percent ELSE '${UNBILLED}' END,
      count(*), sum((status = 'failed')::int), sum((http_status = 429)::int),
      sum(input), sum(cache_read), sum(output), sum(cost), sum(charge), sum(cache_savings),
      ${histogramOf("latency_ms", "status = 'ok'")}, ${histogramOf("first_byte_ms", "status = 'ok' AND stream")},
      ${histogramOf("wait_ms", "true")}
    FROM calls WHERE id >= '${firstCallIdAt(dayMs)}' AND id < '${firstCallIdAt(dayMs + DAY_MS)}'
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8`;
}

/** This connection's own queue, which hides the one that the worker folds. */
const OWN_QUEUE_SQL = `
  SET temp_buffers = '256MB';
  CREATE TEMPORARY TABLE rollup_changes (LIKE public.rollup_changes INCLUDING DEFAULTS INCLUDING IDENTITY)`;

/** A whole day in one fold, so that all but the rollups of weeks are written once. */
async function addDay(pg: Client, dayMs: number): Promise<void> {
  await pg.query(`${callsSql(dayMs)}; ${changesSql(dayMs)}; ANALYZE rollup_changes`);
  const { text, values } = foldAfter({ tenantId: "", id: 0n }, Number.MAX_SAFE_INTEGER);
  await pg.query("SET enable_nestloop = off");
  await pg.query(text, values);
  await pg.query("RESET enable_nestloop; TRUNCATE rollup_changes");
}

/** No rollup spans two weeks, so each core takes a week at a time. The newest have minutes too, and go first. */
async function addDays(url: string, endMs: number): Promise<void> {
  const weeks = Array.from({ length: Math.ceil(DAYS / 7) + 1 }, (_, ago) =>
    startOfSpan(endMs - ago * GRAIN_MS.week, GRAIN_MS.week),
  ).values();
  async function takeWeeks(pg: Client): Promise<void> {
    await pg.query(`${SETTINGS_SQL}; ${OWN_QUEUE_SQL}`);
    for (const weekMs of weeks) {
      for (let dayMs = weekMs; dayMs < weekMs + GRAIN_MS.week; dayMs += DAY_MS) await addDay(pg, dayMs);
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, () => withPostgres(url, takeWeeks)));
}

export async function seed(sluice: Installation, pg: Client, calls: number): Promise<void> {
  const endMs = Date.now() - SESSION_CALLS * SPACING_MS - MINUTE_MS;
  const tenantIds = Array.from({ length: TENANTS }, (_, index) => tenantAt(index + 1));
  const steps: Record<string, () => Promise<unknown>> = {
    catalog: () => addCatalog(sluice),
    tenants: () => pg.query(`${SETTINGS_SQL}; ${TENANTS_SQL}`),
    "calls and rollups": async () => {
      await ensurePartitions(
        Array.from({ length: DAYS + 2 }, (_, day) => newCallId(Date.now() - day * DAY_MS)),
      );
      await pg.query(
        `${sessionsSql(calls, endMs)}; CREATE INDEX ON seeded_sessions (ms); ANALYZE seeded_sessions`,
      );
      await addDays(sluice.stores().DATABASE_URL!, endMs);
      await pg.query("DROP TABLE seeded_sessions; ANALYZE calls");
    },
    ledger: async () => {
      await pg.query(LEDGER_SQL);
      await markPending(db(), tenantIds.map(tenantDocument));
      await publishPending();
    },
    costs: () => pg.query(PROVIDER_COSTS_SQL),
    statements: () => closeMonths(Date.now()),
    // The worker has meanwhile checked calls that had no entries yet.
    proofs: () => pg.query("DELETE FROM proofs WHERE findings <> '[]'"),
    vacuum: () => pg.query("VACUUM ANALYZE"),
  };
  for (const [name, step] of Object.entries(steps)) {
    const startMs = performance.now();
    await step();
    console.log(`Seeded: ${name}, in ${Math.round((performance.now() - startMs) / 1000)} s`);
  }
}
