import { SIMULATOR_URL, type Protocol, type Vendor } from "@/lib/contracts/documents";
import { Refusal } from "@/lib/core/refusals";
import type { Bill } from "@/lib/protocols/objects/types";
import type { Call } from "../call";
import type { Caller } from "../caller";
import { lackedBy, type Offer } from "../offer";
import { modelOutOfScope } from "../scopes";

export const MODEL_HEADER = "x-sluice-model";

const STORING_VENDORS: Vendor[] = ["openai", "azure", "anthropic", "google"];

function rankOf({ provider }: Offer): number {
  if (provider.baseUrl === SIMULATOR_URL) return 3;
  if (STORING_VENDORS.includes(provider.vendor)) return 0;
  return provider.vendor === "other" ? 1 : 2;
}

/** In the order of the routes, so that a new object lies where the model's calls go. */
function offersOfModel(caller: Caller, model: string, protocol: Protocol, timeMs: number): Offer[] {
  const offers = caller.nativeOffersOf(model, protocol, timeMs);
  return offers instanceof Refusal ? [] : offers;
}

/**
 * Every way in which the tenant's plan reaches a provider of the protocol, the preferred first. Older
 * models come before newer ones, so that adding a model does not move where new objects go.
 */
export function usableOffers(caller: Caller, { protocol, startMs, client, claims }: Call): Offer[] {
  const chosen = client.header(MODEL_HEADER);
  return [...caller.catalog.models.keys()]
    .filter((model) => !modelOutOfScope(claims, model))
    .map((model) => offersOfModel(caller, model, protocol.name, startMs))
    .filter((offers): offers is [Offer, ...Offer[]] => offers.length > 0)
    .sort(
      ([a], [b]) =>
        Number(b.model.id === chosen) - Number(a.model.id === chosen) ||
        rankOf(a) - rankOf(b) ||
        a.model.createdAtMs - b.model.createdAtMs ||
        (a.model.id < b.model.id ? -1 : 1),
    )
    .flat();
}

/** The first that has the prices. Failing that the first of all, which admission refuses with the reason. */
export function offerFor(offers: Offer[], bill: Bill | undefined): Offer {
  const { providerModel, needs } = bill ?? {};
  const fitting = offers.filter(
    (offer) => !providerModel || offer.providerModel.replace(/^models\//, "") === providerModel,
  );
  const offer = fitting.find((each) => !needs || !lackedBy(each, needs)) ?? fitting[0];
  if (offer) return offer;
  const lacking = providerModel
    ? "the model that this object was made for"
    : "a model that is served through this API";
  throw new Refusal("model_not_in_plan", `Your plan does not have ${lacking}.`);
}
