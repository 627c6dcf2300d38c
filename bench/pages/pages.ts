import { setTimeout as sleep } from "node:timers/promises";
import { downloadTypeOf } from "@/lib/contracts/route";
import type { Installation } from "../installation";
import { printTarget } from "../targets";
import { pageRequests, urlOf, type PageRequest } from "./requests";
import type { Seeded } from "./seeded";

const GOAL_MS = 200;
const MOST_GROWTH = 2;
/** A request that takes this long in all, after warming up, gets fewer samples. */
const ENOUGH_MS = 3000;
const DEEP_PAGES = 20;

interface Timing {
  url: string;
  status: number;
  p50: number;
  p95: number;
  /** Its median as a multiple of that in the smaller folder. */
  growth?: number;
  headerOnly?: boolean;
}

/** A request to one installation, and how long each of its answers took. */
interface Trial {
  sluice: Installation;
  request: PageRequest;
  status: number;
  times: number[];
  /** Its first bytes had no row: the file has none, or the search for them goes on. */
  headerOnly?: boolean;
}

/** A file counts until its first bytes. */
async function sample(trial: Trial): Promise<void> {
  const startMs = performance.now();
  const response = await trial.sluice.send("GET", urlOf(trial.request));
  const fileType = downloadTypeOf(trial.request.route);
  const reader = fileType ? response.body!.getReader() : undefined;
  const first = await reader?.read();
  if (!reader) await response.arrayBuffer();
  const tookMs = performance.now() - startMs;
  trial.times.push(tookMs);
  trial.status = response.status;
  if (!reader) return;
  trial.headerOnly =
    fileType === "text/csv" &&
    !Buffer.from(first?.value ?? [])
      .subarray(0, -1)
      .includes("\n");
  await reader.cancel();
  // The next piece, of twice the size, is being read by now, and would be timed with the other folder's request.
  await sleep(2 * tookMs);
}

function percentileOf({ times }: Trial, fraction: number): number {
  // The first warms up.
  const sorted = times.slice(times.length > 1 ? 1 : 0).sort((a, b) => a - b);
  return sorted[Math.ceil(sorted.length * fraction) - 1]!;
}

/** The two take turns, and turns at going first, so that what slows the machine slows both. */
async function time(samples: number, trial: Trial, smaller?: Trial): Promise<Timing> {
  const turns = smaller ? [trial, smaller] : [trial];
  const wantsMore = ({ times, status }: Trial): boolean =>
    status === 200 &&
    times.length <= samples &&
    times.slice(1).reduce((sum, each) => sum + each, 0) < ENOUGH_MS;
  while (wantsMore(trial)) for (const each of turns.reverse()) await sample(each);
  const p50 = percentileOf(trial, 0.5);
  const growth = smaller?.status === 200 ? p50 / percentileOf(smaller, 0.5) : undefined;
  const { request, status, headerOnly } = trial;
  return { url: urlOf(request), status, p50, p95: percentileOf(trial, 0.95), growth, headerOnly };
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
  return cursor ? [{ ...request, kind: `${request.kind} deeper`, query: { ...query, cursor } }] : [];
}

function printTimings(timings: Timing[]): void {
  // An error of the server counts; a request that it turns down measures nothing.
  const counted = timings
    .filter(({ status }) => status === 200 || status >= 500)
    .sort((a, b) => b.p95 - a.p95);
  const misses = ({ status, p95 }: Timing): boolean => status !== 200 || p95 > GOAL_MS;
  console.log("\n| p50 ms | p95 ms | x smaller | | Request |\n| --: | --: | --: | --- | --- |");
  for (const { url, status, p50, p95, growth = 0, headerOnly } of counted) {
    const marks = [
      status !== 200 && `FAILED ${status}`,
      p95 > GOAL_MS && "SLOW",
      growth > MOST_GROWTH && "GROWS",
      headerOnly && "HEADER ONLY",
    ];
    const cells = [
      p50.toFixed(0),
      p95.toFixed(0),
      growth ? growth.toFixed(1) : "",
      marks.filter(Boolean).join(" "),
    ];
    console.log(`| ${cells.join(" | ")} | ${decodeURIComponent(url)} |`);
  }
  const refused = timings.filter((timing) => !counted.includes(timing));
  console.log(`\nTurned down:\n${refused.map(({ url, status }) => `${url} (${status})`).join("\n")}\n`);
  printTarget(
    `Of ${counted.length} requests, failed or over ${GOAL_MS} ms at p95`,
    counted.filter(misses).length,
    { atMost: 0 },
  );
  const growths = counted.flatMap(({ growth }) => growth ?? []);
  if (growths.length === 0) return;
  printTarget(
    `Of ${growths.length} requests, over ${MOST_GROWTH} x their median at the smaller size`,
    growths.filter((growth) => growth > MOST_GROWTH).length,
    { atMost: 0 },
  );
}

/** By kind, the GET requests that have a sample for each part of their path. */
async function trialsOf(
  { sluice, samples }: Seeded,
  isWanted: (request: PageRequest) => boolean,
): Promise<Map<string, Trial>> {
  const requests = pageRequests(samples).filter(isWanted);
  console.log(`The books say: ${await (await sluice.send("GET", "/books")).text()}`);
  const unsampled = new Set(requests.map(({ path }) => path).filter((path) => path.includes("{")));
  console.log(`Without a sample: ${[...unsampled].join(", ")}`);
  const trials = new Map<string, Trial>();
  for (const first of requests.filter(({ path }) => !unsampled.has(path))) {
    for (const request of [first, ...(await deeper(sluice, first))])
      trials.set(request.kind, { sluice, request, status: 200, times: [] });
  }
  return trials;
}

/** Times every GET route whose URL includes `match`, and beside each request the same one in `smaller`. */
export async function measurePages(
  samples: number,
  match: string,
  seeded: Seeded,
  smaller?: Seeded,
): Promise<void> {
  const trials = await trialsOf(seeded, (request) => urlOf(request).includes(match));
  const others = smaller && (await trialsOf(smaller, ({ kind }) => trials.has(kind)));
  const timings: Timing[] = [];
  for (const [kind, trial] of trials) timings.push(await time(samples, trial, others?.get(kind)));
  printTimings(timings);
}
