import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { pagesOf } from "@/e2e/support/pages";
import { API_PREFIX, downloadTypeOf } from "@/lib/contracts/route";
import { SECOND_MS } from "@/lib/core/time";
import type { SluiceProcess } from "../installation";
import { runAtRate } from "../load";
import { signIn } from "../people";
import { joinMeasuredCore, leaveMeasuredCore, stop } from "../processes";
import { startInstantProvider } from "../provider";
import type { Plan } from "../rounds";
import { addCatalog, contenderOf, type Sluice } from "../sluice";
import { printTarget, rounded } from "../targets";
import { workloadsOf } from "../workloads";
import { pageRequests, urlOf } from "./requests";
import { LARGEST, type Seeded } from "./seeded";
import type { Visit } from "./visitors";

const PER_SECOND = 1000;
const DIRECT_PER_SECOND = 200;
const GOAL_MS = 10;
const WARMING_MS = 20_000;

/** Calls go through Sluice and straight to the provider side by side, until `work` ends. Gives the added p99. */
async function callDuring(
  title: string,
  gateway: Sluice,
  provider: string,
  work: Promise<unknown>,
): Promise<number> {
  const ended = new AbortController();
  const workload = workloadsOf("chat")[0]!;
  const [through, direct] = await Promise.all([
    runAtRate(gateway, workload, PER_SECOND, ended.signal),
    runAtRate({ origin: provider, headers: {} }, workload, DIRECT_PER_SECOND, ended.signal),
    work.finally(() => ended.abort()),
  ]);
  const rows = Object.entries({ Sluice: through, Direct: direct }).map(([name, load]) => [
    name,
    {
      calls: load.calls,
      failures: load.failures,
      "median, ms": rounded(load.medianMs, 2),
      "p99, ms": rounded(load.p99Ms, 2),
    },
  ]);
  console.log(title);
  console.table(Object.fromEntries(rows));
  await gateway.finishRound!(through);
  // Not less the direct calls' p99, or a load generator that stalls would make Sluice look quick.
  return through.p99Ms - direct.medianMs;
}

async function sendVisitors(visit: Visit): Promise<void> {
  const visitors = fork(new URL("pages/visitors.js", import.meta.url));
  leaveMeasuredCore(visitors.pid);
  visitors.send(visit);
  const [code] = (await once(visitors, "exit")) as [number];
  if (code !== 0) throw new Error("The visit to the dashboard failed");
}

async function planVisit({ sluice, samples, pg }: Seeded): Promise<Omit<Visit, "forMs">> {
  const { origin } = sluice.first;
  const pages = pagesOf(LARGEST).filter(({ area }) => area === "console");
  const requests = pageRequests(samples).filter(
    ({ route, path }) => !path.includes("{") && !downloadTypeOf(route),
  );
  return {
    origin,
    cookie: await signIn(origin, pg),
    pages: pages.map(({ url }) => url),
    requests: requests.map((request) => API_PREFIX + urlOf(request)),
  };
}

/**
 * The installation's first process is the dashboard. With the worker and Postgres it fills its core, so all that a call
 * waits for shares the gateway's: Redis, and this process with its load and provider.
 */
export async function measureFixedRate(seeded: Seeded, { seconds }: Plan): Promise<void> {
  const { sluice } = seeded;
  const provider = await startInstantProvider();
  const added: SluiceProcess[] = [];
  try {
    added.push(await sluice.addProcess("worker"));
    for (const { process } of [sluice.first, ...added]) leaveMeasuredCore(process.pid);
    added.push(await sluice.addProcess("gateway"));
    await addCatalog(sluice, provider.origin, "fixed-rate");
    const gateway = await contenderOf(sluice, added[1]!, `fixed-rate-${Date.now()}`, "fixed-rate");
    const visit = await planVisit(seeded);
    for (const pid of [process.pid, sluice.storePids().redis]) joinMeasuredCore(pid);
    const during = (title: string, work: Promise<unknown>): Promise<number> =>
      callDuring(title, gateway, provider.origin, work);

    await during("Warming up", sendVisitors({ ...visit, forMs: WARMING_MS }));
    await during("Calls alone", sleep(seconds * SECOND_MS));
    const addedMs = await during(
      "Beside the dashboard and the export",
      sendVisitors({ ...visit, forMs: null }),
    );
    printTarget(`Added p99 at ${PER_SECOND} calls a second, ms`, addedMs, { under: GOAL_MS });
    console.log(`All ${await gateway.checkCharged()} calls that Sluice answered are booked and charged.`);
  } finally {
    leaveMeasuredCore();
    for (const each of added.toReversed()) await stop(each);
    provider.close();
  }
}
