import type { Margin, MarginQuery, MarginRow } from "@/lib/contracts/reports";
import type { Download } from "@/lib/contracts/route";
import { pieceSizes } from "@/lib/core/lists";
import { formatDecimal } from "@/lib/core/money";
import { Prisma, type Month } from "@/lib/stores/generated/client";
import { reportsDb, type Transaction } from "@/lib/stores/postgres";
import { readMonth } from "../statements/months";
import { bookedIn } from "./booked";
import { csvFile } from "./csv";
import { bookedByTenant } from "./margin-sums";

/** Each group is its four sums and its id in one text, which reaches us far sooner than as many rows. No id holds a space or a comma. */
interface Groups {
  month: Month;
  groups: string[];
  count: number;
  totals: string;
}

const ROWS_PER_PIECE = { first: 50, most: 500 };

const SUMS = Prisma.raw(
  "sum(calls) AS calls, sum(charge) AS charge, sum(adjusted) AS adjusted, sum(cost) AS cost",
);

async function groupsOf(tx: Transaction, by: MarginQuery["by"], month: Month): Promise<Prisma.Sql> {
  const period = { fromMs: month.startsAt.getTime(), toMs: month.endsAt.getTime() };
  if (by === "model")
    return Prisma.sql`SELECT value COLLATE "default" AS id, ${SUMS} FROM ${bookedIn(period, "model", { overall: true })} GROUP BY 1`;
  const tenants = Prisma.sql`SELECT tenant_id COLLATE "default" AS id, ${SUMS} FROM ${await bookedByTenant(tx, month)} GROUP BY 1`;
  if (by === "tenant") return tenants;
  return Prisma.sql`
    SELECT coalesce(statements.plan_id, tenants.plan_id) AS id, ${SUMS}
    FROM (${tenants}) AS used JOIN tenants USING (id) LEFT JOIN statements ON tenant_id = id AND month = ${month.id}
    GROUP BY 1`;
}

function viewOf(sums: string): Margin["totals"] {
  const [calls = 0, charge = 0, adjusted = 0, cost = 0] = sums.split(" ");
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

/** Without a limit, every group. */
function readGroups(query: MarginQuery, limit: number | null): Promise<Groups> {
  const order = Prisma.raw(
    query.order === "margin" ? "charge + adjusted - cost, id" : "charge + adjusted DESC, id",
  );
  async function read(tx: Transaction): Promise<Groups> {
    const month = await readMonth(tx, query.month);
    const [{ shown, ...all }] = await tx.$queryRaw<[{ shown: string; count: number; totals: string }]>`
      WITH groups AS (${await groupsOf(tx, query.by, month)} HAVING sum(calls) > 0 OR sum(adjusted) <> 0 OR sum(cost) <> 0)
      SELECT count(*)::int, concat_ws(' ', sum(calls), sum(charge), sum(adjusted), sum(cost)) AS totals, array_to_string(ARRAY(
        SELECT concat_ws(' ', calls, charge, adjusted, cost, id)
        FROM (SELECT * FROM groups ORDER BY ${order} LIMIT ${limit}) AS first ORDER BY ${order}), ',') AS shown
      FROM groups`;
    return { month, groups: shown ? shown.split(",") : [], ...all };
  }
  return reportsDb().$transaction(read, { isolationLevel: "RepeatableRead" });
}

async function rowsOf(by: MarginQuery["by"], groups: string[]): Promise<MarginRow[]> {
  const ids = groups.map((group) => group.slice(group.lastIndexOf(" ") + 1));
  const tenants =
    by === "tenant"
      ? await reportsDb().$queryRaw<{ id: string; name: string | null }[]>`
          SELECT id, name FROM tenants WHERE id = ANY (${ids}::text[])`
      : [];
  const names = new Map(tenants.map(({ id, name }) => [id, name]));
  return ids.map((id, index) => ({ id, name: names.get(id) ?? null, ...viewOf(groups[index]!) }));
}

export async function getMargin(query: MarginQuery & { limit: number }): Promise<Margin> {
  const { month, groups, count, totals } = await readGroups(query, query.limit);
  return {
    month: month.id,
    from: month.startsAt.toISOString(),
    to: month.endsAt.toISOString(),
    items: await rowsOf(query.by, groups),
    count,
    totals: viewOf(totals),
  };
}

export async function marginCsv(query: MarginQuery): Promise<Download> {
  const { by } = query;
  const { month, groups } = await readGroups(query, null);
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
  async function* pages(): AsyncGenerator<object[]> {
    for (const size of pieceSizes(ROWS_PER_PIECE)) {
      if (groups.length === 0) return;
      const rows = await rowsOf(by, groups.splice(0, size));
      yield rows.map((row) => ({ month: month.id, [by]: row.id, ...row }));
    }
  }
  return csvFile(`margin-by-${by}-${month.id}`, columns, pages());
}
