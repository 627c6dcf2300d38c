import { CALL_ID, type CallFilters, type CallPage } from "@/lib/contracts/calls";
import { toPage, type PageQuery } from "@/lib/contracts/pages";
import { SluiceError } from "@/lib/core/errors";
import { firstCallIdAt, timeOfCall } from "@/lib/core/ids";
import { parseDecimal } from "@/lib/core/money";
import { MINUTE_MS, startOfSpan } from "@/lib/core/time";
import { CHARGE_SPAN_MS } from "@/lib/ledger/account";
import { Prisma } from "@/lib/stores/generated/client";
import { reportsDb, type Transaction } from "@/lib/stores/postgres";
import { readCalls } from "./calls";
import { endOfLastQuarter } from "./last-quarter";
import { mayBeRetired, retiredBefore } from "./retired";
import { EVERYONE } from "./rollup-sql";

/** Filters once `search` is known to be one kind of id or the other. */
export type CallSearch = Omit<CallFilters, "search"> & { id?: string; requestId?: string };

/** How many calls one request looks at. Neighbours in time share pages on disk; the calls of an index do not. */
export const MOST_LOOKED_AT = { inOrder: 50_000, scattered: 5000 };

const { sql } = Prisma;
const AMISS = sql`(status <> 'ok' OR estimated)`;

type Condition = Prisma.Sql | undefined | false | "";

function allOf(conditions: Condition[]): Prisma.Sql {
  return Prisma.join([sql`true`, ...conditions.filter(Boolean)], " AND ");
}

/** An entry's calls began in one quarter of an hour, and before it was posted, give or take a gateway's clock. */
async function withinEntry(filters: CallSearch, entry: string): Promise<CallSearch | null> {
  const { tenant: tenantId, from, to } = filters;
  if (!tenantId) throw new SluiceError("invalid_request", "entry needs a tenant.", "entry");
  const row = await reportsDb().entry.findFirst({ where: { tenantId, seq: BigInt(entry), kind: "charge" } });
  if (!row) return null;
  const startMs = startOfSpan(row.effectiveAt.getTime(), CHARGE_SPAN_MS);
  const endMs = Math.min(startMs + CHARGE_SPAN_MS, Math.max(+row.createdAt, +row.effectiveAt) + MINUTE_MS);
  return {
    ...filters,
    from: new Date(Math.max(startMs, from ? Date.parse(from) : 0)).toISOString(),
    to: new Date(Math.min(endMs, to ? Date.parse(to) : endMs)).toISOString(),
  };
}

/** A tenant's search must not tell it whether a text is one of our providers' request ids. */
export async function resolveSearch(
  { search, ...filters }: CallFilters,
  byOperator: boolean,
): Promise<CallSearch | null> {
  if (search === undefined) {
    if (filters.entry) return withinEntry(filters, filters.entry);
    // A key has one tenant, whose index is far shorter than that of all calls.
    const key =
      filters.key && !filters.tenant && (await reportsDb().key.findUnique({ where: { id: filters.key } }));
    return key ? { ...filters, tenant: key.tenantId } : filters;
  }
  const id = search.toLowerCase();
  if (!byOperator) return CALL_ID.test(id) ? { ...filters, id } : null;
  const isOurs =
    CALL_ID.test(id) &&
    ((await reportsDb().call.count({ where: { id } })) > 0 ||
      (id[14] === "7" && timeOfCall(id) < (await retiredBefore(reportsDb()))));
  return isOurs ? { ...filters, id } : { ...filters, requestId: search };
}

/**
 * The index to walk. With `= ANY` and its first column in the order, no other index will do, so Postgres cannot
 * bet on soon meeting a large tenant's calls among everybody's.
 */
function walkOf({ id, requestId, tenant, status, flag }: CallSearch): {
  where: Prisma.Sql;
  lead?: Prisma.Sql;
  most: number;
} {
  const most = MOST_LOOKED_AT.scattered;
  if (id) return { where: allOf([sql`id = ${id}::uuid`, tenant && sql`tenant_id = ${tenant}`]), most };
  if (requestId) {
    const lead = sql`hashtext(provider_request_id)`;
    return {
      where: sql`${lead} = ANY (ARRAY[hashtext(${requestId})]) AND provider_request_id IS NOT NULL`,
      lead,
      most,
    };
  }
  const amiss = ((status !== undefined && status !== "ok") || flag === "estimated") && AMISS;
  if (tenant)
    return {
      where: allOf([sql`tenant_id = ANY (ARRAY[${tenant}::text])`, amiss]),
      lead: sql`tenant_id`,
      most,
    };
  return { where: allOf([amiss]), most: amiss ? most : MOST_LOOKED_AT.inOrder };
}

