import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { useStoresInProcess, type Stores } from "@/e2e/support/stores";
import { firstCallIdAt } from "@/lib/core/ids";
import { DAY_MS } from "@/lib/core/time";
import { closePostgres, reportsDb, type Transaction } from "@/lib/stores/postgres";
import { findCalls, MOST_LOOKED_AT } from "@/lib/usage/call-search";

const NOW_MS = Date.parse("2027-03-10T12:30:30Z");
const CALLS = 300_000;
const SPACING_MS = (90 * DAY_MS) / CALLS;

let stores: Stores;

/** 90 days: "small" has 100 calls, "gone" made the older half, and 200 others share the rest. */
async function generateHistory() {
  const bounds = [
    "MINVALUE",
    ...[60, 30].map((days) => `'${firstCallIdAt(NOW_MS - days * DAY_MS)}'`),
    "MAXVALUE",
  ];
  for (const part of [0, 1, 2]) {
    await stores.pg.query(
      `CREATE TABLE partitions.calls_${part} PARTITION OF calls FOR VALUES FROM (${bounds[part]}) TO (${bounds[part + 1]})`,
    );
  }
  await stores.pg.query(`
    CREATE VIEW history AS SELECT ${NOW_MS} - n::bigint * ${SPACING_MS} AS ms,
      CASE WHEN n % 3000 = 0 THEN 'small' WHEN n > ${CALLS / 2} THEN 'gone' ELSE 't' || n % 200 END AS tenant
    FROM generate_series(${CALLS}, 1, -1) AS n;
    INSERT INTO calls (id, tenant_id, key_id, model, provider, endpoint, price_id, rate_id, markup_percent, status, stream,
      estimated, flags, input, cache_read, cache_write, cache_write_long, output, reasoning, estimated_input_tokens,
      estimated_output_tokens, hold, cost, charge, wait_ms)
    SELECT rpad(lpad(to_hex(ms), 12, '0'), 32, '7')::uuid, tenant, 'k', 'm', 'p', 'chat', 1, 1, '0', 'ok', false,
      false, '{}', 1, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1, 0 FROM history;
    ANALYZE`);
}

beforeAll(async () => {
  stores = await useStoresInProcess();
  await generateHistory();
  vi.useFakeTimers({ toFake: ["Date"], now: NOW_MS });
});
afterAll(async () => {
  vi.useRealTimers();
  await closePostgres();
  await stores.stop();
});

/** Runs the real search, and asks Postgres how many rows it had to read. */
function measure<T>(report: (tx: Transaction) => Promise<T>) {
  return reportsDb().$transaction(async (tx) => {
    const readSoFar = async () => {
      const [{ rows }] = await tx.$queryRaw<{ rows: number }[]>`
        SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::int AS rows FROM pg_stat_xact_user_tables`;
      return rows;
    };
    await tx.$executeRaw`SET LOCAL max_parallel_workers_per_gather = 0`;
    const before = await readSoFar();
    const result = await report(tx);
    return { result, rowsRead: (await readSoFar()) - before };
  });
}

test.each(["small", "gone", "t7"])(
  "each page of the calls of %s reads about a page of rows",
  async (tenant) => {
    const first = await measure((tx) => findCalls(tx, { tenant }, { limit: 40 }));
    const second = await measure((tx) =>
      findCalls(tx, { tenant }, { limit: 40, cursor: first.result.nextCursor! }),
    );
    for (const { result, rowsRead } of [first, second]) {
      expect(result.ids).toHaveLength(40);
      expect(rowsRead).toBeGreaterThan(40);
      expect(rowsRead).toBeLessThan(400);
    }
  },
);

test.each([
  [{ status: "failed" }, 0],
  [{ flag: "estimated", tenant: "gone" }, 0],
  [{ requestId: "req_never" }, 0],
  [{ tag: "never", tenant: "gone" }, MOST_LOOKED_AT.scattered],
  [{ endUser: "never" }, MOST_LOOKED_AT.inOrder],
] as const)("a search for %j, which no call matches, looks at %i calls", async (search, most) => {
  const { result, rowsRead } = await measure((tx) => findCalls(tx, search, { limit: 40 }));
  expect(result).toMatchObject({ ids: [], paused: most > 0 });
  expect(rowsRead).toBeGreaterThanOrEqual(most);
  expect(rowsRead).toBeLessThan(most + 20);
});
