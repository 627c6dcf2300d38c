import type { PriceSheet } from "@/lib/contracts/documents";
import type { Attempt, Call, CallDetail, Itemisation } from "@/lib/contracts/calls";
import { SluiceError } from "@/lib/core/errors";
import { timeOfCall } from "@/lib/core/ids";
import { formatDecimal } from "@/lib/core/money";
import { usageOf, type Tokens, type Usage } from "@/lib/core/usage";
import { itemise } from "@/lib/pricing/itemise";
import { Tariff } from "@/lib/pricing/tariff";
import type { Call as CallRow } from "@/lib/stores/generated/client";
import { reportsDb, withTenant, type Transaction } from "@/lib/stores/postgres";
import { requireKept } from "./retired";
import { failedAttemptsIn, lastAttemptStartMs } from "./attempts";
import { costMarkupOf } from "./settled-call";

function totalsIn({ input, cacheRead, cacheWrite, cacheWriteLong, output, reasoning }: Tokens): Tokens {
  return { input, cacheRead, cacheWrite, cacheWriteLong, output, reasoning };
}

/** A call whose totals say it all keeps no `usage`. */
export function keptUsageIn(call: Tokens & { usage?: string | null }): Usage {
  return call.usage ? (JSON.parse(call.usage) as Usage) : usageOf(totalsIn(call));
}

/** Without the classes that it used none of. */
export function usageIn(row: Tokens & Pick<CallRow, "usage">): Usage {
  const { iterations, modes } = keptUsageIn(row);
  const used = (counts: object): object =>
    Object.fromEntries(Object.entries(counts).filter(([, count]) => count));
  return { iterations: iterations.map((each) => ({ ...each, counts: used(each.counts) })), modes };
}

function itemisationOf(row: CallRow, priceSheet: PriceSheet, rateSheet: PriceSheet): Itemisation {
  const [usage, startMs] = [usageIn(row), timeOfCall(row.id)];
  const [prices, rates] = [
    new Tariff(priceSheet, costMarkupOf(row)),
    new Tariff(rateSheet, row.markupPercent),
  ];
  const [cost, charge] = [prices.price(usage, startMs).amount, rates.price(usage, startMs).amount];
  return {
    lines: itemise(usage, startMs, prices, rates),
    cost: formatDecimal(cost),
    charge: formatDecimal(charge),
    matches:
      row.status === "lost" ? null : cost === row.cost && charge === (row.observedCharge ?? row.charge),
  };
}

function attemptsOf(row: CallRow, model: string): Attempt[] {
  const failed = failedAttemptsIn(row);
  const startMs = lastAttemptStartMs(row, failed);
  const { provider, httpStatus, errorCode, providerRequestId } = row;
  const durationMs = row.latencyMs === null ? null : Math.max(0, row.latencyMs - startMs);
  const status = row.status as Attempt["status"];
  return [
    ...failed.map((attempt): Attempt => ({
      status: "failed",
      httpStatus: null,
      errorCode: null,
      providerRequestId: null,
      ...attempt,
    })),
    { provider, model, status, startMs, durationMs, httpStatus, errorCode, providerRequestId },
  ];
}

function viewOf(row: CallRow): Call {
  return {
    id: row.id,
    startedAt: new Date(timeOfCall(row.id)).toISOString(),
    tenant: row.tenantId,
    key: row.keyId,
    model: row.model,
    provider: row.provider,
    endpoint: row.endpoint,
    status: row.status as Call["status"],
    httpStatus: row.httpStatus,
    errorCode: row.errorCode,
    stream: row.stream,
    usage: totalsIn(row),
    ...usageIn(row),
    estimated: row.estimated,
    flags: row.flags as Call["flags"],
    hold: formatDecimal(row.hold),
    cost: formatDecimal(row.cost),
    charge: formatDecimal(row.charge),
    observedCharge: row.observedCharge === null ? null : formatDecimal(row.observedCharge),
    markupPercent: row.markupPercent,
    hit:
      row.hitPercent === null ? null : { percent: row.hitPercent, savings: formatDecimal(row.hitSavings!) },
    entry: row.entrySeq === null ? null : Number(row.entrySeq),
    waitMs: row.waitMs,
    firstByteMs: row.firstByteMs,
    latencyMs: row.latencyMs,
    endUser: row.endUser,
    tags: row.tags,
    providerRequestId: row.providerRequestId,
    attemptCount: failedAttemptsIn(row).length + 1,
  };
}

function readAs<T>(tenantId: string | undefined, read: (tx: Transaction) => Promise<T>): Promise<T> {
  return tenantId === undefined ? read(reportsDb()) : withTenant(tenantId, read);
}

export async function readCalls(ids: string[], tenantId: string | undefined): Promise<Call[]> {
  if (ids.length === 0) return [];
  const rows = await readAs(tenantId, (tx) =>
    tx.call.findMany({ where: { id: { in: ids } }, orderBy: { id: "desc" } }),
  );
  return rows.map(viewOf);
}

/** To a tenant, another's call is one that is not booked. */
export async function getCall(
  id: string,
  tenantId?: string,
): Promise<Omit<CallDetail, "keyName" | "payment">> {
  await requireKept(reportsDb(), timeOfCall(id), "not_found");
  const row = await readAs(tenantId, (tx) => tx.call.findUnique({ where: { id, tenantId } }));
  if (!row)
    throw new SluiceError("not_found", `No call ${id} is booked. A call is booked just after it ends.`);
  const price = await reportsDb().price.findUniqueOrThrow({ where: { id: row.priceId } });
  const rate = await reportsDb().rate.findUniqueOrThrow({ where: { id: row.rateId } });
  const [prices, rates] = [price.sheet, rate.sheet] as unknown as [PriceSheet, PriceSheet];
  return {
    ...viewOf(row),
    leftMs: row.leftMs,
    attempts: attemptsOf(row, price.providerModel),
    estimate: { input: row.estimatedInputTokens, output: row.estimatedOutputTokens },
    priceVersion: price.id,
    pricesSince: price.effectiveFrom.toISOString(),
    rateVersion: rate.id,
    ratesSince: rate.effectiveFrom.toISOString(),
    exception: rate.tenantId !== null,
    itemisation: itemisationOf(row, prices, rates),
    providerModel: price.providerModel,
    prices,
    rates,
    rawUsage: row.rawUsage,
  };
}
