import { z } from "zod";
import { SIMULATOR_URL, type PublishedProvider } from "@/lib/contracts/documents";
import { dayOf } from "@/lib/core/bills";
import { cleanText } from "@/lib/core/text";
import { classIn, DECIMAL, fineAmount, itemIn, type BillDraft, type Item } from "./lines";

export interface Pull {
  fromMs: number;
  /** The end of the last day. */
  toMs: number;
  projects: string[];
  draft: BillDraft;
  /** The buckets of every page of one report. */
  read<Bucket>(path: string, query: [string, string][], bucket: z.ZodType<Bucket>): Promise<Bucket[]>;
}

export interface VendorReports {
  signIn(adminKey: string): Record<string, string>;
  collect(pull: Pull): Promise<void>;
}

const amount = z.string().regex(DECIMAL);
const usd = z.string().regex(/^usd$/i, "must be US dollars");
const name = z
  .string()
  .nullish()
  .transform((text) => cleanText(text ?? "", 256));
const count = z
  .int()
  .min(0)
  .nullish()
  .transform((tokens) => tokens ?? 0);

type Counts = Partial<Record<Item["class"], number>>;

function addTokens(draft: BillDraft, day: string, model: string, counts: Counts): void {
  for (const [name, tokens] of Object.entries(counts))
    draft.add(day, { model, class: name as Item["class"] }, 0n, tokens);
}

const openaiCost = z.object({
  amount: z.object({ value: amount, currency: usd }).nullish(),
  line_item: name,
  model: name,
  token_type: name,
});
const openaiUsage = z.object({
  model: name,
  input_tokens: count,
  input_cached_tokens: count,
  input_cache_write_tokens: count,
  input_cache_write_12h_tokens: count,
  output_tokens: count,
});

async function collectOpenai({ fromMs, toMs, projects, draft, read }: Pull): Promise<void> {
  async function report<Row>(path: string, group: string, row: z.ZodType<Row>): Promise<[string, Row[]][]> {
    const query = { start_time: String(fromMs / 1000), end_time: String(toMs / 1000), "group_by[]": group };
    const buckets = await read(
      `/organization/${path}`,
      [...Object.entries(query), ...projects.map((id): [string, string] => ["project_ids[]", id])],
      z.object({ start_time: z.int().min(0).max(1e10), results: z.array(row) }),
    );
    return buckets.map((bucket) => [dayOf(bucket.start_time * 1000), bucket.results]);
  }
  for (const [day, rows] of await report("costs", "line_item", openaiCost)) {
    draft.cover(day);
    for (const row of rows) {
      const listed = itemIn(row.line_item);
      const item = { model: row.model || listed.model, class: listed.class || classIn(row.token_type) };
      draft.add(day, item, fineAmount(row.amount?.value ?? "0", "dollars"));
    }
  }
  for (const path of ["usage/completions", "usage/embeddings"]) {
    for (const [day, rows] of await report(path, "model", openaiUsage)) {
      for (const row of rows) {
        addTokens(draft, day, row.model, {
          input: row.input_tokens - row.input_cached_tokens - row.input_cache_write_tokens,
          cacheRead: row.input_cached_tokens,
          cacheWrite: row.input_cache_write_tokens - row.input_cache_write_12h_tokens,
          cacheWriteLong: row.input_cache_write_12h_tokens,
          output: row.output_tokens,
        });
      }
    }
  }
}

const anthropicRow = z.object({ workspace_id: name, model: name });
const anthropicCost = anthropicRow.extend({ amount, currency: usd, cost_type: name, token_type: name });
const anthropicUsage = anthropicRow.extend({
  service_tier: name,
  uncached_input_tokens: count,
  cache_read_input_tokens: count,
  cache_creation: z.object({ ephemeral_5m_input_tokens: count, ephemeral_1h_input_tokens: count }).nullish(),
  output_tokens: count,
});

async function collectAnthropic({ fromMs, toMs, projects, draft, read }: Pull): Promise<void> {
  /** The cost report has no filter, and the default workspace no id to filter by. */
  async function report<Row extends z.infer<typeof anthropicRow>>(
    path: string,
    groups: string[],
    row: z.ZodType<Row>,
  ): Promise<[string, Row[]][]> {
    const query = { starting_at: new Date(fromMs).toISOString(), ending_at: new Date(toMs).toISOString() };
    const buckets = await read(
      `/v1/organizations/${path}`,
      [
        ...Object.entries(query),
        ...["workspace_id", ...groups].map((by): [string, string] => ["group_by[]", by]),
      ],
      z.object({ starting_at: z.iso.datetime({ offset: true }), results: z.array(row) }),
    );
    const isOurs = (each: Row): boolean =>
      projects.length === 0 || projects.includes(each.workspace_id || "default");
    return buckets.map((bucket) => [dayOf(Date.parse(bucket.starting_at)), bucket.results.filter(isOurs)]);
  }
  for (const [day, rows] of await report("cost_report", ["description"], anthropicCost)) {
    draft.cover(day);
    for (const row of rows) {
      const item = { model: row.model, class: row.token_type ? classIn(row.token_type) : "tools" } as const;
      draft.add(day, item, fineAmount(row.amount, "cents"));
    }
  }
  for (const [day, rows] of await report(
    "usage_report/messages",
    ["model", "service_tier"],
    anthropicUsage,
  )) {
    // The cost report leaves out Priority Tier, whose tokens would then look like a lower price.
    for (const row of rows.filter(({ service_tier: tier }) => tier !== "priority")) {
      addTokens(draft, day, row.model, {
        input: row.uncached_input_tokens,
        cacheRead: row.cache_read_input_tokens,
        cacheWrite: row.cache_creation?.ephemeral_5m_input_tokens ?? 0,
        cacheWriteLong: row.cache_creation?.ephemeral_1h_input_tokens ?? 0,
        output: row.output_tokens,
      });
    }
  }
}

const REPORTS: Record<string, VendorReports> = {
  openai: { signIn: (key) => ({ authorization: `Bearer ${key}` }), collect: collectOpenai },
  anthropic: {
    signIn: (key) => ({ "x-api-key": key, "anthropic-version": "2023-06-01" }),
    collect: collectAnthropic,
  },
};

/** Undefined for a provider whose bills can only be uploaded. */
export function reportsOf({
  protocol,
  vendor,
  baseUrl,
}: Pick<PublishedProvider, "protocol" | "vendor" | "baseUrl">): VendorReports | undefined {
  return vendor === protocol && baseUrl !== SIMULATOR_URL ? REPORTS[vendor] : undefined;
}
