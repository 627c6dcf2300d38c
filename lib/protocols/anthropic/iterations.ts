import type { CallFlag } from "@/lib/core/calls";
import { MAX_COUNT, type Counts, type Iteration } from "@/lib/core/usage";
import type { RunningCounts } from "../counts";
import type { JsonObject } from "../json";
import { fieldsIn, textIn } from "../lenient";

const KINDS = new Set(["message", "fallback_message", "compaction", "advisor_message"]);
const DATE_SUFFIX = /-\d{8}$/;
const NAME = /^[!-~]{1,256}$/;

/** Anthropic's categories of refusal, by whether one that comes before any output is billed. */
const FREE_REFUSALS = new Set<unknown>(["cyber", "cryptanalysis", "general_harms", null]);
const BILLED_REFUSALS = new Set<unknown>(["bio", "frontier_llm", "reasoning_extraction"]);

export type CountName = "input" | "read" | "written" | "writtenShort" | "writtenLong" | "output";
type Reported = Partial<Record<CountName, number | null>>;

/** Where each count lies, in a usage report and in each of its iterations. */
export function valuesOf(report: JsonObject): Record<CountName, unknown> {
  const split = fieldsIn(report.cache_creation);
  return {
    input: report.input_tokens,
    read: report.cache_read_input_tokens,
    written: report.cache_creation_input_tokens,
    writtenShort: split.ephemeral_5m_input_tokens,
    writtenLong: split.ephemeral_1h_input_tokens,
    output: report.output_tokens,
  };
}

/** Turns Anthropic's reports of a call into its iterations. */
export class IterationReader {
  constructor(
    private readonly counts: RunningCounts<string>,
    private readonly flags: Set<CallFlag>,
    /** The advisors and fallbacks that the request named. */
    private readonly otherModels: string[],
  ) {}

  /** Cache reads and writes lie beside the input. Writes whose lifetime is not stated have the short one. */
  countsOf({ input, read, written, writtenShort, writtenLong, output }: Reported): Counts {
    const counts: Counts = { input: input ?? 0, cacheRead: read ?? 0, output: output ?? 0 };
    const cacheWriteLong = writtenLong ?? 0;
    const total = written ?? Math.min(MAX_COUNT, (writtenShort ?? 0) + cacheWriteLong);
    return this.counts.divide(total, { cacheWriteLong }, "cacheWrite", counts);
  }

  /** `refusals` has the category with which each model declined in turn. */
  read(entries: JsonObject[], refusals: unknown[]): Iteration[] {
    const servedBy = entries.find(({ type }) => type === "fallback_message")?.model;
    let attempt = -1;
    let previous: { model: unknown; declined: boolean } | undefined;
    return entries.map((entry) => {
      const iteration = this.iterationOf(entry, servedBy);
      if (entry.type !== "message" && entry.type !== "fallback_message") return iteration;
      // One model's attempt has several entries if it uses server tools.
      const begins = !previous || previous.declined || previous.model !== entry.model;
      if (begins) attempt++;
      previous = { model: entry.model, declined: begins && iteration.counts.output === 0 };
      if (previous.declined && attempt < refusals.length && this.isFree(refusals[attempt]))
        iteration.free = true;
      return iteration;
    });
  }

  /** For a refusal before any output. One of a new category is charged, and flagged. */
  isFree(category: unknown): boolean {
    if (FREE_REFUSALS.has(category)) return true;
    if (!BILLED_REFUSALS.has(category)) this.flags.add("unpriced_usage");
    return false;
  }

  private iterationOf(entry: JsonObject, servedBy: unknown): Iteration {
    const reported: Reported = {};
    for (const [name, value] of Object.entries(valuesOf(entry))) {
      reported[name as CountName] = this.counts.check(value);
    }
    const iteration: Iteration = { counts: this.countsOf(reported) };
    const kind = nameIn(entry.type);
    if (!KINDS.has(kind)) this.flags.add("unpriced_usage");
    if (kind !== "message") iteration.kind = kind;
    if (entry.model == null) return iteration;

    // The model that was called is named too, perhaps by another of its names.
    const model = nameIn(entry.model);
    const asked = [model, model.replace(DATE_SUFFIX, "")].find((name) => this.otherModels.includes(name));
    if (asked || kind !== "message" || entry.model === servedBy) iteration.model = asked ?? model;
    return iteration;
  }
}

function nameIn(value: unknown): string {
  return NAME.exec(textIn(value) ?? "")?.[0] ?? "unknown";
}
