import type { Change } from "@/lib/audit/change";
import { typedStep } from "@/lib/catalog/catalogue/ratios";
import { requireKnown } from "@/lib/catalog/changes";
import { readModels } from "@/lib/catalog/model-rows";
import { getPlan } from "@/lib/catalog/plans";
import {
  changeTimes,
  notScheduled,
  scheduledIn,
  scheduleOf,
  startOf,
  stepAt,
  versionView,
  withStep,
  type StoredStep,
  type Timeline,
} from "@/lib/catalog/timelines";
import { liveRates, timeNow, writeRates, type RateStep } from "@/lib/catalog/versions";
import { CATALOG_DOCUMENT, tenantDocument, type TenantDocument } from "@/lib/contracts/documents";
import type { Exception, ExceptionInput, PriceListItem } from "@/lib/contracts/prices";
import { groupBy } from "@/lib/core/lists";
import { defaultedIn, withMarkup } from "@/lib/pricing/sheets";
import { lockAlone, lockShared } from "@/lib/stores/locks";
import { reportsDb, withTenant, type Transaction } from "@/lib/stores/postgres";
import { getTenant, requireTenant } from "./tenants";

/** By model, leaving out exceptions that have ended. */
function byModel(steps: RateStep[]): [string, RateStep[]][] {
  return [...groupBy(steps, (step) => step.modelId)].filter(([, timeline]) =>
    timeline.some((step) => step.sheet || step.fromMs > 0),
  );
}

/** By tenant. One without exceptions is absent. */
export async function publishedExceptions(
  tx: Transaction,
  tenantIds: string[],
): Promise<Map<string, TenantDocument["rates"]>> {
  const byTenant = groupBy(await liveRates(tx, await timeNow(tx), tenantIds), (step) => step.tenantId!);
  return new Map(
    [...byTenant].map(([id, steps]) => [
      id,
      Object.fromEntries(byModel(steps).map(([model, timeline]) => [model, scheduleOf(timeline)])),
    ]),
  );
}

function viewOf(model: string, timeline: StoredStep[]): Exception {
  const inForce = timeline.find((step) => step.fromMs === 0 && step.sheet);
  return {
    model,
    inForce: inForce ? versionView(inForce) : null,
    scheduled: scheduledIn(timeline).map(versionView),
  };
}

export async function listExceptions(tx: Transaction, tenantId: string): Promise<{ items: Exception[] }> {
  const steps = await liveRates(tx, await timeNow(tx), [tenantId]);
  return { items: byModel(steps).map(([model, timeline]) => viewOf(model, timeline)) };
}

/** Keeps the tenant's exceptions still, and every model in being, until the transaction ends. */
async function lockExceptions(tx: Transaction, tenantId: string): Promise<{ now: Date; steps: RateStep[] }> {
  await lockShared(tx, CATALOG_DOCUMENT);
  await lockAlone(tx, tenantDocument(tenantId));
  await requireTenant(tx, tenantId);
  const now = await timeNow(tx);
  return { now, steps: await liveRates(tx, now, [tenantId]) };
}

async function save(
  tx: Transaction,
  now: Date,
  owner: { tenantId: string; modelId: string },
  stored: StoredStep[],
  wanted: Timeline,
): Promise<Change<Exception>> {
  const { tenantId, modelId } = owner;
  await writeRates(tx, now, owner, stored, wanted);
  const after = viewOf(modelId, await liveRates(tx, now, [tenantId], [modelId]));
  return {
    result: after,
    subject: `tenants/${tenantId}/exceptions`,
    tenantId,
    before: viewOf(modelId, stored),
    after,
    documents: [tenantDocument(tenantId)],
  };
}

export async function changeException(
  tx: Transaction,
  tenantId: string,
  input: ExceptionInput,
): Promise<Change<Exception>> {
  const { now, steps } = await lockExceptions(tx, tenantId);
  const models = await readModels(tx, [input.model], now);
  requireKnown("model", [input.model], models, () => "model");
  const stored = steps.filter(({ modelId }) => modelId === input.model);
  const step = await typedStep(tx, models[0]!.routes[0]!, input.rates, startOf(input.effectiveFrom, now));
  return save(tx, now, { tenantId, modelId: input.model }, stored, withStep(stored, step));
}

export async function cancelException(
  tx: Transaction,
  tenantId: string,
  versionId: number,
): Promise<Change<Exception>> {
  const { now, steps } = await lockExceptions(tx, tenantId);
  const step = scheduledIn(steps).find(({ id }) => id === versionId);
  if (!step) throw notScheduled(versionId);
  const stored = steps.filter(({ modelId }) => modelId === step.modelId);
  return save(
    tx,
    now,
    { tenantId, modelId: step.modelId },
    stored,
    stored.filter((each) => each !== step),
  );
}

function priceListItem(model: string, rates: Timeline, agreed: Timeline, markup: string): PriceListItem {
  const [first, ...later] = changeTimes(rates, agreed)
    .map((fromMs) => {
      const exception = stepAt(agreed, fromMs);
      return {
        fromMs,
        isException: exception.sheet !== null,
        sheet: exception.sheet ?? stepAt(rates, fromMs).sheet,
      };
    })
    .filter(({ sheet }, index, all) => index === 0 || sheet !== all[index - 1]!.sheet)
    .map(({ fromMs, isException, sheet }) => {
      const markupPercent = isException ? "0" : markup;
      return {
        effectiveFrom: new Date(fromMs).toISOString(),
        rates: sheet && withMarkup(sheet, markupPercent),
        defaulted: defaultedIn(sheet),
        source: isException ? ("exception" as const) : ("model" as const),
        markupPercent,
      };
    });
  return { model, ...first!, scheduled: later };
}

export async function getPriceList(tenantId: string): Promise<{ items: PriceListItem[] }> {
  const { plan, terms } = await getTenant(tenantId);
  // Plans and models are the operator's, so the tenant's role cannot read them.
  const now = await timeNow(reportsDb());
  const models = await readModels(reportsDb(), (await getPlan(reportsDb(), plan)).models ?? undefined, now);
  const agreed = new Map(byModel(await withTenant(tenantId, (tx) => liveRates(tx, now, [tenantId]))));
  return {
    items: models.map(({ id, rates }) =>
      priceListItem(id, rates, agreed.get(id) ?? [], terms.markupPercent!),
    ),
  };
}
