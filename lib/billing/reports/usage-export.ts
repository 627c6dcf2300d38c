import { DateTime } from "luxon";
import { readPreferences } from "@/lib/catalog/preferences";
import type { UsageExportQuery } from "@/lib/contracts/reports";
import type { Download } from "@/lib/contracts/route";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { pieceSizes } from "@/lib/core/lists";
import { formatDecimal } from "@/lib/core/money";
import { TOKEN_TOTALS } from "@/lib/core/usage";
import { Prisma } from "@/lib/stores/generated/client";
import { reportsDb } from "@/lib/stores/postgres";
import type { Period } from "@/lib/usage/grains";
import { SUM_COLUMNS } from "@/lib/usage/rollup-sql";
import { readMonth } from "../statements/months";
import { bookedIn } from "./booked";
import { csvFile } from "./csv";

const TENANTS_PER_READ = { first: 10, most: 100 };
const COUNTS = ["calls", ...TOKEN_TOTALS] as const;
const AMOUNTS = ["charge", "adjusted", "cost", "observedCharge"] as const;

type Row = Record<"tenant" | "model" | (typeof COUNTS)[number] | (typeof AMOUNTS)[number], string>;

const COLUMNS = { ...SUM_COLUMNS, adjusted: "adjusted" };
const SUMS = Prisma.raw(
  [...COUNTS, ...AMOUNTS].map((name) => `sum(${COLUMNS[name]})::text AS "${name}"`).join(),
);
const headerOf = (count: string): string => (count === "calls" ? count : `${count}Tokens`);

async function periodOf({ month, from, to }: UsageExportQuery): Promise<Period & { name: string }> {
  if (!from && !to) {
    const { id, startsAt, endsAt } = await readMonth(reportsDb(), month);
    return { name: `usage-${id}`, fromMs: startsAt.getTime(), toMs: endsAt.getTime() };
  }
  if (month) throw new SluiceError("invalid_request", "Give either month, or from and to.", "month");
  if (!from || !to) throw new SluiceError("invalid_request", "Give both from and to.", from ? "to" : "from");
  if (to < from) throw invalidField("to", "must not be before from");
  const { timeZone: zone } = await readPreferences(reportsDb(), "accounting");
  return {
    name: `usage-${from}-to-${to}`,
    fromMs: DateTime.fromISO(from, { zone }).toMillis(),
    toMs: DateTime.fromISO(to, { zone }).plus({ days: 1 }).startOf("day").toMillis(),
  };
}

const endsOf = ({ fromMs, toMs }: Period): { from: string; to: string } => ({
  from: new Date(fromMs).toISOString(),
  to: new Date(toMs).toISOString(),
});

/** No connection is held between pages. */
async function* pagesOf(period: Period): AsyncGenerator<object[]> {
  let after = "";
  for (const size of pieceSizes(TENANTS_PER_READ)) {
    // In the order of the rollups, whatever the database's collation.
    const tenants = await reportsDb().$queryRaw<{ id: string; name: string | null }[]>`
      SELECT id, name FROM tenants WHERE id COLLATE "C" > ${after} ORDER BY id COLLATE "C" LIMIT ${size}`;
    const last = tenants.at(-1)?.id;
    if (!last) return;
    const names = new Map(tenants.map(({ id, name }) => [id, name]));
    const rows = await reportsDb().$queryRaw<Row[]>`
      SELECT tenant_id AS tenant, value AS model, ${SUMS} FROM ${bookedIn(period, "model")}
      WHERE tenant_id > ${after} AND tenant_id <= ${last} GROUP BY 1, 2 HAVING sum(calls) > 0 OR sum(adjusted) <> 0 OR sum(cost) <> 0 ORDER BY 1, 2`;
    const ends = endsOf(period);
    yield rows.map((row) => ({
      ...ends,
      tenant: row.tenant,
      name: names.get(row.tenant) ?? null,
      model: row.model,
      ...Object.fromEntries(COUNTS.map((name) => [headerOf(name), Number(row[name])])),
      ...Object.fromEntries(AMOUNTS.map((name) => [name, formatDecimal(BigInt(row[name]))])),
    }));
    after = last;
  }
}

export async function usageCsv(query: UsageExportQuery): Promise<Download> {
  const period = await periodOf(query);
  const columns = ["from", "to", "tenant", "name", "model", ...COUNTS.map(headerOf), ...AMOUNTS];
  return csvFile(period.name, columns, pagesOf(period));
}

async function* jsonOf(period: Period): AsyncGenerator<string> {
  let opening = '{"items":[';
  for await (const rows of pagesOf(period)) {
    if (rows.length === 0) continue;
    yield (opening || ",\n") + rows.map((row) => JSON.stringify(row)).join(",\n");
    opening = "";
  }
  yield `${opening}]}\n`;
}

export async function usageJson(query: UsageExportQuery): Promise<Download> {
  const period = await periodOf(query);
  return { mediaType: "application/json", name: `${period.name}.json`, body: jsonOf(period) };
}
