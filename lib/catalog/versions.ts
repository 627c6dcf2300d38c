import type { PriceSheet } from "@/lib/contracts/documents";
import { belowCursor, toPage, type Page, type PageQuery } from "@/lib/contracts/pages";
import type { PastVersion, RouteName } from "@/lib/contracts/versions";
import { Prisma, type Price, type Rate } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import {
  fromNow,
  sameStep,
  scheduledIn,
  versionView,
  type Origin,
  type StoredStep,
  type Timeline,
} from "./timelines";

// The tables `prices` and `rates`. No row is ever edited: a change is a new row, and so is a cancellation.

type PriceStep = StoredStep & { modelId: string; route: RouteName };
export type RateStep = StoredStep & { modelId: string; tenantId: string | null };

type Row = Pick<Price, keyof Price & keyof Rate>;
interface NewRow {
  effectiveFrom: Date;
  sheet?: Prisma.InputJsonObject;
  origin?: Prisma.InputJsonObject;
  cancels?: number;
}

/** By Postgres's clock, so that every process agrees on which version is in force. */
export async function timeNow(tx: Transaction): Promise<Date> {
  const [row] = await tx.$queryRaw<
    { now: Date }[]
  >`SELECT date_trunc('milliseconds', clock_timestamp()) AS now`;
  return row!.now;
}

function stepOf(
  { id, modelId, effectiveFrom, sheet, origin }: Row,
  now: Date,
): StoredStep & { modelId: string } {
  const fromMs = effectiveFrom > now ? effectiveFrom.getTime() : 0;
  return { id, modelId, effectiveFrom, fromMs, sheet: sheet as PriceSheet | null, origin: origin as Origin };
}

const priceStepOf = (row: Price, now: Date): PriceStep => ({
  ...stepOf(row, now),
  route: { provider: row.providerId, model: row.providerModel },
});
const rateStepOf = (row: Rate, now: Date): RateStep => ({ ...stepOf(row, now), tenantId: row.tenantId });

/** Timeline by timeline, the row in force and then those to come. All that have begun count as one group. */
function liveRows<T>(
  tx: Transaction,
  table: string,
  owner: Record<string, string>,
  where: Prisma.Sql,
  now: Date,
): Promise<T[]> {
  const group = Prisma.raw(`model_id, ${Object.keys(owner).join()}, due`);
  const columns = Prisma.raw(
    Object.entries(owner)
      .map(([column, name]) => `${column} AS "${name}"`)
      .join(),
  );
  return tx.$queryRaw<T[]>`
    SELECT DISTINCT ON (${group}) id, model_id AS "modelId", ${columns}, sheet, origin,
      effective_from AS "effectiveFrom", greatest(effective_from, ${now}::timestamptz) AS due
    FROM ${Prisma.raw(table)} AS version
    WHERE ${where} AND cancels IS NULL AND NOT EXISTS (SELECT FROM ${Prisma.raw(table)} WHERE cancels = version.id)
    ORDER BY ${group}, effective_from DESC, id DESC`;
}

const ofModels = (ids: string[] | undefined): Prisma.Sql =>
  ids ? Prisma.sql`model_id = ANY(${ids})` : Prisma.sql`true`;

export async function livePrices(tx: Transaction, now: Date, modelIds?: string[]): Promise<PriceStep[]> {
  const owner = { provider_id: "providerId", provider_model: "providerModel" };
  return (await liveRows<Price>(tx, "prices", owner, ofModels(modelIds), now)).map((row) =>
    priceStepOf(row, now),
  );
}

/** `tenants` picks whose exceptions to read; "none" reads the models' own rates instead. */
export async function liveRates(
  tx: Transaction,
  now: Date,
  tenants: string[] | "all" | "none",
  modelIds?: string[],
): Promise<RateStep[]> {
  const whose = Array.isArray(tenants)
    ? Prisma.sql`tenant_id = ANY(${tenants})`
    : Prisma.raw(`tenant_id IS ${tenants === "all" ? "NOT " : ""}NULL`);
  const where = Prisma.sql`${whose} AND ${ofModels(modelIds)}`;
  const rows = await liveRows<Rate>(tx, "rates", { tenant_id: "tenantId" }, where, now);
  return rows.map((row) => rateStepOf(row, now));
}

