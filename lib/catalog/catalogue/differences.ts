import type { Change } from "@/lib/audit/change";
import type { AcceptanceInput, CatalogueEdition, Difference } from "@/lib/contracts/catalogue";
import type { Vendor } from "@/lib/contracts/documents";
import type { Model } from "@/lib/contracts/models";
import { invalidField } from "@/lib/core/errors";
import type { Transaction } from "@/lib/stores/postgres";
import { lockCatalog, requireKnown, savedTogether } from "../changes";
import { readModels } from "../model-rows";
import { editSheets } from "../prices";
import { listProviders } from "../providers";
import type { PricedRoute } from "../rating";
import { isFromCatalogue, sameRoute, stepAt, type Timeline } from "../timelines";
import { timeNow } from "../versions";
import { acceptedTimeline, changesBetween } from "./compare";
import { timelineOf } from "./convert";
import { EDITION, findEntry } from "./entries";

async function vendorsOf(tx: Transaction): Promise<Map<string, Vendor>> {
  return new Map((await listProviders(tx)).map(({ id, vendor }) => [id, vendor]));
}

/** Undefined if the catalogue has no prices for the route. */
async function proposalFor(
  route: PricedRoute,
  vendors: Map<string, Vendor>,
  now: Date,
): Promise<{ entry: string; prices: Timeline } | undefined> {
  const entry = await findEntry(vendors.get(route.provider) ?? "other", route.model);
  const listed = entry ? timelineOf(entry, now) : [];
  return entry && listed.length > 0
    ? { entry: entry.name, prices: acceptedTimeline(route.prices, listed) }
    : undefined;
}

export async function listDifferences(
  tx: Transaction,
): Promise<{ catalogue: CatalogueEdition; items: Difference[] }> {
  const now = await timeNow(tx);
  const vendors = await vendorsOf(tx);
  const items: Difference[] = [];
  for (const model of await readModels(tx, undefined, now)) {
    for (const route of model.routes) {
      const proposal = await proposalFor(route, vendors, now);
      const changes = proposal ? changesBetween(route.prices, proposal.prices) : [];
      if (!proposal || changes.length === 0) continue;
      const inForce = stepAt(route.prices, 0);
      items.push({
        model: model.id,
        route: { provider: route.provider, model: route.model },
        entry: proposal.entry,
        setByHand: inForce.sheet !== null && !isFromCatalogue(inForce),
        changes,
        movesRates: model.rates.some(({ origin }) => sameRoute(origin.follows, route)),
      });
    }
  }
  return { catalogue: EDITION, items };
}

export async function acceptDifferences(
  tx: Transaction,
  { differences }: AcceptanceInput,
): Promise<Change<{ items: Model[] }>> {
  await lockCatalog(tx);
  const ids = differences.map(({ model }) => model);
  const known = await tx.model.findMany({ where: { id: { in: ids } } });
  requireKnown("model", ids, known, (index) => `differences.${index}.model`);
  const vendors = await vendorsOf(tx);
  const changes: Change<Model>[] = [];
  for (const id of new Set(ids)) {
    const change = await editSheets(tx, id, async (model, now) => {
      const routes: PricedRoute[] = [...model.routes];
      for (const [index, chosen] of differences.entries()) {
        if (chosen.model !== id) continue;
        const position = routes.findIndex((route) => sameRoute(route, chosen.route));
        const proposal = position >= 0 && (await proposalFor(routes[position]!, vendors, now));
        if (!proposal) {
          const field = `differences.${index}.route`;
          throw invalidField(field, `is no route of ${id} that the catalogue has prices for`);
        }
        routes[position] = { ...chosen.route, prices: proposal.prices };
      }
      return { routes };
    });
    changes.push(change);
  }
  return savedTogether("catalogue/differences", changes);
}
