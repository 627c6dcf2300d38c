// People at the dashboard, in a process of their own, so that reading its answers never delays the timed calls.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "@/lib/core/time";
import { printTarget, rounded } from "../targets";

export interface Visit {
  origin: string;
  cookie: string;
  pages: string[];
  requests: string[];
  /** Null: for as long as one of them exports a million calls. */
  forMs: number | null;
}

const EXPORTED_CALLS = 1_000_000;
const LONGEST_EXPORT_MS = 240_000;
const PEOPLE = 5;
const REQUESTS_PER_PAGE = 4;
const READING_MS = 3000;
/** A prime, so that stepping by it visits a whole list, out of order. */
const STRIDE = 7919;
const NEWLINE = 10;

/** Reads the file as fast as it comes, and leaves once it has enough. */
async function exportCalls({ origin, cookie }: Visit): Promise<void> {
  const startMs = performance.now();
  const response = await fetch(`${origin}/api/v1/calls.csv`, { headers: { cookie } });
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
  { origin, cookie, pages, requests }: Visit,
  work: Promise<unknown>,
): Promise<void> {
  let [opened, asked, failed, ended] = [0, 0, 0, false];
  async function get(path: string): Promise<void> {
    const response = await fetch(origin + path, { headers: { cookie } });
    await response.arrayBuffer();
    if (response.status >= 500 || response.status === 401) failed++;
  }
  async function browse(_: unknown, place: number): Promise<void> {
    await sleep((place * READING_MS) / PEOPLE);
    do {
      await get(pages[opened++ % pages.length]!);
      const nextRequest = (): string => requests[(asked++ * STRIDE) % requests.length]!;
      await Promise.all(Array.from({ length: REQUESTS_PER_PAGE }, nextRequest).map(get));
      await sleep(READING_MS);
    } while (!ended);
  }
  await Promise.all([...Array.from({ length: PEOPLE }, browse), work.finally(() => (ended = true))]);
  console.log(
    `${PEOPLE} people opened ${opened} pages and made ${asked} requests for data. ${failed} failed.`,
  );
}

const [visit] = (await once(process, "message")) as [Visit];
await browseDuring(visit, visit.forMs === null ? exportCalls(visit) : sleep(visit.forMs));
process.exit();
