import { correctionOf, NO_CORRECTIONS, type Corrections } from "@/lib/admission/holds";
import type { Amounts } from "@/lib/admission/shares";
import type { CallFlag, CallStatus } from "@/lib/core/calls";
import { cleanText } from "@/lib/core/text";
import { specOf } from "@/lib/protocols/protocols";
import type { SettledCall } from "@/lib/usage/settled-call";
import type { Admitted, Entrance } from "./admit";
import { bill, showsWork, type BillingTerms } from "./bill";
import type { Call, Order } from "./call";
import type { Failure } from "./failure";
import type { Outcome } from "./relay";

const CUT_BY_US: Outcome["interruption"][] = ["stopping", "timeout", "too_large"];

function statusOf({ interruption, metering }: Outcome, failure: Failure | null): CallStatus {
  if (!failure) return metering?.cancelled ? "stopped" : "ok";
  return interruption === "client_left" || interruption === "stopping" ? "stopped" : "failed";
}

/** Gives back what admission took, for an attempt that came to nothing. Only a call's first takes a request. */
export function cancellationOf({ hold, tookTokens }: Admitted, keepsRequest = hold.attempt > 0): Corrections {
  return tookTokens ? [keepsRequest ? 0 : -1, -hold.inputTokens, -hold.outputTokens] : NO_CORRECTIONS;
}

export function billingTermsOf(call: Call, { quote, cap }: Admitted): BillingTerms {
  const { request } = quote;
  return {
    startMs: call.startMs,
    observe: quote.caller.observe,
    modes: request.needs.modes,
    likelyInputTokens: quote.likelyInputTokens,
    mostOutputTokens: cap === null ? null : cap * request.answers,
  };
}

/** The call's record as it stands at admission: nothing used, nothing charged. */
export function draftOf(call: Call, { labels, lane, retries }: Order, admitted: Admitted): SettledCall {
  const { hold, quote, cap } = admitted;
  const { identity } = hold;
  const { request, offer } = quote;
  const flags: CallFlag[] = [];
  if (cap !== null && cap < (request.outputCap ?? quote.askedCap)) flags.push("capped");
  if (lane === "bulk" && hold.claim) flags.push("bulk");
  if (quote.caller.forBatches) flags.push("batch");
  if (offer.provider.own) flags.push("own_key");
  if (offer.provider.protocol !== call.protocol.name) flags.push("translated");
  // Every field is spelt out, so that all records have one shape, which is far quicker to fill and write.
  return {
    id: call.id,
    tenantId: identity.tenantId,
    keyId: identity.keyId,
    model: identity.model,
    provider: identity.provider,
    endpoint: identity.endpoint,
    priceId: identity.priceId,
    rateId: identity.rateId,
    markupPercent: identity.markupPercent,
    status: "ok",
    httpStatus: undefined,
    errorCode: undefined,
    stream: request.stream,
    estimated: false,
    flags,
    input: 0,
    cacheRead: 0,
    cacheWrite: 0,
    cacheWriteLong: 0,
    output: 0,
    reasoning: 0,
    usage: undefined,
    rawUsage: undefined,
    estimatedInputTokens: hold.inputTokens,
    estimatedOutputTokens: hold.outputTokens,
    roughTextTokens: quote.roughTextTokens,
    hold: String(hold.amount),
    cost: "0",
    charge: "0",
    observedCharge: quote.caller.observe ? "0" : undefined,
    cacheSavings: undefined,
    admittedMs: hold.admittedMs,
    waitMs: admitted.waitMs,
    firstByteMs: undefined,
    latencyMs: undefined,
    leftMs: undefined,
    endUser: labels.endUser,
    tags: labels.tags,
    providerRequestId: undefined,
    failedAttempts: retries && JSON.stringify(retries.failed),
    created: undefined,
  };
}

export function settlementOf(
  call: Call,
  order: Order,
  admitted: Admitted,
  outcome: Outcome,
  failure: Failure | null,
): { release: Corrections; settled: SettledCall } {
  const { hold, quote } = admitted;
  const { metering } = outcome;
  const requestId = outcome.headers[specOf(quote.offer.provider.protocol).requestIdHeader];
  const settled = draftOf(call, order, admitted);
  settled.status = statusOf(outcome, failure);
  settled.httpStatus = outcome.status;
  if (failure) settled.errorCode = failure.error.code ?? failure.error.type ?? "provider_error";
  settled.firstByteMs = outcome.firstByteMs;
  settled.latencyMs = call.elapsedMs;
  settled.providerRequestId = requestId && cleanText(String(requestId), 200);

  const refused = outcome.status !== undefined && !metering;
  const abandoned = outcome.interruption === "client_left" && outcome.sent && !refused;
  if (!quote.request.free && (showsWork(metering) || abandoned)) {
    bill(settled, metering, billingTermsOf(call, admitted), quote.offer, hold.amount);
  } else if (!quote.request.free && outcome.sent && !refused && CUT_BY_US.includes(outcome.interruption)) {
    // The provider may well bill it, but the client had nothing for it.
    settled.cost = String(hold.estimatedCost);
    settled.estimated = true;
  }
  if (call.client.left) {
    settled.flags.push("client_left");
    settled.leftMs = call.leftMs;
  }

  // A call that reached the provider keeps its request, even if it failed.
  return {
    release: admitted.tookTokens && outcome.sent ? correctionOf(settled) : cancellationOf(admitted),
    settled,
  };
}

/** Frees the hold, and lets in whoever waits for it. Resolves once the journal has the call's record, if it has one. */
export function settle(
  { admission, lines }: Entrance,
  call: Call,
  { admitted, release, settled }: { admitted: Admitted; release: Corrections; settled?: SettledCall },
  used?: Amounts,
): Promise<void> {
  if (settled) call.settled = settled;
  const journaled = admission.settle(admitted.hold, release, settled, used);
  lines.wakeHeads(admitted.hold.identity.tenantId);
  return journaled;
}
