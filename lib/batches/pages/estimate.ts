import { lookUpCalibrations } from "@/lib/admission/documents";
import { getBalance } from "@/lib/billing/balance";
import type { BatchEstimate } from "@/lib/contracts/batches";
import type { BatchProblem } from "@/lib/core/batches";
import { SluiceError } from "@/lib/core/errors";
import { formatDecimal, parseDecimal, sumOf, type Nanos } from "@/lib/core/money";
import { Refusal } from "@/lib/core/refusals";
import type { Caller } from "@/lib/gateway/caller";
import { addTo } from "@/lib/gateway/intake";
import { redis } from "@/lib/stores/redis";
import { readFile, type StoredFile } from "../files";
import { isProblem, type InputLine } from "../input";
import { readJsonl } from "../jsonl";
import { Pace } from "../pace";
import { quoteLine, type Charge, type LineQuote, type Quoter } from "./line-quote";

const WHOLLY_QUOTED_BYTES = 2 ** 20;
const SAMPLED_LINES = 1000;
/** Of each model, so that a rare one is known too. */
const ALWAYS_QUOTED = 20;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
const MOST_REFUSALS = 20;
const MOST_AT_ONCE = 2;
/** A quoted line's weight is a whole number of these parts of a line, so that money stays a bigint. */
const PARTS = 1000;

/** The lines of one model. */
interface Stratum {
  lines: number;
  /** A line that was not quoted is taken to be like the quoted ones. Null stands for one that is refused. */
  quoted: { weight: number; quote: LineQuote | null }[];
}

/** Quotes a line with a chance in proportion to its size, so that the few long lines of a file are not missed. */
class Sampler {
  readonly strata = new Map<string, Stratum>();
  readonly refusals = new Map<string, BatchProblem>();
  private readonly stepBytes: number;

  constructor(
    private readonly quoter: Quoter,
    fileBytes: number,
  ) {
    this.stepBytes = fileBytes > WHOLLY_QUOTED_BYTES ? fileBytes / SAMPLED_LINES : 0;
  }

  add(line: InputLine): void {
    const { model = "", body, number } = line;
    // Names that are no model share one stratum, so that a file cannot make any number of them.
    const name = this.quoter.caller.catalog.models.has(model) ? model : "";
    const stratum = this.strata.get(name) ?? { lines: 0, quoted: [] };
    this.strata.set(name, stratum);
    const chance = ++stratum.lines <= ALWAYS_QUOTED ? 1 : Math.min(1, body.length / this.stepBytes);
    // Multiples of the golden ratio spread evenly, and fall in step with no pattern in the file.
    if ((stratum.lines * GOLDEN_RATIO) % 1 >= chance) return;
    const quote = quoteLine(this.quoter, line);
    const refused = quote instanceof Refusal;
    stratum.quoted.push({ weight: Math.round(PARTS / chance), quote: refused ? null : quote });
    if (!refused || this.refusals.has(quote.message) || this.refusals.size === MOST_REFUSALS) return;
    this.refusals.set(quote.message, { code: quote.code, message: quote.message, line: number });
  }
}

/** The sum over all of a stratum's lines. Those that were sure to be quoted stand only for themselves. */
function totalOf({ lines, quoted }: Stratum, valueOf: (quote: LineQuote) => bigint | number): bigint {
  const scaled = (some: Stratum["quoted"], count: number): bigint => {
    let [sum, weights] = [0n, 0n];
    for (const { weight, quote } of some) {
      weights += BigInt(weight);
      if (quote) sum += BigInt(weight) * BigInt(valueOf(quote));
    }
    return (sum * BigInt(count)) / weights;
  };
  const sure = quoted.filter(({ weight }) => weight === PARTS);
  const drawn = quoted.filter(({ weight }) => weight > PARTS);
  const rest = drawn.length > 0 ? drawn : sure.slice(0, ALWAYS_QUOTED);
  return scaled(sure, sure.length) + scaled(rest, lines - sure.length);
}

function priceOf(
  strata: Stratum[],
  spendable: Nanos,
  chargeOf: (quote: LineQuote) => Charge,
): BatchEstimate["sooner"] {
  const total = (name: keyof Charge): Nanos =>
    sumOf(strata, (stratum) => totalOf(stratum, (quote) => chargeOf(quote)[name]));
  const [likely, most] = [total("likely"), total("most")];
  const covered = most <= spendable ? "surely" : likely <= spendable ? "likely" : "no";
  return { likely: formatDecimal(likely), most: formatDecimal(most), covered };
}

async function estimate(caller: Caller, file: StoredFile): Promise<BatchEstimate> {
  const { spendable } = await getBalance(caller.tenant.id);
  const calibrations = await lookUpCalibrations(await redis());
  const sampler = new Sampler({ caller, calibrations, nowMs: Date.now() }, file.bytes);
  const pace = new Pace();
  const badLines: BatchProblem[] = [];
  for await (const read of readJsonl(readFile(file), undefined, pace)) {
    if (isProblem(read)) badLines.push(read);
    else await pace.run(() => sampler.add(read));
  }
  const strata = [...sampler.strata.values()];
  return {
    lines: strata.reduce((sum, { lines }) => sum + lines, 0),
    quotedLines: strata.reduce((sum, { quoted }) => sum + quoted.length, 0),
    models: [...sampler.strata]
      .filter(([, { quoted }]) => quoted.some(({ quote }) => quote))
      .map(([model, stratum]) => ({
        model,
        lines: stratum.lines,
        inputTokens: Number(totalOf(stratum, (quote) => quote.inputTokens)),
        outputTokens: Number(totalOf(stratum, (quote) => quote.outputTokens)),
        batchPrices: stratum.quoted.some(({ quote }) => quote?.batched),
      })),
    withinDay: priceOf(strata, parseDecimal(spendable), ({ batched, sooner }) => batched ?? sooner),
    sooner: priceOf(strata, parseDecimal(spendable), ({ sooner }) => sooner),
    spendable,
    observe: caller.observe,
    badLines,
    refusals: [...sampler.refusals.values()],
  };
}

const underWay = new Map<string, number>();

/** Each takes a share of the thread, so a tenant gets only a few at once. */
export async function estimateBatch(caller: Caller, file: StoredFile): Promise<BatchEstimate> {
  try {
    if (addTo(underWay, caller.tenant.id, 1) <= MOST_AT_ONCE) return await estimate(caller, file);
    throw new SluiceError("too_many_attempts", "Other files of yours are being checked. Try again shortly.");
  } finally {
    addTo(underWay, caller.tenant.id, -1);
  }
}
