import type { Debts } from "@/lib/contracts/billing";
import { toPage, type PageQuery } from "@/lib/contracts/pages";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import type { Statements } from "@/lib/stores/postgres";

interface Row {
  count: number;
  total: string;
  /** Null in the one row of an empty page. */
  tenant: string | null;
  name: string | null;
  owed: bigint;
  creditLimit: string;
  lastPaymentAt: Date | null;
}

export async function listDebts(tx: Statements, { cursor, limit }: PageQuery): Promise<Debts> {
  const [lastOwed = null, lastTenant = null] = cursor?.split(".") ?? [];
  const rows = await tx.$queryRaw<Row[]>`
    WITH everyone AS MATERIALIZED (
      SELECT tenant_id,
        (SELECT coalesce(sum((value ->> 0)::bigint), 0)::bigint FROM jsonb_each(remainders)) - balance AS owed
      FROM accounts),
    page AS (
      SELECT * FROM everyone
      WHERE owed > 0 AND (${lastOwed}::numeric IS NULL OR (-owed, tenant_id) > (-${lastOwed}::numeric, ${lastTenant}::text))
      ORDER BY owed DESC, tenant_id LIMIT ${limit + 1})
    SELECT count, total, tenant_id AS tenant, tenants.name, owed,
      coalesce(tenants.credit_limit, plans.credit_limit, '0') AS "creditLimit",
      (SELECT created_at FROM entries WHERE tenant_id = page.tenant_id AND kind = 'payment' ORDER BY seq DESC LIMIT 1)
        AS "lastPaymentAt"
    FROM (SELECT count(*)::int, coalesce(sum(owed), 0)::text AS total FROM everyone WHERE owed > 0) AS totals
    LEFT JOIN (page JOIN tenants ON tenants.id = tenant_id JOIN plans ON plans.id = plan_id) ON true
    ORDER BY owed DESC, tenant_id`;
  const debts = rows.flatMap(({ tenant, name, owed, creditLimit, lastPaymentAt }) =>
    tenant === null
      ? []
      : {
          tenant,
          name,
          creditLimit,
          owed: formatDecimal(owed),
          lastPaymentAt: lastPaymentAt?.toISOString() ?? null,
        },
  );
  return {
    ...toPage(debts, limit, ({ owed, tenant }) => `${parseDecimal(owed)}.${tenant}`),
    count: rows[0]!.count,
    owed: formatDecimal(BigInt(rows[0]!.total)),
  };
}
