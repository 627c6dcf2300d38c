import type { Margin, MarginQuery, MarginRow } from "@/lib/contracts/reports";
import type { Download } from "@/lib/contracts/route";
import { formatDecimal } from "@/lib/core/money";
import { Prisma, type Month } from "@/lib/stores/generated/client";
import { reportsDb } from "@/lib/stores/postgres";
import { readMonth } from "../statements/months";
import { bookedIn } from "./booked";
import { csvFile } from "./csv";

type Sums = [calls: string, charge: string, adjusted: string, cost: string];

/** Few enough that a gateway in the same process is never kept waiting for long. */
const ROWS_PER_PIECE = 500;

const SUMS = Prisma.raw(
  "sum(calls) AS calls, sum(charge) AS charge, sum(adjusted) AS adjusted, sum(cost) AS cost",
);

function groupsOf(by: MarginQuery["by"], month: Month): Prisma.Sql {
  const period = { fromMs: month.startsAt.getTime(), toMs: month.endsAt.getTime() };
  if (by === "model")
    return Prisma.sql`SELECT value COLLATE "default" AS id, ${SUMS} FROM ${bookedIn(period, "model", true)} GROUP BY 1`;
  const tenants = Prisma.sql`SELECT tenant_id COLLATE "default" AS id, ${SUMS} FROM ${bookedIn(period, "total")} GROUP BY 1`;
  if (by === "tenant") return tenants;
  return Prisma.sql`
    SELECT coalesce(statements.plan_id, tenants.plan_id) AS id, ${SUMS}
    FROM (${tenants}) AS used JOIN tenants USING (id) LEFT JOIN statements ON tenant_id = id AND month = ${month.id}
    GROUP BY 1`;
}

function viewOf([calls, charge, adjusted, cost]: Sums): Margin["totals"] {
  const revenue = BigInt(charge) + BigInt(adjusted);
  return {
    calls: Number(calls),
    charge: formatDecimal(BigInt(charge)),
    adjusted: formatDecimal(BigInt(adjusted)),
    revenue: formatDecimal(revenue),
    cost: formatDecimal(BigInt(cost)),
    margin: formatDecimal(revenue - BigInt(cost)),
  };
}

/** Without a limit, every row. */
export async function getMargin(query: MarginQuery & { limit?: number }): Promise<Margin> {
  const month = await readMonth(reportsDb(), query.month);
  const order = Prisma.raw(
    query.order === "margin" ? "charge + adjusted - cost, id" : "charge + adjusted DESC, id",
  );
  const rows = await reportsDb().$queryRaw<
    { id: string; name: string | null; own: Sums; all: Sums; count: number }[]
  >`
    WITH groups AS (${groupsOf(query.by, month)} HAVING sum(calls) > 0 OR sum(adjusted) <> 0 OR sum(cost) <> 0)
    SELECT id, (SELECT name FROM tenants WHERE ${query.by === "tenant"} AND id = shown.id),
      ARRAY[calls, charge, adjusted, cost]::text[] AS own,
      (SELECT ARRAY[sum(calls), sum(charge), sum(adjusted), sum(cost)]::text[] FROM groups) AS "all", (SELECT count(*)::int FROM groups)
    FROM (SELECT * FROM groups ORDER BY ${order} LIMIT ${query.limit ?? null}) AS shown ORDER BY ${order}`;
  return {
    month: month.id,
    from: month.startsAt.toISOString(),
    to: month.endsAt.toISOString(),
    items: rows.map(({ id, name, own }): MarginRow => ({ id, name, ...viewOf(own) })),
    count: rows[0]?.count ?? 0,
    totals: viewOf(rows[0]?.all ?? ["0", "0", "0", "0"]),
  };
}

export async function marginCsv(query: MarginQuery): Promise<Download> {
  const { by } = query;
  const { month, items } = await getMargin(query);
  const columns = [
    "month",
    by,
    ...(by === "tenant" ? ["name"] : []),
    "calls",
    "charge",
    "adjusted",
    "revenue",
    "cost",
    "margin",
  ];
  function* pages(): Generator<object[]> {
    for (let first = 0; first < items.length; first += ROWS_PER_PIECE)
      yield items.slice(first, first + ROWS_PER_PIECE).map((row) => ({ month, [by]: row.id, ...row }));
  }
  return csvFile(`margin-by-${by}-${month}`, columns, pages());
}
