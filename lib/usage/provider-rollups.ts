import { LISTED_TENANTS, USER_MINUTES } from "@/lib/contracts/capacity";
import { isOwnProviderId } from "@/lib/contracts/documents";
import { timeOfCall } from "@/lib/core/ids";
import { DAY_MS, HOUR_MS, MINUTE_MS, startOfSpan } from "@/lib/core/time";
import { inputTokens, outputTokens } from "@/lib/core/usage";
import { db, type Statements, type Transaction } from "@/lib/stores/postgres";
import { failedAttemptsIn, lastAttemptStartMs } from "./attempts";
import type { SettledCall } from "./settled-call";

/** Answers that blame the request, and say nothing of the provider's health. */
const REQUEST_FAULTS: (number | undefined)[] = [400, 413, 422];

interface Tally {
  minuteMs: number;
  provider: string;
  tenantId: string;
  attempts: number;
  provider429s: number;
  errors: number;
  input: number;
  cacheRead: number;
  output: number;
}

/** Each attempt counts in the minute that it began. A lost call does not count: its settlement may yet come. */
function tally(calls: SettledCall[]): Tally[] {
  const tallies = new Map<string, Tally>();
  function count(
    { provider, httpStatus }: Pick<SettledCall, "provider" | "httpStatus">,
    tenantId: string,
    timeMs: number,
    failed: boolean,
  ): Tally {
    const minuteMs = startOfSpan(timeMs, MINUTE_MS);
    const place = `${tenantId} ${minuteMs} ${provider}`;
    let sums = tallies.get(place);
    if (!sums) {
      // prettier-ignore
      sums = { minuteMs, provider, tenantId, attempts: 0, provider429s: 0, errors: 0, input: 0, cacheRead: 0, output: 0 };
      tallies.set(place, sums);
    }
    sums.attempts++;
    if (httpStatus === 429) sums.provider429s++;
    else if (failed && !REQUEST_FAULTS.includes(httpStatus)) sums.errors++;
    return sums;
  }
  for (const call of calls) {
    if (call.status === "lost") continue;
    const startMs = timeOfCall(call.id);
    const failed = failedAttemptsIn(call);
    for (const attempt of failed) count(attempt, call.tenantId, startMs + attempt.startMs, true);
    const sums = count(
      call,
      call.tenantId,
      startMs + lastAttemptStartMs(call, failed),
      call.status === "failed",
    );
    sums.input += inputTokens(call);
    sums.cacheRead += call.cacheRead;
    sums.output += outputTokens(call);
  }
  return [...tallies.values()].filter(({ provider }) => !isOwnProviderId(provider));
}

/** Rows that tenants share are written in order, so that two bookings cannot deadlock. */
export async function recordAttempts(tx: Statements, calls: SettledCall[]): Promise<void> {
  await tx.$executeRaw`
    WITH tallies AS (
      SELECT to_timestamp("minuteMs" / 1000) AS minute, * FROM json_to_recordset(${JSON.stringify(tally(calls))}::json)
        AS tally("minuteMs" bigint, provider text, "tenantId" text, attempts int, "provider429s" int, errors int,
          input bigint, "cacheRead" bigint, output bigint)
    ), uses AS (
      INSERT INTO provider_uses AS kept (minute, provider, tenant_id, attempts, input, output)
      SELECT minute, provider, "tenantId", attempts, input, output FROM tallies
      WHERE minute >= ${firstUserMinute()}
      ON CONFLICT (minute, provider, tenant_id) DO UPDATE SET
        attempts = kept.attempts + excluded.attempts,
        input = kept.input + excluded.input,
        output = kept.output + excluded.output
    ), minutes AS (
      INSERT INTO provider_minutes AS kept (minute, provider, attempts, provider_429s, errors, input, cache_read, output)
      SELECT minute, provider, sum(attempts), sum("provider429s"), sum(errors), sum(input), sum("cacheRead"), sum(output)
      FROM tallies GROUP BY 1, 2 ORDER BY 1, 2
      ON CONFLICT (minute, provider) DO UPDATE SET
        attempts = kept.attempts + excluded.attempts,
        provider_429s = kept.provider_429s + excluded.provider_429s,
        errors = kept.errors + excluded.errors,
        input = kept.input + excluded.input,
        cache_read = kept.cache_read + excluded.cache_read,
        output = kept.output + excluded.output
      RETURNING *
    )
    INSERT INTO provider_peaks AS kept (hour, provider, requests, input, uncached_input, output, tokens)
    SELECT date_trunc('hour', minute), provider,
      max(attempts - provider_429s), max(input), max(input - cache_read), max(output), max(input + output)
    FROM minutes GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (hour, provider) DO UPDATE SET
      requests = greatest(kept.requests, excluded.requests),
      input = greatest(kept.input, excluded.input),
      uncached_input = greatest(kept.uncached_input, excluded.uncached_input),
      output = greatest(kept.output, excluded.output),
      tokens = greatest(kept.tokens, excluded.tokens)`;
}

