import { Refusal } from "@/lib/core/refusals";
import type { CallRequest } from "@/lib/protocols/types";
import type { Call, Order } from "./call";
import type { Caller } from "./caller";
import type { Health } from "./health";
import { lackedBy, notServed, type Offer } from "./offer";
import { Quote, type Knowledge } from "./quote";
import { neverFits } from "./refusals";
import { kindOutOfScope, modelOutOfScope } from "./scopes";

const NO_HOSTED_TOOLS = new Refusal(
  "hosted_tool_not_allowed",
  "Your plan does not allow tools that the provider runs, because their cost has no upper bound.",
);

/** The offers that the call may go to: of its own protocol or a translation away, and where its objects are. */
export function offersFor(call: Call, caller: Caller, order: Order): Offer[] | Refusal {
  const { request, providers, translations, retries } = order;
  const all =
    kindOutOfScope(call.claims ?? caller.key, order.kinds) ??
    modelOutOfScope(call.claims, request.model) ??
    caller.offersOf(request.model, call.startMs);
  if (all instanceof Refusal) return all;
  if (order.hit) return [order.hit.offerAmong(all, caller)];
  const offers = all.filter(
    (offer) =>
      (offer.provider.protocol === call.protocol.name || translations) &&
      (providers?.includes(offer.provider.id) ?? true) &&
      retries?.standingOf(offer) !== "spent",
  );
  return offers.length > 0 ? offers : notServed(request.model);
}

/** In groups, of which a later one is used only if no offer in the earlier ones can serve the call at all. */
export function byPreference(offers: Offer[], { retries }: Order, tenant: string, health: Health): Offer[][] {
  const groups: Offer[][] = [[], [], []];
  for (const offer of offers) {
    const ailing = health.isAiling(offer.provider.id, offer.providerModel, tenant);
    const group = retries?.standingOf(offer) === "repeat" ? 2 : ailing ? 1 : 0;
    groups[group]!.push(offer);
  }
  return groups;
}

function unpricedIn(offer: Offer, { free, needs, model }: CallRequest): Refusal | undefined {
  const unpriced = free ? undefined : lackedBy(offer, needs);
  if (!unpriced) return undefined;
  const message = `The model "${model}" has no price for ${unpriced}, which this request needs. Leave that out, or ask an admin to set one.`;
  return new Refusal("unpriced_feature", message);
}

/** The call under one offer, or why that offer cannot serve it. */
export function quoteFor(
  call: Pick<Call, "protocol" | "startMs">,
  caller: Caller,
  order: Pick<Order, "request" | "translations" | "hit">,
  offer: Offer,
  knowledge: Knowledge,
): Quote | Refusal {
  if (order.hit) return order.hit.quote(caller, offer);
  const { protocol } = offer.provider;
  const request = protocol === call.protocol.name ? order.request : order.translations!.to(protocol);
  if (request instanceof Refusal) return request;
  if (request.hostedTools && !caller.plan.allowHostedTools) return NO_HOSTED_TOOLS;
  const unpriced = unpricedIn(offer, request);
  if (unpriced) return unpriced;
  const quote = new Quote(caller, offer, request, call.startMs, knowledge);
  return quote.inputTokens > caller.mostInputTokens && !caller.observe
    ? neverFits(caller, quote.inputTokens)
    : quote;
}
