import { chromium, type BrowserContext, type Request } from "@playwright/test";
import { findChromium } from "@/bin/chromium.js";
import { pagesOf } from "@/e2e/support/pages";
import { waitFor } from "@/lib/core/waiting";
import { signIn } from "../people";
import { printTarget } from "../targets";
import { LARGEST, type Seeded } from "./seeded";

const GOAL_MS = 1000;
const QUIET_MS = 250;
const PATIENCE_MS = 60_000;
const VIEWPORT = { width: 1440, height: 900 };
/** Not UTC, for which the server writes its HTML. */
const ZONE = "America/New_York";

interface Paint {
  largestMs: number;
  /** The sum of all shifts, which is never less than the worst burst that browsers report. */
  shift: number;
  moved: string[];
}

interface LayoutShift extends PerformanceEntry {
  value: number;
  sources: { node: Node | null; previousRect: DOMRect; currentRect: DOMRect }[];
}

/** Runs in the page, and reads what the browser has kept since it began to load. */
async function readPaint(): Promise<Paint> {
  await new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)));
  const entriesOf = (type: string): PerformanceEntry[] => {
    const observer = new PerformanceObserver(() => {});
    observer.observe({ type, buffered: true });
    return observer.takeRecords();
  };
  const shifts = entriesOf("layout-shift") as LayoutShift[];
  return {
    largestMs: entriesOf("largest-contentful-paint").at(-1)?.startTime ?? NaN,
    shift: shifts.reduce((sum, { value }) => sum + value, 0),
    moved: shifts
      .flatMap(({ sources }) => sources)
      .map(({ node, previousRect: from, currentRect: to }) => {
        const by = [to.x - from.x, to.y - from.y].map(Math.round);
        return `${node?.nodeName} "${node?.textContent?.slice(0, 24)}" by ${by}`;
      }),
  };
}

/** A full load in a new tab, until the page shows its data and asks for no more. */
async function load(context: BrowserContext, url: string): Promise<Paint> {
  const page = await context.newPage();
  const open = new Set<Request>();
  let lastMs = performance.now();
  const end = (request: Request): void => void (open.delete(request) && (lastMs = performance.now()));
  page.on("request", (request) => request.url().includes("/api/") && open.add(request));
  page.on("requestfinished", end).on("requestfailed", end);
  await page.goto(url);
  await page.waitForFunction(() => document.querySelector("h1") && !document.querySelector(".animate-pulse"));
  await waitFor(() => open.size === 0 && performance.now() - lastMs > QUIET_MS, PATIENCE_MS);
  if (
    page.url().includes("/sign-in") ||
    (await page.getByText(/could not be loaded|not have access/).count())
  )
    throw new Error(`${url} did not show its data`);
  const paint = await page.evaluate(readPaint);
  await page.close();
  return paint;
}

/** Each page of the tables of pages whose path includes `match`, for the largest tenant. */
export async function measureInBrowser({ sluice, pg }: Seeded, match: string): Promise<void> {
  const { origin } = sluice.first;
  const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu"] });
  const paints: Paint[] = [];
  console.log("\n| Largest paint, ms | Layout shift | Page | What moved |\n| --: | --: | --- | --- |");
  try {
    for (const area of ["console", "portal"]) {
      const pages = pagesOf(LARGEST).filter((page) => page.area === area && page.url.includes(match));
      if (pages.length === 0) continue;
      const context = await browser.newContext({ baseURL: origin, viewport: VIEWPORT, timezoneId: ZONE });
      context.setDefaultTimeout(PATIENCE_MS);
      const [name = "", value = ""] = (
        await signIn(origin, pg, area === "portal" ? LARGEST : undefined)
      ).split("=");
      await context.addCookies([{ name, value, url: origin }]);
      await load(context, pages[0]!.url);
      for (const { url } of pages) {
        const paint = await load(context, url);
        paints.push(paint);
        const shift = Number(paint.shift.toPrecision(2));
        console.log(`| ${paint.largestMs.toFixed(0)} | ${shift} | ${url} | ${paint.moved.join("; ")} |`);
      }
    }
  } finally {
    await browser.close();
  }
  const slowestMs = Math.max(...paints.map(({ largestMs }) => largestMs));
  printTarget("The slowest page's largest paint, ms", slowestMs, { under: GOAL_MS });
  printTarget(`Of ${paints.length} pages, shifting`, paints.filter(({ shift }) => shift > 0).length, {
    atMost: 0,
  });
}
