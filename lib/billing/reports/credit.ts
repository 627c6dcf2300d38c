import { POOLS, type CreditMonth, type Pool } from "@/lib/contracts/reports";
import type { Download } from "@/lib/contracts/route";
import { formatDecimal } from "@/lib/core/money";
import { reportsDb } from "@/lib/stores/postgres";
import { csvFile } from "./csv";

const NAMES = Object.keys(POOLS) as Pool[];

/** From the first month in which money moved. */
export async function getCreditReport(): Promise<{ items: CreditMonth[] }> {
  const months = await reportsDb().$queryRaw<
    { month: string; closed: boolean; sums: Record<string, string> | null }[]
  >`
    SELECT id AS month, closed_at IS NOT NULL AS closed,
      (SELECT json_object_agg(pool || '.' || movement, amount::text) FROM credit_sums WHERE month = id) AS sums
    FROM months WHERE id >= (SELECT min(month) FROM credit_sums) ORDER BY id`;
  const balances = { paid: 0n, free: 0n, debt: 0n };
  const items = months.map(({ month, closed, sums }) => {
    const pools = NAMES.map((pool) => {
      const figures: Record<string, string> = { opening: formatDecimal(balances[pool]) };
      POOLS[pool].forEach((movement, index) => {
        const added = BigInt(sums?.[`${pool}.${movement}`] ?? 0);
        balances[pool] += added;
        figures[movement] = formatDecimal(index === 0 ? added : -added);
      });
      return [pool, { ...figures, closing: formatDecimal(balances[pool]) }];
    });
    return { month, closed, ...Object.fromEntries(pools) } as CreditMonth;
  });
  return { items: items.reverse() };
}

export async function creditCsv(): Promise<Download> {
  const figures = NAMES.flatMap((pool) =>
    ["opening", ...POOLS[pool], "closing"].map((name) => `${pool}.${name}`),
  );
  const rows = (await getCreditReport()).items.map((item) => ({
    ...item,
    status: item.closed ? "closed" : "open",
  }));
  return csvFile("credit", ["month", "status", ...figures], [rows]);
}
