import { Agent, request } from "undici";
import { z } from "zod";
import { DAY_MS, MINUTE_MS } from "@/lib/core/time";
import type { Days } from "./days";
import { BillDraft, type BillLine } from "./lines";
import type { VendorReports } from "./reports";

export interface Account {
  reports: VendorReports;
  baseUrl: string;
  adminKey: string;
  projects: string[];
}

/** Its message is shown and sent in alerts, so it quotes nothing of an answer, which may repeat the key. */
export class PullFailure extends Error {}

export const PULL_TIMEOUT_MS = 2 * MINUTE_MS;
const MAX_PAGES = 400;
const MAX_PAGE_BYTES = 16 * 2 ** 20;
/** OpenAI sends dollars as a JSON number, which parsing would turn into a float. */
const BARE_AMOUNT = /("value"\s*:\s*)(-?\d[\d.eE+-]*)/g;

function adviceFor(status: number): string {
  if (status === 401 || status === 403) return " Check that the key is an admin key, and still valid.";
  return status >= 300 && status < 400 ? " Redirects are not followed." : "";
}

function parsePage<Page>(path: string, text: string, schema: z.ZodType<Page>): Page {
  try {
    return schema.parse(JSON.parse(text.replace(BARE_AMOUNT, '$1"$2"')));
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const fault = issue ? `${issue.path.join(".")}: ${issue.message}` : "not JSON";
    throw new PullFailure(`The answer of ${path} cannot be read (${fault}).`);
  }
}

/** All of the days or nothing: half a report would look like a smaller bill. */
export async function fetchBills(
  { reports, baseUrl, adminKey, projects }: Account,
  { from, to }: Days,
  stop?: AbortSignal,
): Promise<Map<string, BillLine[]>> {
  const dispatcher = new Agent({ maxResponseSize: MAX_PAGE_BYTES });
  const end = (): void => void dispatcher.destroy().catch(() => {});
  const timer = setTimeout(end, PULL_TIMEOUT_MS);
  stop?.addEventListener("abort", end);

  async function get(path: string, query: URLSearchParams): Promise<string> {
    const headers = { ...reports.signIn(adminKey), "user-agent": "sluice" };
    const { status, text } = await request(`${baseUrl}${path}?${query}`, { dispatcher, headers })
      .then(async ({ statusCode, body }) => ({ status: statusCode, text: await body.text() }))
      .catch((error: { code?: string }) => {
        const cause = dispatcher.destroyed ? "it took too long" : (error.code ?? "the connection failed");
        throw new PullFailure(`${path} gave no answer (${cause}).`);
      });
    if (status !== 200) throw new PullFailure(`${path} answered ${status}.${adviceFor(status)}`);
    return text;
  }

  async function read<Bucket>(
    path: string,
    asked: [string, string][],
    bucket: z.ZodType<Bucket>,
  ): Promise<Bucket[]> {
    const schema = z.object({
      data: z.array(bucket),
      has_more: z.boolean(),
      next_page: z.string().nullish(),
    });
    const query = new URLSearchParams([...asked, ["bucket_width", "1d"], ["limit", "31"]]);
    const buckets: Bucket[] = [];
    for (const seen = new Set<string>(); seen.size < MAX_PAGES;) {
      const { data, has_more: more, next_page: next } = parsePage(path, await get(path, query), schema);
      buckets.push(...data);
      if (!more) return buckets;
      if (!next || seen.has(next)) break;
      seen.add(next);
      query.set("page", next);
    }
    throw new PullFailure(`The pages of ${path} do not come to an end.`);
  }

  try {
    const draft = new BillDraft();
    await reports.collect({ fromMs: Date.parse(from), toMs: Date.parse(to) + DAY_MS, projects, draft, read });
    return new Map([...draft.finish()].filter(([day]) => day >= from && day <= to));
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", end);
    end();
  }
}