/** The rows that turn one timeline into another. */
function rowsBetween(stored: StoredStep[], wanted: Timeline, now: Date): NewRow[] {
  const dropped = scheduledIn(stored).filter((step) => !wanted.some((other) => sameStep(step, other)));
  const added = fromNow(wanted).filter((step) => !fromNow(stored).some((other) => sameStep(step, other)));
  return [
    ...dropped.map(({ id }) => ({ effectiveFrom: now, cancels: id })),
    ...added.map(({ fromMs, sheet, origin }) => ({
      effectiveFrom: fromMs === 0 ? now : new Date(fromMs),
      sheet: (sheet ?? undefined) as NewRow["sheet"],
      origin: origin as NewRow["origin"],
    })),
  ];
}

export async function writePrices(
  tx: Transaction,
  now: Date,
  modelId: string,
  route: RouteName,
  stored: StoredStep[],
  wanted: Timeline,
): Promise<void> {
  const owner = { modelId, providerId: route.provider, providerModel: route.model };
  const data = rowsBetween(stored, wanted, now).map((row) => ({ ...owner, ...row }));
  if (data.length > 0) await tx.price.createMany({ data });
}

export async function writeRates(
  tx: Transaction,
  now: Date,
  owner: { modelId: string; tenantId?: string },
  stored: StoredStep[],
  wanted: Timeline,
): Promise<void> {
  const data = rowsBetween(stored, wanted, now).map((row) => ({ ...owner, ...row }));
  if (data.length > 0) await tx.rate.createMany({ data });
}

function historyQuery<Where>(
  where: Where,
  { cursor, limit }: PageQuery,
): {
  where: Where & { cancels: null; id?: { lt: number } };
  include: { cancelledBy: true };
  orderBy: { id: "desc" };
  take: number;
} {
  const below = belowCursor(cursor);
  // A cursor may be larger than the column can hold.
  const id = below && { lt: Math.min(Number(below.lt), 2 ** 31 - 1) };
  return {
    where: { ...where, cancels: null, id },
    include: { cancelledBy: true },
    orderBy: { id: "desc" },
    take: limit + 1,
  };
}

function pastView(row: Row & { cancelledBy: object | null }, live: StoredStep[], now: Date): PastVersion {
  const step = stepOf(row, now);
  const begun = live.some(({ id }) => id === row.id) ? "inForce" : "past";
  const state = row.cancelledBy ? "cancelled" : step.fromMs > 0 ? "scheduled" : begun;
  return { ...versionView(step), state, createdAt: row.createdAt.toISOString() };
}

export async function priceHistory(
  tx: Transaction,
  modelId: string,
  query: PageQuery,
): Promise<Page<PastVersion & { route: RouteName }>> {
  const rows = await tx.price.findMany(historyQuery({ modelId }, query));
  const now = await timeNow(tx);
  const live = await livePrices(tx, now, [modelId]);
  const items = rows.map((row) => ({ ...pastView(row, live, now), route: priceStepOf(row, now).route }));
  return toPage(items, query.limit, ({ id }) => id);
}

/** Of one model's own rates, or of all of one tenant's exceptions. */
export async function rateHistory(
  tx: Transaction,
  owner: { modelId: string; tenantId: null } | { tenantId: string },
  query: PageQuery,
): Promise<Page<PastVersion & { model: string }>> {
  const rows = await tx.rate.findMany(historyQuery(owner, query));
  const now = await timeNow(tx);
  const live = await liveRates(
    tx,
    now,
    owner.tenantId === null ? "none" : [owner.tenantId],
    rows.map((row) => row.modelId),
  );
  const items = rows.map((row) => ({ ...pastView(row, live, now), model: row.modelId }));
  return toPage(items, query.limit, ({ id }) => id);
}