function matchOf(search: CallSearch): Prisma.Sql {
  const { tenant, requestId, model, key, provider, endUser, status, flag, minCharge } = search;
  const tags = search.tag?.split(",").map((tag) => tag.trim());
  return allOf([
    tenant && sql`tenant_id = ${tenant}`,
    requestId && sql`provider_request_id = ${requestId}`,
    model && sql`model = ${model}`,
    key && sql`key_id = ${key}`,
    provider && sql`provider = ${provider}`,
    endUser && sql`end_user = ${endUser}`,
    tags && sql`tags @> ${tags}::text[]`,
    tags && tags.length > 1 && sql`tags <@ ${tags}::text[]`,
    status && (status === "error" ? sql`status IN ('failed', 'lost')` : sql`status = ${status}`),
    flag && (flag === "estimated" ? sql`estimated` : sql`${flag} = ANY (flags)`),
    search.entry && sql`entry_seq = ${BigInt(search.entry)}`,
    minCharge && sql`charge >= ${parseDecimal(minCharge)}`,
  ]);
}

/** The ids of a page. It looks at a bounded number of calls, and `paused` when they did not fill the page. */
export async function findCalls(
  tx: Transaction,
  search: CallSearch,
  { cursor, limit }: PageQuery,
): Promise<{ ids: string[]; nextCursor: string | null; paused: boolean }> {
  const { where, lead, most } = walkOf(search);
  const span = allOf([
    search.from && sql`id >= ${firstCallIdAt(Date.parse(search.from))}::uuid`,
    search.to && sql`id < ${firstCallIdAt(Date.parse(search.to))}::uuid`,
    cursor && sql`id < ${cursor}::uuid`,
  ]);
  const orderBy = (first: Prisma.Sql): Prisma.Sql =>
    lead ? sql`ORDER BY ${first} DESC, id DESC` : sql`ORDER BY id DESC`;
  const order = orderBy(lead ?? Prisma.empty);
  // A sort would read every call first, which looks cheap to Postgres in a partition too young for statistics.
  await tx.$executeRaw`SELECT set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`;
  const rows = await tx.$queryRaw<{ id: string; matches: boolean | null; last: boolean }[]>`
    SELECT id, matches, place = ${most} AS last FROM (
      SELECT ${lead ?? sql`NULL`} AS lead, id, ${matchOf(search)} AS matches,
        row_number() OVER (${order} ROWS UNBOUNDED PRECEDING) AS place
      FROM calls WHERE ${where} AND ${span} ${order} LIMIT ${most}) AS seen
    WHERE matches OR place = ${most} ${orderBy(sql`lead`)} LIMIT ${limit + 1}`;
  const found = rows.filter(({ matches }) => matches).map(({ id }) => id);
  const { items: ids, nextCursor } = toPage(found, limit, (id) => id);
  const edge = rows.find(({ last }) => last)?.id ?? null;
  return { ids, nextCursor: nextCursor ?? edge, paused: edge !== null && ids.length < limit };
}

/** Skips the time in which the rollups know of no call with the search's key, model or provider. Null if that is all of it. */
async function withoutLull(search: CallSearch, cursor: string | undefined): Promise<CallSearch | null> {
  // Only tenants have rollups by key.
  const dimension = (["key", "model", "provider"] as const).find(
    (name) => search[name] && (name !== "key" || search.tenant),
  );
  if (!dimension) return search;
  const toMs = search.to ? Date.parse(search.to) : Infinity;
  const slice = { tenantId: search.tenant ?? EVERYONE, dimension, value: search[dimension]! };
  const endMs = await endOfLastQuarter(
    reportsDb(),
    slice,
    Math.min(toMs, cursor ? timeOfCall(cursor) : Infinity),
  );
  return endMs === null ? null : { ...search, to: new Date(Math.min(toMs, endMs)).toISOString() };
}

/** Row-level security would undo the choice of index, so it guards the reading of the calls, not of their ids. */
export async function listCalls(search: CallSearch | null, query: PageQuery): Promise<CallPage> {
  if (!search) return { items: [], nextCursor: null, searchedTo: null };
  const narrowed = await withoutLull(search, query.cursor);
  const { ids, nextCursor, paused } = narrowed
    ? await reportsDb().$transaction((tx) => findCalls(tx, narrowed, query))
    : { ids: [], nextCursor: null, paused: false };
  const searchedTo = paused ? new Date(timeOfCall(nextCursor!)).toISOString() : null;
  const page = { items: await readCalls(ids, search.tenant), nextCursor, searchedTo };
  const fromMs = search.id ? timeOfCall(search.id) : search.from ? Date.parse(search.from) : 0;
  const retiredMs = mayBeRetired(fromMs) ? await retiredBefore(reportsDb()) : 0;
  return fromMs < retiredMs ? { ...page, retiredBefore: new Date(retiredMs).toISOString() } : page;
}
