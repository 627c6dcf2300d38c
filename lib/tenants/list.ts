import { CURSOR_ERROR } from "@/lib/contracts/fields";
import { type Page, toPage } from "@/lib/contracts/pages";
import { type ListedTenant, RECENT_DAYS, type TenantsQuery } from "@/lib/contracts/tenants";
import { invalidField } from "@/lib/core/errors";
import { formatDecimal } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { readRecentCharges, recentCharges } from "@/lib/usage/traffic";
import { readTenants } from "./tenants";

const { sql } = Prisma;

const SORT_KEYS = {
  id: sql`tenants.id`,
  name: sql`lower(coalesce(name, tenants.id))`,
  balance: sql`balance`,
  charge: sql`coalesce(recent.charge, 0)`,
  created: sql`(extract(epoch FROM tenants.created_at) * 1000)::bigint`,
};

/** A cursor holds the last row's id and sort key, so that a change to that row moves no page. */
function beyond({ cursor, sort, order }: TenantsQuery): Prisma.Sql {
  if (cursor === undefined) return sql`true`;
  const isText = sort === "id" || sort === "name";
  const pattern = isText ? /^([\w-]+) ([^\0]+)$/ : /^([\w-]+) (-?\d{1,18})$/;
  const [, id, key] = pattern.exec(Buffer.from(cursor, "base64url").toString()) ?? [];
  if (!id) throw invalidField("cursor", CURSOR_ERROR);
  const last = isText ? sql`(${key}::text, ${id}::text)` : sql`(${key}::text::bigint, ${id}::text)`;
  return order === "asc" ? sql`(key, id) > ${last}` : sql`(key, id) < ${last}`;
}

function findPage(
  tx: Transaction,
  query: TenantsQuery,
  fromMs: number,
): Promise<{ id: string; shown: string }[]> {
  const { search = "", plan = null, status = null, sort } = query;
  const direction = query.order === "asc" ? sql`ASC` : sql`DESC`;
  const recent =
    sort === "charge"
      ? sql`LEFT JOIN (${recentCharges(fromMs)}) AS recent ON recent.id = tenants.id`
      : Prisma.empty;
  return tx.$queryRaw`
    SELECT id, key::text AS shown FROM (
      SELECT tenants.id, ${SORT_KEYS[sort]} AS key
      FROM tenants JOIN plans ON plans.id = plan_id JOIN accounts ON tenant_id = tenants.id
      ${recent}
      WHERE (strpos(tenants.id, lower(${search}::text)) > 0 OR strpos(lower(name), lower(${search}::text)) > 0)
        AND (${plan}::text IS NULL OR plan_id = ${plan})
        AND (${status}::text IS NULL OR ${status} = CASE
          WHEN suspended THEN 'suspended' WHEN coalesce(tenants.observe, plans.observe) THEN 'observed'
          WHEN balance + coalesce(tenants.credit_limit, plans.credit_limit, '0')::numeric * 1e9 <= 0 THEN 'no-credit' ELSE 'active' END)
    ) AS matching
    WHERE ${beyond(query)} ORDER BY key ${direction}, id ${direction} LIMIT ${query.limit + 1}`;
}

export async function listTenants(tx: Transaction, query: TenantsQuery): Promise<Page<ListedTenant>> {
  const fromMs = Date.now() - (RECENT_DAYS - 1) * DAY_MS;
  const { items, nextCursor } = toPage(await findPage(tx, query, fromMs), query.limit, ({ id, shown }) =>
    Buffer.from(`${id} ${shown}`).toString("base64url"),
  );
  const ids = items.map(({ id }) => id);
  const charges =
    query.sort === "charge"
      ? new Map(items.map(({ id, shown }) => [id, BigInt(shown)]))
      : await readRecentCharges(tx, fromMs, ids);
  const tenants = (await readTenants(tx, { id: { in: ids } }))
    .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
    .map((tenant) => ({ ...tenant, recentCharge: formatDecimal(charges.get(tenant.id) ?? 0n) }));
  return { items: tenants, nextCursor };
}