function firstUserMinute(): Date {
  return new Date(startOfSpan(Date.now(), MINUTE_MS) - (USER_MINUTES - 1) * MINUTE_MS);
}

function firstHourOf(days: number): Date {
  return new Date(startOfSpan(Date.now() - days * DAY_MS, HOUR_MS));
}

/** Minutes are kept for a day, so that a call which is booked late still adds to its minute's peak. */
export async function pruneProviderRollups(): Promise<void> {
  await db().providerUse.deleteMany({ where: { minute: { lt: firstUserMinute() } } });
  await db().providerMinute.deleteMany({ where: { minute: { lt: firstHourOf(1) } } });
  await db().providerPeak.deleteMany({ where: { hour: { lt: firstHourOf(7) } } });
}

interface Use {
  provider: string;
  attempts: number;
  inputTokens: number;
  outputTokens: number;
}

export function readMinutes(
  tx: Transaction,
  fromMs: number,
): Promise<(Use & { minuteMs: number; provider429s: number; errors: number })[]> {
  return tx.$queryRaw`
    SELECT provider, date_part('epoch', minute) * 1000 AS "minuteMs", attempts, provider_429s AS "provider429s", errors,
      input::float8 AS "inputTokens", output::float8 AS "outputTokens"
    FROM provider_minutes WHERE minute >= ${new Date(fromMs)}`;
}

/** The heaviest users of each provider, the heaviest first. */
export function readUsers(tx: Transaction): Promise<(Use & { tenant: string })[]> {
  return tx.$queryRaw`
    SELECT provider, tenant, attempts, "inputTokens", "outputTokens" FROM (
      SELECT *, row_number() OVER (
        PARTITION BY provider ORDER BY "inputTokens" + "outputTokens" DESC, attempts DESC, tenant) AS place
      FROM (
        SELECT provider, tenant_id AS tenant, sum(attempts)::float8 AS attempts,
          sum(input::float8) AS "inputTokens", sum(output::float8) AS "outputTokens"
        FROM provider_uses WHERE minute >= ${firstUserMinute()} GROUP BY 1, 2) AS sums
      ) AS ranked
    WHERE place <= ${LISTED_TENANTS} ORDER BY place`;
}

export type Peaks = Record<"requests" | "input" | "uncachedInput" | "output" | "tokens", number>;

/** The busiest minute of the last days, measure by measure. */
export function readPeaks(tx: Transaction, days: 1 | 7): Promise<(Peaks & { provider: string })[]> {
  return tx.$queryRaw`
    SELECT provider, max(requests) AS requests, max(input)::float8 AS input,
      max(uncached_input)::float8 AS "uncachedInput", max(output)::float8 AS output, max(tokens)::float8 AS tokens
    FROM provider_peaks WHERE hour >= ${firstHourOf(days)} GROUP BY 1`;
}
