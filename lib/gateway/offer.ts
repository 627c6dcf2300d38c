import { hash } from "node:crypto";
import type { PublishedModel, PublishedProvider, Schedule } from "@/lib/contracts/documents";
import { formatDecimal, ONE, parseDecimal } from "@/lib/core/money";
import { Refusal } from "@/lib/core/refusals";
import type { Needs } from "@/lib/core/usage";
import { nextChangeMs, versionAt } from "@/lib/pricing/schedule";
import type { Tariff } from "@/lib/pricing/tariff";
import type { Caller } from "./caller";
import { modelOutOfScope } from "./scopes";
import { sharesOf, type Share } from "./share";

/** One route of a model as it is served to one tenant: what it costs us, what it is charged, and its capacity. */
export interface Offer {
  model: PublishedModel;
  provider: PublishedProvider;
  providerModel: string;
  priceId: number;
  prices: Tariff;
  rateId: number;
  rates: Tariff;
  markupPercent: string;
  share: Share;
}

/** A model's offers to one tenant, in the order in which to try them, and the span of time that they hold for. */
export interface Offers {
  list: Offer[];
  fromMs: number;
  untilMs: number;
}

type Route = Omit<PublishedModel["routes"][number], "provider"> & { provider: PublishedProvider };

const NOTHING_PERCENT = "-100";
const SEE_LIST = "GET /v1/models lists those that you can call.";

const refusal = (code: Refusal["code"], modelId: string, problem: string): Refusal =>
  new Refusal(code, `The model "${modelId.slice(0, 200)}" ${problem}`, { param: "model" });

export const notServed = (modelId: string): Refusal =>
  refusal("model_not_found", modelId, `is not served through this API. ${SEE_LIST}`);

/** What is needed and has no rate or no price. */
export const lackedBy = ({ rates, prices }: Offer, needs: Needs): string | undefined =>
  rates.lacks(needs) ?? prices.lacks(needs);

/** Weighted rendezvous hashing: a tenant keeps its route, and its prompt cache, on every process. */
function distanceOf(tenantId: string, { provider, model, weight }: Route): number {
  const draw = (hash("sha256", `${tenantId} ${provider.id} ${model}`, "buffer").readUInt32BE() + 1) / 2 ** 32;
  return -Math.log(draw) / weight;
}

/** The tenant's own providers first, then those dedicated to it, then by order and weight. */
function routesFor({ catalog, plan, tenant, terms }: Caller, model: PublishedModel): Route[] {
  const ours = model.routes.map((route) => ({ ...route, provider: catalog.providers.get(route.provider)! }));
  const own = tenant.ownProviders.flatMap((provider) =>
    ours
      .filter(
        (route) => route.provider.protocol === provider.protocol && route.provider.vendor === provider.vendor,
      )
      .filter((route, index, like) => like.findIndex((other) => other.model === route.model) === index)
      .map((route) => ({ ...route, provider })),
  );
  const rankOf = ({ provider }: Route): number => (provider.own ? 0 : provider.tenant ? 1 : 2);
  return (own.length > 0 && !tenant.ownKeyFallback ? own : [...own, ...ours])
    .filter(({ provider }) => !provider.own || plan.allowOwnKeys)
    .filter(({ provider }) => (provider.tenant ?? tenant.id) === tenant.id)
    .filter(({ provider }) => terms.vendors?.includes(provider.vendor) ?? true)
    .filter(({ provider }) => terms.regions?.includes(provider.region ?? "") ?? true)
    .sort(
      (a, b) =>
        rankOf(a) - rankOf(b) || a.order - b.order || distanceOf(tenant.id, a) - distanceOf(tenant.id, b),
    );
}

/** By exact name only. */
export function offersOf(caller: Caller, modelId: string, timeMs: number): Offers | Refusal {
  const { catalog, plan, tenant } = caller;
  const model = catalog.models.get(modelId);
  if (!model) return refusal("model_not_found", modelId, `does not exist. ${SEE_LIST}`);
  if (plan.models && !plan.models.includes(modelId)) {
    return refusal("model_not_in_plan", modelId, `is not in your plan. ${SEE_LIST}`);
  }
  const outOfScope = modelOutOfScope(caller.key, modelId);
  if (outOfScope) return outOfScope;
  const routes = routesFor(caller, model);
  if (routes.length === 0) {
    return refusal(
      "no_allowed_route",
      modelId,
      "is not served by any vendor, region or provider that you may use.",
    );
  }

  const agreed: Schedule = Object.hasOwn(tenant.rates, modelId) ? tenant.rates[modelId]! : [];
  const exception = versionAt(agreed, timeMs);
  const rates = exception?.sheet ? exception : versionAt(model.rates, timeMs);
  const usualMarkup = rates === exception ? "0" : caller.terms.markupPercent;
  const ownKeyMarkup = formatDecimal(parseDecimal(plan.ownKeyFeePercent) - 100n * ONE);

  const list = routes.flatMap(({ provider, model: providerModel, prices: schedule }) => {
    const prices = versionAt(schedule, timeMs);
    if (!prices?.sheet || !rates?.sheet) return [];
    const markupPercent = provider.own ? ownKeyMarkup : usualMarkup;
    return sharesOf(caller, provider, providerModel).map((share) => ({
      model,
      provider,
      providerModel,
      priceId: prices.id,
      prices: catalog.tariffOf(prices, provider.own ? NOTHING_PERCENT : "0"),
      rateId: rates.id,
      rates: catalog.tariffOf(rates, markupPercent),
      markupPercent,
      share,
    }));
  });
  if (list.length === 0) {
    return refusal(
      "model_not_priced",
      modelId,
      "has no price yet, so it cannot be called. Ask an admin to set one.",
    );
  }

  const schedules = [agreed, model.rates, ...routes.map((each) => each.prices)];
  return {
    list,
    fromMs: Math.max(...schedules.map((schedule) => versionAt(schedule, timeMs)?.fromMs ?? 0)),
    untilMs: Math.min(...schedules.map((schedule) => nextChangeMs(schedule, timeMs))),
  };
}
