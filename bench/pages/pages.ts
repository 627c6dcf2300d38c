import type { Client } from "pg";
import { downloadTypeOf } from "@/lib/contracts/route";
import { withPostgres } from "@/lib/runtime/stores/postgres-client";
import { timeOfCall } from "@/lib/core/ids";
import { monthAt } from "@/lib/core/months";
import { closePostgres } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";
import { Installation } from "../installation";
import { stop } from "../processes";
import { pageRequests, urlOf, type PageRequest, type Samples } from "./requests";
import { DAYS, seed, tenantAt, TENANTS } from "./seed";

const TITLE = "Pages";
const GOAL_MS = 200;
/** A request that takes this long in all gets fewer samples. */
const ENOUGH_MS = 3000;
const DEEP_PAGES = 20;

interface PagesPlan {
  calls: number;
  /** For each request. */
  samples: number;
}

interface Timing {
  url: string;
  status: number;
  p50: number;
  p95: number;
}

/** Values that exist, taken from the middle of this tenant's history. */
async function samplesOf(pg: Client, tenant: string): Promise<Samples> {
  const { rows } = await pg.query<Record<string, string>>(
    `SELECT id, key_id, model, provider, entry_seq::text, provider_request_id FROM calls WHERE tenant_id = $1
     ORDER BY id OFFSET (SELECT count(*) / 2 FROM calls WHERE tenant_id = $1) LIMIT 1`,
    [tenant],
  );
  const { id = "", key_id = "", model = "", provider = "", entry_seq, provider_request_id = "" } = rows[0]!;
  return {
    ...{ tenant: [tenant], call: [id], key: [key_id], model: [model], provider: [provider], plan: ["bench"] },
    ...{ endUser: ["user-0"], tag: ["prod"], limit: ["200"], rpm: ["20"] },
    month: [monthAt(timeOfCall(id), "UTC")],
    at: [new Date(timeOfCall(id)).toISOString()],
    search: [tenant, id, provider_request_id],
    cursor: [id, entry_seq ?? "1", tenantAt(TENANTS / 2)],
  };
}

/** A file counts until its first bytes. */
async function time(sluice: Installation, request: PageRequest, samples: number): Promise<Timing> {
  const url = urlOf(request);
  const times: number[] = [];
  let status = 200;
  for (
    let spentMs = 0;
    times.length <= samples && spentMs < ENOUGH_MS && status === 200;
    spentMs += times.at(-1)!
  ) {
    const startMs = performance.now();
    const response = await sluice.send("GET", url);
    if (downloadTypeOf(request.route)) {
      const reader = response.body!.getReader();
      await reader.read();
      await reader.cancel();
    } else await response.arrayBuffer();
    times.push(performance.now() - startMs);
    status = response.status;
  }
  // The first warms up.
  const sorted = times.slice(times.length > 1 ? 1 : 0).sort((a, b) => a - b);
  const at = (fraction: number): number => sorted[Math.ceil(sorted.length * fraction) - 1]!;
  return { url, status, p50: at(0.5), p95: at(0.95) };
}

/** The same list some pages on, for cursors that cannot be made up. */
async function deeper(sluice: Installation, request: PageRequest): Promise<PageRequest[]> {
  const { route, query } = request;
  if (
    !route.query?.shape.cursor ||
    downloadTypeOf(route) ||
    Object.keys(query).some((name) => name !== "sort")
  )
    return [];
  let cursor: string | undefined;
  for (let page = 0; page < DEEP_PAGES; page++) {
    const url = urlOf({ ...request, query: { ...query, limit: "200", ...(cursor && { cursor }) } });
    const { nextCursor } = (await (await sluice.send("GET", url)).json()) as { nextCursor?: string | null };
    if (!nextCursor) break;
    cursor = nextCursor;
  }
  return cursor ? [{ ...request, query: { ...query, cursor } }] : [];
}

function print(timings: Timing[], untimed: string[]): void {
  // An error of the server counts; a request that it turns down measures nothing.
  const counted = timings
    .filter(({ status }) => status === 200 || status >= 500)
    .sort((a, b) => b.p95 - a.p95);
  const misses = ({ status, p95 }: Timing): boolean => status !== 200 || p95 > GOAL_MS;
  console.log("\n| p50 ms | p95 ms | | Request |\n| --: | --: | --- | --- |");
  for (const timing of counted) {
    const { url, status, p50, p95 } = timing;
    const mark = status === 200 ? (misses(timing) ? "SLOW" : "") : `FAILED ${status}`;
    console.log(`| ${p50.toFixed(0)} | ${p95.toFixed(0)} | ${mark} | ${decodeURIComponent(url)} |`);
  }
  console.log(
    `\n${counted.filter(misses).length} of ${counted.length} failed or took over ${GOAL_MS} ms at p95.`,
  );
  const refused = timings
    .filter((timing) => !counted.includes(timing))
    .map(({ url, status }) => `${url} (${status})`);
  console.log(`Not timed:\n${[...untimed, ...refused].join("\n")}`);
}

async function measure(sluice: Installation, pg: Client, { calls, samples }: PagesPlan): Promise<void> {
  if ((await pg.query("SELECT FROM calls LIMIT 1")).rowCount === 0) await seed(sluice, pg, calls);
  const { rows } = await pg.query<{ id: string; calls: string }>(
    `SELECT tenant_id AS id, sum(calls) AS calls FROM rollups
     WHERE grain = 'week' AND dimension = 'total' GROUP BY 1 ORDER BY 2 DESC, 1`,
  );
  const [all, largest, smallest] = [rows[0]!, rows[1]!, rows.at(-1)!];
  console.log(`\n## ${TITLE}\n\n${all.calls} calls over ${DAYS} days, and ${TENANTS} tenants.`);
  console.log(`${largest.id} made ${largest.calls} of them, and ${smallest.id} made ${smallest.calls}.`);

  const requests = pageRequests([await samplesOf(pg, largest.id), await samplesOf(pg, smallest.id)]);
  console.log(
    `Timing ${requests.length} requests. The books say: ${await (await sluice.send("GET", "/books")).text()}`,
  );
  const timings: Timing[] = [];
  for (const request of requests.filter(({ path }) => !path.includes("{"))) {
    for (const each of [request, ...(await deeper(sluice, request))])
      timings.push(await time(sluice, each, samples));
  }
  print(
    timings,
    requests.filter(({ path }) => path.includes("{")).map(({ path }) => `${path} (no sample)`),
  );
}

/** Seeds `dataFolder`, unless it has calls already, and times every GET route. */
export async function measurePages(only: string, plan: PagesPlan, dataFolder: string): Promise<void> {
  if (!TITLE.includes(only)) return;
  const sluice = await Installation.start(dataFolder);
  try {
    // Seeding folds and publishes with the product's own code, in this process.
    Object.assign(process.env, sluice.stores());
    await withPostgres(process.env.DATABASE_URL!, (pg) => measure(sluice, pg, plan));
  } finally {
    await Promise.all([closePostgres(), closeRedis()]);
    await stop(sluice.first);
  }
}
