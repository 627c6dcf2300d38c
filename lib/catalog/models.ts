import type { Change } from "@/lib/audit/change";
import type { Deleted } from "@/lib/contracts/fields";
import type { Model, ModelInput, RouteInput } from "@/lib/contracts/models";
import { requiredAtCreation } from "@/lib/contracts/patch";
import { invalidField } from "@/lib/core/errors";
import type { Transaction } from "@/lib/stores/postgres";
import { typedStep } from "./catalogue/ratios";
import { lockCatalog, removed, requireKnown, requireUnused, saved } from "./changes";
import { modelView, readModel, readModels, writeSheets } from "./model-rows";
import { rateDecision } from "./prices";
import { decisionsIn, type PricedRoute } from "./rating";
import { sameRoute, withStep, type Timeline } from "./timelines";
import { liveRates, timeNow } from "./versions";

export async function listModels(tx: Transaction): Promise<Model[]> {
  return (await readModels(tx)).map(modelView);
}

export async function getModel(tx: Transaction, id: string): Promise<Model> {
  return modelView(await readModel(tx, id));
}

async function checkRoutes(tx: Transaction, routes: RouteInput[]): Promise<void> {
  const ids = routes.map((route) => route.provider);
  const known = await tx.provider.findMany({ where: { id: { in: ids } }, select: { id: true } });
  requireKnown("provider", ids, known, (index) => `routes.${index}.provider`);
  const repeat = routes.findIndex(
    (route, index) => routes.findIndex((other) => sameRoute(route, other)) < index,
  );
  if (repeat >= 0) {
    const field = `routes.${repeat}`;
    throw invalidField(field, "repeats the provider and model of an earlier route");
  }
}

/** Prices and rates in `input` bind at once. `firstPrices` are what a new route starts from. */
export async function putModel(
  tx: Transaction,
  id: string,
  input: ModelInput,
  firstPrices: (now: Date) => Timeline = () => [],
): Promise<Change<Model>> {
  await lockCatalog(tx);
  const now = await timeNow(tx);
  const [current] = await readModels(tx, [id], now);
  const stored = current ?? { id, routes: [], rates: [] };
  const maxOutputTokens = requiredAtCreation(
    "maxOutputTokens",
    input.maxOutputTokens ?? current?.maxOutputTokens,
  );
  const routeInputs = requiredAtCreation<RouteInput[]>(
    "routes",
    input.routes ?? current?.routes.map(({ provider, model }) => ({ provider, model })),
  );
  await checkRoutes(tx, routeInputs);

  const routes: PricedRoute[] = [];
  for (const { provider, model, prices } of routeInputs) {
    const name = { provider, model };
    const kept = stored.routes.find((route) => sameRoute(route, name))?.prices ?? firstPrices(now);
    routes.push({
      ...name,
      prices: prices === undefined ? kept : withStep(kept, await typedStep(tx, name, prices, 0)),
    });
  }
  let decisions: Timeline = decisionsIn(stored.rates);
  if (input.rates !== undefined)
    decisions = withStep(decisions, await rateDecision(tx, routes[0]!, input.rates, 0));
  await writeSheets(tx, now, stored, routes, decisions);

  const data = { maxOutputTokens, contextWindow: input.contextWindow, maxImageTokens: input.maxImageTokens };
  await tx.model.upsert({ where: { id }, create: { id, ...data }, update: data });
  await tx.route.deleteMany({ where: { modelId: id } });
  await tx.route.createMany({
    data: routeInputs.map((route, position) => {
      const kept = current?.routes.find((other) => sameRoute(route, other));
      const { provider, model, order = kept?.order, weight = kept?.weight } = route;
      return { modelId: id, position, providerId: provider, providerModel: model, order, weight };
    }),
  });
  return saved("model", current ? modelView(current) : null, modelView(await readModel(tx, id, now)));
}

export async function deleteModel(tx: Transaction, id: string): Promise<Change<Deleted>> {
  await lockCatalog(tx);
  const now = await timeNow(tx);
  const model = await readModel(tx, id, now);
  const plans = await tx.plan.findMany({
    where: { models: { array_contains: [id] } },
    orderBy: { id: "asc" },
  });
  requireUnused(
    `Model ${id}`,
    "plan",
    plans.map((plan) => plan.id),
  );
  const exceptions = (await liveRates(tx, now, "all", [id])).filter((step) => step.sheet || step.fromMs > 0);
  requireUnused(`Model ${id}`, "exceptions of the tenant", [
    ...new Set(exceptions.map((step) => step.tenantId!)),
  ]);
  // Its history stays, so a later model of this name must find nothing in force.
  await writeSheets(tx, now, model, [], []);
  await tx.model.delete({ where: { id } });
  return removed("model", modelView(model));
}
