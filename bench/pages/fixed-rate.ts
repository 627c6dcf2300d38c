import { setTimeout as sleep } from "node:timers/promises";
import { pagesOf } from "@/e2e/support/pages";
import { API_PREFIX, downloadTypeOf } from "@/lib/contracts/route";
import { SECOND_MS } from "@/lib/core/time";
import type { SluiceProcess } from "../installation";
import { runAtRate } from "../load";
import { signIn } from "../people";
import { leaveMeasuredCore, stop } from "../processes";
import { startInstantProvider } from "../provider";
import type { Plan } from "../rounds";
import { addCatalog, contenderOf, type Sluice } from "../sluice";
import { printTarget, rounded } from "../targets";
import { workloadsOf } from "../workloads";
import { pageRequests, urlOf } from "./requests";
import { LARGEST, type Seeded } from "./seeded";

const PER_SECOND = 1000;
const DIRECT_PER_SECOND = 200;
const GOAL_MS = 10;
const EXPORTED_CALLS = 1_000_000;
const LONGEST_EXPORT_MS = 240_000;
const PEOPLE = 5;
const REQUESTS_PER_PAGE = 4;
const READING_MS = 3000;
/** A prime, so that stepping by it visits a whole list, out of order. */
const STRIDE = 7919;
const NEWLINE = 10;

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

/** Reads the file as fast as it comes, and leaves once it has enough. */
async function exportCalls({ sluice }: Seeded): Promise<void> {
  const startMs = performance.now();
  const response = await sluice.send("GET", "/calls.csv");
  if (!response.ok) throw new Error(`The export answered ${response.status}`);
  let calls = -1;
  for await (const chunk of response.body!) {
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) calls++;
    if (calls >= EXPORTED_CALLS || performance.now() - startMs > LONGEST_EXPORT_MS) break;
  }
  const seconds = rounded((performance.now() - startMs) / SECOND_MS);
  printTarget(`Calls exported, in ${seconds} s`, calls, { atLeast: EXPORTED_CALLS });
}

/** Each person opens a page, asks for some of what the Pages section times, reads, and goes on. */
async function browseDuring(
  { sluice, samples }: Seeded,
  cookie: string,
  work: Promise<unknown>,
): Promise<void> {
  const pages = pagesOf(LARGEST).filter(({ area }) => area === "console");
  const requests = pageRequests(samples).filter(
    ({ route, path }) => !path.includes("{") && !downloadTypeOf(route),
  );
  let [opened, asked, failed, ended] = [0, 0, 0, false];
  async function get(path: string): Promise<void> {
    const response = await fetch(sluice.first.origin + path, { headers: { cookie } });
    await response.arrayBuffer();
    if (response.status >= 500 || response.status === 401) failed++;
  }
  async function browse(_: unknown, place: number): Promise<void> {
    await sleep((place * READING_MS) / PEOPLE);
    do {
      await get(pages[opened++ % pages.length]!.url);
      const nextRequest = (): string => API_PREFIX + urlOf(requests[(asked++ * STRIDE) % requests.length]!);
      await Promise.all(Array.from({ length: REQUESTS_PER_PAGE }, nextRequest).map(get));
      await sleep(READING_MS);
    } while (!ended);
  }
  await Promise.all([...Array.from({ length: PEOPLE }, browse), work.finally(() => (ended = true))]);
  console.log(
    `${PEOPLE} people opened ${opened} pages and made ${asked} requests for data. ${failed} failed.`,
  );
}

/** The installation's first process is the dashboard. The gateway has the measured core to itself. */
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
    const cookie = await signIn(sluice.first.origin, seeded.pg);
    const during = (title: string, work: Promise<unknown>): Promise<number> =>
      callDuring(title, gateway, provider.origin, work);

    await during("Warming up", browseDuring(seeded, cookie, sleep(seconds * SECOND_MS)));
    await during("Calls alone", sleep(seconds * SECOND_MS));
    const addedMs = await during(
      "Beside the dashboard and the export",
      browseDuring(seeded, cookie, exportCalls(seeded)),
    );
    printTarget(`Added p99 at ${PER_SECOND} calls a second, ms`, addedMs, { under: GOAL_MS });
    console.log(`All ${await gateway.checkCharged()} calls that Sluice answered are booked and charged.`);
  } finally {
    for (const each of added.toReversed()) await stop(each);
    provider.close();
  }
}
