import type { Hold } from "@/lib/admission/holds";
import type { Spender } from "@/lib/core/budgets";
import { usageOf } from "@/lib/core/usage";
import { budgetsFor } from "./budgets";
import type { Call, Order } from "./call";
import type { Bid, Quote } from "./quote";

export function spenderOf({ labels }: Order, { caller, offer }: Quote): Spender {
  return { tenantId: caller.tenant.id, keyId: caller.key.id, model: offer.model.id, endUser: labels.endUser };
}

/** All that admission is to set aside for one bid. */
export function holdFor(call: Call, order: Order, quote: Quote, bid: Bid): Hold {
  const { caller, offer, request, inputTokens } = quote;
  const { model, provider, priceId, rateId, markupPercent, prices, share } = offer;
  const outputTokens = quote.outputTokens(bid.cap);
  const { endpoint, lane, retries } = order;
  return {
    callId: call.id,
    attempt: retries?.failed.length ?? 0,
    seat: undefined,
    admittedMs: undefined,
    scopes: caller.scopes,
    amount: caller.observe ? 0n : bid.hold,
    budgets: request.free ? [] : budgetsFor(caller, spenderOf(order, quote), call.startMs),
    inputTokens,
    outputTokens,
    // Providers count their batches apart from their limits for live calls.
    claim:
      request.free || order.hit || order.providerBatch
        ? undefined
        : share.claim(lane, inputTokens, bid.cap * request.answers),
    identity: {
      tenantId: caller.tenant.id,
      keyId: caller.key.id,
      model: model.id,
      provider: provider.id,
      endpoint,
      priceId,
      rateId,
      markupPercent,
    },
    stream: request.stream,
    background: request.background,
    estimatedCost: prices.price(usageOf({ input: inputTokens, output: outputTokens }), call.startMs).amount,
  };
}
