import type { Change } from "@/lib/audit/change";
import { typedStep } from "@/lib/catalog/catalogue/ratios";
import { readModel } from "@/lib/catalog/model-rows";
import { timeNow } from "@/lib/catalog/versions";
import type { CorrectionDetail, CorrectionInput } from "@/lib/contracts/corrections";
import type { PriceSheet } from "@/lib/contracts/documents";
import type { RouteName } from "@/lib/contracts/versions";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { firstCallIdAt, newId } from "@/lib/core/ids";
import type { Correction as CorrectionRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { requireKept } from "@/lib/usage/retired";
import { previewPage } from "./preview";
import { getCorrection } from "./read";
import { lockRow, viewOf } from "./rows";
import { whyStale } from "./stale";

/** Previewed before the answer is sent. The worker does the rest. */
const PAGES_AT_ONCE = 4;

async function changed(
  tx: Transaction,
  id: string,
  before: CorrectionRow | null,
): Promise<Change<CorrectionDetail>> {
  const result = await getCorrection(tx, id);
  const was = before && { ...result, ...viewOf(before) };
  return { result, subject: `corrections/${id}`, before: was, after: result, documents: [] };
}

async function check(tx: Transaction, input: CorrectionInput, now: Date): Promise<void> {
  const { model, from, to, rates, tenant, route } = input;
  if (new Date(to) <= new Date(from)) throw invalidField("to", "must be later than the start");
  if (new Date(to) > now)
    throw invalidField("to", `must not be later than now, which is ${now.toISOString()}`);
  if (!rates && !route) throw invalidField("rates", "must be given, unless a route's prices are");
  if (tenant && route)
    throw invalidField("route", "must be corrected apart from a tenant's rates: it costs the same for all");
  await requireKept(tx, Date.parse(from));
  if (tenant) await requireTenant(tx, tenant);
  const priced = { modelId: model, providerId: route?.provider, providerModel: route?.model };
  if (route && !(await tx.price.findFirst({ where: priced })))
    throw invalidField("route", `must be one that ${model} has or had`);
}

/** Fills in the cache prices that were left out, as setting the sheet at that time would have. */
async function asStored(tx: Transaction, route: RouteName, typed: PriceSheet, from: Date): Promise<object> {
  if (!(await tx.provider.findUnique({ where: { id: route.provider } }))) return typed;
  return (await typedStep(tx, route, typed, from.getTime())).sheet!;
}

export async function createCorrection(
  tx: Transaction,
  input: CorrectionInput,
): Promise<Change<CorrectionDetail>> {
  const now = await timeNow(tx);
  const { routes } = await readModel(tx, input.model, now);
  await check(tx, input, now);
  const { rates, route } = input;
  const [id, startsAt] = [newId("cor"), new Date(input.from)];
  await tx.correction.create({
    data: {
      id,
      modelId: input.model,
      agreedWith: input.tenant,
      startsAt,
      endsAt: new Date(input.to),
      rates: rates ? await asStored(tx, routes[0]!, rates, startsAt) : undefined,
      route: route ? { ...route, prices: await asStored(tx, route, route.prices, startsAt) } : undefined,
      note: input.note,
      cursor: firstCallIdAt(startsAt.getTime()),
      createdAt: now,
    },
  });
  for (let page = 0; page < PAGES_AT_ONCE && (await previewPage(tx, id)); page++);
  return changed(tx, id, null);
}

/** Decides which tenants get an entry. The worker posts them. */
export async function postCorrection(
  tx: Transaction,
  id: string,
  chargeMore: boolean,
): Promise<Change<CorrectionDetail>> {
  // Of two previews of the same calls, only the first may pass.
  await lockAlone(tx, "posting corrections");
  const row = await lockRow(tx, id);
  if (row.status === "posting" || row.status === "posted") {
    if (chargeMore === row.chargeMore) return changed(tx, id, row);
    throw new SluiceError(
      "conflict",
      `It was posted with chargeMore ${row.chargeMore}. Preview the span again.`,
    );
  }
  if (row.status !== "ready")
    throw new SluiceError(
      "conflict",
      row.status === "discarded" ? "It was discarded." : "Its preview is not finished.",
    );
  const cause = await whyStale(tx, row);
  if (cause) throw new SluiceError("conflict", `The preview is stale: ${cause}. Preview it again.`);
  await tx.$executeRaw`
    UPDATE correction_effects SET outcome = CASE WHEN difference < 0 OR ${chargeMore} THEN 'due' ELSE 'waived' END
    WHERE correction_id = ${id} AND difference <> 0`;
  await tx.correction.update({ where: { id }, data: { status: "posting", chargeMore } });
  return changed(tx, id, row);
}

export async function discardCorrection(tx: Transaction, id: string): Promise<Change<CorrectionDetail>> {
  const row = await lockRow(tx, id);
  if (row.status === "posting" || row.status === "posted")
    throw new SluiceError("conflict", "It is posted, and stays. To undo it, correct the span again.");
  await tx.correction.update({ where: { id }, data: { status: "discarded" } });
  return changed(tx, id, row);
}
