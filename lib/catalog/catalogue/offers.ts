import type { Change } from "@/lib/audit/change";
import type { OfferedModel, ProviderTest, SelectionInput } from "@/lib/contracts/catalogue";
import type { PublishedProvider } from "@/lib/contracts/documents";
import { modelId } from "@/lib/contracts/fields";
import type { Model } from "@/lib/contracts/models";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { groupBy } from "@/lib/core/lists";
import type { Transaction } from "@/lib/stores/postgres";
import { lockCatalog, savedTogether } from "../changes";
import type { ListedModel } from "../listing";
import { putModel } from "../models";
import { getProvider } from "../providers";
import { scheduledIn, stepAt } from "../timelines";
import { timelineOf } from "./convert";
import { EDITION, findEntry } from "./entries";

/** The models that a provider listed, with what the catalogue knows of each. */
export async function offersOf(
  tx: Transaction,
  provider: PublishedProvider,
  listed: ListedModel[],
): Promise<ProviderTest> {
  const taken = new Set((await tx.model.findMany({ select: { id: true } })).map(({ id }) => id));
  const routes = await tx.route.findMany({ where: { providerId: provider.id }, orderBy: { modelId: "asc" } });
  const users = groupBy(routes, (route) => route.providerModel);
  const now = new Date();
  const models: OfferedModel[] = [];
  for (const { model, contextWindow, maxOutputTokens } of listed) {
    const entry = await findEntry(provider.vendor, model);
    const timeline = entry ? timelineOf(entry, now) : [];
    models.push({
      model,
      contextWindow: contextWindow ?? entry?.model.context_window ?? null,
      maxOutputTokens: maxOutputTokens ?? null,
      entry: entry?.name ?? null,
      prices: stepAt(timeline, 0).sheet,
      scheduled: scheduledIn(timeline).map(({ fromMs, sheet }) => ({
        effectiveFrom: new Date(fromMs).toISOString(),
        prices: sheet,
      })),
      notes: entry?.model.price_comments ?? null,
      usedBy: users.get(model)?.map((route) => route.modelId) ?? [],
      idTaken: taken.has(model),
    });
  }
  return { vendor: provider.vendor, catalogue: EDITION, models };
}

async function requireFreeId(tx: Transaction, id: string, field: string): Promise<void> {
  if (!modelId.safeParse(id).success)
    throw invalidField(field, `is required, since ${id} cannot be a model's id`);
  if (await tx.model.findUnique({ where: { id } }))
    throw new SluiceError("conflict", `There is already a model ${id}. Give ${field} another name.`, field);
}

export async function addProviderModels(
  tx: Transaction,
  provider: string,
  input: SelectionInput,
): Promise<Change<{ items: Model[] }>> {
  await lockCatalog(tx);
  const { vendor } = await getProvider(tx, provider);
  const changes: Change<Model>[] = [];
  for (const [index, { model, id = model, prices, maxOutputTokens, ...chosen }] of input.models.entries()) {
    await requireFreeId(tx, id, `models.${index}.id`);
    const entry = await findEntry(vendor, model);
    const { contextWindow = entry?.model.context_window } = chosen;
    const body = { maxOutputTokens, contextWindow, routes: [{ provider, model, prices }] };
    changes.push(
      await putModel(tx, id, body, (now) => (entry && prices === undefined ? timelineOf(entry, now) : [])),
    );
  }
  return savedTogether(`providers/${provider}/models`, changes);
}
