import {
  DEFAULT_CONTEXT_WINDOW,
  DEFAULT_MAX_IMAGE_TOKENS,
  type PublishedModel,
} from "@/lib/contracts/documents";
import type { Model } from "@/lib/contracts/models";
import type { RouteName } from "@/lib/contracts/versions";
import { groupBy } from "@/lib/core/lists";
import { defaultedIn } from "@/lib/pricing/sheets";
import type { Model as ModelRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { found } from "./changes";
import { ratesFrom, type PricedRoute } from "./rating";
import {
  sameRoute,
  scheduledIn,
  scheduleOf,
  stepAt,
  versionView,
  type StoredStep,
  type Timeline,
} from "./timelines";
import { livePrices, liveRates, timeNow, writePrices, writeRates } from "./versions";

/** A model with its prices and rates, as they stand at one moment. */
export interface StoredModel extends ModelRow {
  routes: (RouteName & { prices: StoredStep[]; order: number | null; weight: number | null })[];
  rates: StoredStep[];
}

/** Without an order, a list of routes means: fail over from each to the next. */
function placeOf(route: StoredModel["routes"][number], position: number): { order: number; weight: number } {
  return { order: route.order ?? position, weight: route.weight ?? 1 };
}

export async function readModels(tx: Transaction, ids?: string[], at?: Date): Promise<StoredModel[]> {
  const now = at ?? (await timeNow(tx));
  const rows = await tx.model.findMany({
    where: { id: ids && { in: ids } },
    include: { routes: { orderBy: { position: "asc" } } },
    orderBy: { id: "asc" },
  });
  const prices = groupBy(await livePrices(tx, now, ids), (step) => step.modelId);
  const rates = groupBy(await liveRates(tx, now, "none", ids), (step) => step.modelId);
  return rows.map((row) => ({
    ...row,
    routes: row.routes.map(({ providerId, providerModel, order, weight }) => {
      const name = { provider: providerId, model: providerModel };
      return {
        ...name,
        order,
        weight,
        prices: prices.get(row.id)?.filter(({ route }) => sameRoute(route, name)) ?? [],
      };
    }),
    rates: rates.get(row.id) ?? [],
  }));
}

export async function readModel(tx: Transaction, id: string, at?: Date): Promise<StoredModel> {
  return found("model", id, (await readModels(tx, [id], at))[0] ?? null);
}

/** Stores the routes' prices, and the rates that `decisions` come to. A route that is gone loses its price. */
export async function writeSheets(
  tx: Transaction,
  now: Date,
  stored: Pick<StoredModel, "id" | "routes" | "rates">,
  routes: PricedRoute[],
  decisions: Timeline,
): Promise<void> {
  const pricesIn = <T>(list: (RouteName & { prices: T[] })[], name: RouteName): T[] =>
    list.find((route) => sameRoute(route, name))?.prices ?? [];
  const gone = stored.routes.filter((old) => !routes.some((route) => sameRoute(route, old)));
  for (const route of [...routes, ...gone])
    await writePrices(tx, now, stored.id, route, pricesIn(stored.routes, route), pricesIn(routes, route));
  const rates = routes.length > 0 ? ratesFrom(decisions, routes) : [];
  await writeRates(tx, now, { modelId: stored.id }, stored.rates, rates);
}

export function publishedModel(model: StoredModel): PublishedModel {
  return {
    id: model.id,
    createdAtMs: model.createdAt.getTime(),
    maxOutputTokens: model.maxOutputTokens,
    contextWindow: model.contextWindow ?? DEFAULT_CONTEXT_WINDOW,
    maxImageTokens: model.maxImageTokens ?? DEFAULT_MAX_IMAGE_TOKENS,
    rates: scheduleOf(model.rates),
    routes: model.routes.map((route, position) => ({
      ...route,
      ...placeOf(route, position),
      prices: scheduleOf(route.prices),
    })),
  };
}

export function modelView({ routes, rates, createdAt, ...fields }: StoredModel): Model {
  const inForce = stepAt(rates, 0);
  return {
    ...fields,
    routes: routes.map((route, position) => {
      const { provider, model, prices } = route;
      const { sheet, origin } = stepAt(prices, 0);
      return {
        provider,
        model,
        ...placeOf(route, position),
        orderSet: route.order !== null,
        prices: sheet,
        defaultedPrices: defaultedIn(sheet),
        filledPrices: origin.filled ?? [],
        catalogue: origin.catalogue ?? null,
        scheduledPrices: scheduledIn(prices).map(versionView),
      };
    }),
    rates: inForce.sheet,
    defaultedRates: defaultedIn(inForce.sheet),
    filledRates: inForce.origin.filled ?? [],
    scheduledRates: scheduledIn(rates).map(versionView),
    ratesFollow: inForce.origin.follows ?? null,
    createdAt: createdAt.toISOString(),
  };
}
